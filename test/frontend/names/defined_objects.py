# -D takes the file's names, built-ins, strings and tuples.
# RUN: oven %s -D op=product -D "mode='all'" -D "taps=(2, -3)" -o - | FileCheck %s --check-prefix=F
# F: arith.constant -6 : i32
# RUN: oven %s -D op=operator.sub -D "mode='all'" -D "taps=(2, -3)" -o - | FileCheck %s
# CHECK: arith.constant 5 : i32
# RUN: oven %s -D op=max -D mode=None -D "taps=(2, 5)" -o - | FileCheck %s
# RUN: not oven %s -D op=max -D mode=every -D "taps=()" -o - 2>&1 | FileCheck %s --check-prefix=BARE
# BARE: error: `-D` gives `mode` the name `every`, which is not defined

import oven.language as ol

product = lambda a, b: a * b  # noqa: E731


@ol.kernel
def apply(out: ol.ptr[int], op: ol.constexpr, mode: ol.constexpr, taps: ol.constexpr):
    out[0] = op(*taps) if mode in ("all", None) else 0
