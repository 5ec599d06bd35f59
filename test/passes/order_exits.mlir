// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits=chip=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SPLIT,AMD
// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits=cpu=avx2 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SPLIT
// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits | FileCheck %s --check-prefix=ANY
// RUN: oven-opt %s --oven-outline-kernels --oven-order-exits=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVIDIA

// CHECK-LABEL: func @last_store_gets_a_branch_of_its_own
// CHECK:       scf.if %[[DONE:.+]] {
// CHECK-NEXT:    oven.store
// NVIDIA-NEXT:   oven.exit
// SPLIT-NEXT:  }
// AMD:         "llvm.amdgcn.wave.barrier"
// SPLIT:       scf.if %[[DONE]] {
// SPLIT-NEXT:    oven.exit
// ANY:         %[[HIDDEN:.+]] = scf.if
// ANY-NEXT:      oven.store
// ANY:           llvm.load volatile
// ANY:         scf.if %[[HIDDEN]] {
// ANY-NEXT:      oven.exit
func.func @last_store_gets_a_branch_of_its_own(%p: !llvm.ptr, %i: i32) {
  %lane = oven.lane_id : i32
  %done = arith.trunci %lane : i32 to i1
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
func.func @nothing_moves_without_a_barrier(%p: !llvm.ptr, %i: i32) {
  %lane = oven.lane_id : i32
  %done = arith.trunci %lane : i32 to i1
  scf.if %done {
    oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
    oven.exit
  }
  return
}

// CHECK-LABEL: func @arm_that_passes_a_barrier_by_goes_first
// NVIDIA:      oven.barrier
// CHECK:       oven.store
// AMD:         "llvm.amdgcn.wave.barrier"
// SPLIT:       oven.barrier
func.func @arm_that_passes_a_barrier_by_goes_first(%p: !llvm.ptr, %i: i32) {
  %lane = oven.lane_id : i32
  %stays = arith.trunci %lane : i32 to i1
  scf.if %stays {
    oven.barrier
  } else {
    oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  }
  return
}
