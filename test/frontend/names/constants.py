# RUN: %{mlir} | FileCheck %s

import oven.language as ol


def size():
    return SIZE


SIZE = 2
CALLED_EARLY = size()
EARLY = SIZE * 10
SIZE += 1
PRIMES = [2, 3, 5]
FIRST = PRIMES[0]
FROZEN = (7, 8)

print(PRIMES)
range(FIRST)
sorted(FROZEN)


# CHECK-LABEL: func @top_level_runs_in_order
# CHECK: return %c20_i32, %c3_i32
def top_level_runs_in_order():
    return EARLY, SIZE


# CHECK-LABEL: func @helper_sees_the_globals_of_its_moment
# CHECK: return %c2_i32, %c3_i32
def helper_sees_the_globals_of_its_moment():
    return CALLED_EARLY, size()


# CHECK-LABEL: func @what_cannot_have_changed_is_a_table
# CHECK: oven.table dense<[2, 3, 5]>
# CHECK: oven.table dense<[7, 8]>
def what_cannot_have_changed_is_a_table(i: int):
    return PRIMES[i] + FROZEN[i]


# CHECK-LABEL: func @variable_hides_a_global
# CHECK: oven.store
def variable_hides_a_global(PRIMES: ol.ptr):
    PRIMES[0] = 1
