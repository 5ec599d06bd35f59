# An integer with a type serves wherever a size must be known at compile time.
# RUN: %{mlir} | FileCheck %s

import oven.language as ol

N = ol.i64(16)


# CHECK: #llvm.loop_unroll<{{.*}}count = 16
# CHECK-LABEL: func @sizes
# CHECK-SAME:  oven.block = array<i32: 32, 1, 1>
@ol.kernel(block=ol.u8(32))
def sizes(p: ol.ptr, n: int):
    # CHECK: oven.load_tile {{.*}} tensor<16x16xf32>
    ol.store_tile(ol.load_tile((N, N), p, 0, n) + ol.accumulator((N, N)), p, 0, n)
    # CHECK: oven.copy_async {{.*}}count = 4
    ol.copy_async(ol.smem(N), 0, p, 0, ol.i32(4))
    # CHECK: oven.wait_copies {pending = 1
    ol.wait_copies(ol.u32(1))
    for i in ol.range(n, unroll=N):
        p[i] = len((0,) * N)
