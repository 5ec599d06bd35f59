# RUN: oven %s --emit mlir -o - | oven-opt --oven-outline-kernels --oven-vectorise=cpu=avx2 \
# RUN:   | FileCheck %s --implicit-check-not="divui {{.+}} : vector" --implicit-check-not=arith.divf

import oven.language as ol


# The blocks of a group take turns, without a trip count in each lane, and may stream their stores.
# CHECK-LABEL: func @oven_kernel_copy
# CHECK:       scf.for %{{.+}} = %c0
# CHECK:       scf.for %{{.+}} = %arg2 to %arg3
# CHECK:       scf.while
# CHECK:       scf.for %{{.+}} = %arg2 to %arg3
# CHECK:       scf.while
# CHECK:       llvm.prefetch
# CHECK:       nontemporal
@ol.kernel(block=256)
def copy(x: ol.ptr, y: ol.ptr, n: int):
    for i in range(ol.get_bid_x() * 256 + ol.get_tid_x(), n, ol.get_gdim_x() * 256):
        y[i] = x[i]


# An argument that is also read stays in the caches.
# CHECK-LABEL: func @oven_kernel_double
# CHECK-NOT:   nontemporal
@ol.kernel(block=256)
def double(x: ol.ptr, n: int):
    for i in range(ol.get_tid_x(), n, 256):
        x[i] *= 2


# CHECK-LABEL: func @oven_kernel_count
# CHECK:       oven.atomic_update add {{.+}} : (!llvm.ptr<3>, i32, i32)
# CHECK:       oven.atomic_update add {{.+}} : (!llvm.ptr, i32, i32)
# CHECK:       oven.atomic_update add {{.+}} : (!llvm.ptr, i64, i32)
@ol.kernel(block=256)
def count(keys: ol.ptr[ol.i32], counts: ol.ptr[ol.i32]):
    ol.atomic_add(counts, keys[ol.get_bid_x() * 256 + ol.get_tid_x()], 1)
