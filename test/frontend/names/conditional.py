# RUN: %{mlir} | FileCheck %s --implicit-check-not=func.func

import sys

import oven.language as ol

WIDE = True
SIZE, TABLE = 4, [1, 2]

if not WIDE:
    LANES = 1
elif SIZE in (2, 4):
    LANES = 2

    # CHECK: func.func @defined_in_the_branch_taken
    # CHECK: oven.store %c422_i32
    @ol.kernel
    def defined_in_the_branch_taken(p: ol.ptr[int]):
        p[0] = 100 * SIZE + 10 * LANES + TABLE[-1]
else:
    LANES = 3

    @ol.kernel
    def never_defined():
        pass


if __name__ == "__main__":
    SIZE = int(sys.argv[1])
    TABLE.append(SIZE)
