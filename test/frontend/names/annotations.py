# RUN: %{mlir} | FileCheck %s
# RUN: (echo 'from __future__ import annotations'; cat %s) | oven - | oven-opt \
# RUN:   | FileCheck %s --check-prefix=POSTPONED

import oven.language as ol

T = ol.i16


def widened(x: T) -> T:
    return x


# CHECK-LABEL: func @evaluated_at_the_def(%arg0: i16 {{.*}}, %arg1: i64 {{.*}}) -> i16
# POSTPONED-LABEL: func @evaluated_at_the_def(%arg0: i64 {{.*}}, %arg1: i64 {{.*}}) -> i64
def evaluated_at_the_def(plain: T, quoted: "T"):
    return widened(plain)


# CHECK-LABEL: func @only_a_constexpr_hides_a_global(%arg0: f32 {{.*}}, %arg1: i16 {{.*}}) -> i64
def only_a_constexpr_hides_a_global(T: float, n: T, U: ol.constexpr = ol.i64) -> "U":  # noqa: F821
    return n


T = ol.i64
