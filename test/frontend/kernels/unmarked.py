# Without marks, each function that no other calls is a kernel, or an export if it has a result.
# RUN: %{mlir} | FileCheck %s --implicit-check-not=func.func

import oven.language as ol


def helper(p):
    p[0] = 1


# CHECK: func.func @uncalled({{.*}} attributes {oven.kernel}
def uncalled(p: ol.ptr):
    helper(p)


# CHECK: func.func @has_a_result() -> i32 attributes {oven.device}
def has_a_result():
    return 1


# CHECK: func.func @marked_as_device() attributes {oven.device}
@ol.device
def marked_as_device():
    pass


# CHECK: func.func @shares_a_name_with_a_variable() attributes {oven.kernel}
def shares_a_name_with_a_variable():
    pass


# CHECK: func.func @has_that_variable({{.*}} attributes {oven.kernel}
def has_that_variable(p: ol.ptr, shares_a_name_with_a_variable):
    p[shares_a_name_with_a_variable] = 0


# CHECK: func.func private @helper
