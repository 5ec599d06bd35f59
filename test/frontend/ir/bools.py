# RUN: %{mlir} | FileCheck %s


# CHECK-LABEL: func @sign_makes_a_bool_an_integer
# CHECK-SAME: -> (i32, i32)
def sign_makes_a_bool_an_integer(b: bool):
    return +b, -b


# CHECK-LABEL: func @bit_operators_keep_a_bool
# CHECK-SAME: -> (i1, i1)
def bit_operators_keep_a_bool(b: bool):
    return ~b, b ^ b
