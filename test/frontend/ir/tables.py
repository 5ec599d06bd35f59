# RUN: %{mlir} | FileCheck %s --implicit-check-not=oven.table

import oven.language as ol

PRIMES = (2, 3, 5)


# CHECK: oven.table dense<[2, 3, 5]>
def table_is_made_once(p: ol.ptr[int], n: int):
    for i in range(n):
        p[i] = PRIMES[i]
    for i in ol.static_range(3):
        p[i] = PRIMES[n] + (2, 3, 5)[p[i]]
