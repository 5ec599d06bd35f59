// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits=chip=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SPLIT,AMD
// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits=cpu=avx2 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SPLIT
// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVIDIA

// CHECK-LABEL: func @last_store_gets_a_branch_of_its_own
// CHECK-NEXT:  scf.if %arg0
// CHECK-NEXT:    oven.store
// NVIDIA-NEXT:   oven.exit
// SPLIT-NEXT:  }
// AMD:         "llvm.amdgcn.wave.barrier"
// SPLIT:       scf.if %arg0
// SPLIT-NEXT:    oven.exit
func.func @last_store_gets_a_branch_of_its_own(%done: i1, %p: !llvm.ptr, %i: i32) {
  scf.if %done {
    oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
    oven.exit
  }
  oven.barrier
  return
}

// CHECK-LABEL: func @nothing_moves_without_a_barrier
// CHECK:       oven.store
// CHECK-NEXT:  oven.exit
func.func @nothing_moves_without_a_barrier(%done: i1, %p: !llvm.ptr, %i: i32) {
  scf.if %done {
    oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
    oven.exit
  }
  return
}
