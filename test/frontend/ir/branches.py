# RUN: %{mlir} | FileCheck %s

import oven.language as ol

CHECKED = False


# CHECK-LABEL: func @only_an_early_return_is_an_exit
# CHECK: scf.if
# CHECK-NEXT: oven.exit
# CHECK-NEXT: }
# CHECK-NEXT: oven.store
# CHECK-NEXT: return
def only_an_early_return_is_an_exit(p: ol.ptr, n: int):
    if n < 0:
        return
    p[n] = 0
    return


# CHECK-LABEL: func @return_in_a_device_function_is_a_result
# CHECK-NOT: oven.exit
# CHECK: %[[RESULT:.+]] = scf.if %{{.+}} -> (i32)
# CHECK: return %[[RESULT]]
def return_in_a_device_function_is_a_result(n: int):
    if n < 0:
        return 0
    return n


# CHECK-LABEL: func @paths_join_in_the_promoted_type
# CHECK: scf.if %{{.+}} -> (f64)
def paths_join_in_the_promoted_type(n: int, wide: ol.f64):
    x = n
    if n < 0:
        x = wide
    return x


# CHECK-LABEL: func @right_operand_of_and_is_guarded
# CHECK: scf.if
# CHECK-NEXT: oven.load
def right_operand_of_and_is_guarded(p: ol.ptr, n: int):
    return n >= 0 and p[n] > 0


# CHECK-LABEL: func @branch_not_taken_is_not_compiled
# CHECK-NEXT: return
def branch_not_taken_is_not_compiled():
    if CHECKED:
        open("log")
