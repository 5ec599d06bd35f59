# RUN: %{mlir} | FileCheck %s

import oven.language as ol


def twice(x):
    return x + x


def scaled(x, factor=3):
    return x * factor


def both(x):
    return x, -x


# CHECK-LABEL: func @one_copy_for_each_set_of_types
# CHECK-NEXT: call @twice(%arg0) : (f32) -> f32
# CHECK-NEXT: call @twice(%0) : (f32) -> f32
# CHECK-NEXT: call @twice_{{[0-9]+}}(%arg1) : (i32) -> i32
def one_copy_for_each_set_of_types(x: float, n: int):
    return twice(twice(x)), twice(n)


# CHECK-LABEL: func @literal_stays_a_literal
# CHECK-NEXT: call @scaled(%arg0) : (i8) -> i8
def literal_stays_a_literal(byte: ol.i8):
    return scaled(byte)


# CHECK-LABEL: func @tuple_is_several_results
# CHECK-NEXT: call @both(%arg0) : (f32) -> (f32, f32)
def tuple_is_several_results(x: float):
    return both(x)[1]


# CHECK-LABEL: func.func private @scaled(
# CHECK-NEXT: arith.constant 3 : i8
