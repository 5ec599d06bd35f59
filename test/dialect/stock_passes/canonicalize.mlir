// RUN: oven-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @unused_values_are_dropped
// CHECK-NEXT:  return
func.func @unused_values_are_dropped(%p: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  %y = oven.sigmoid %x : f32
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<4xf32>
  %shared = oven.smem "a" : !oven.array<4xf32, shared>
  %local = oven.local : !oven.array<4xf32, private>
  %table = oven.table dense<1> : vector<4xi32> : !oven.array<4xi32, constant>
  return
}

// CHECK-LABEL: func @accesses_stay_on_their_side_of_a_barrier
// CHECK-NEXT:  oven.store
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  oven.vload
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  oven.vstore
func.func @accesses_stay_on_their_side_of_a_barrier(%p: !llvm.ptr, %i: i32) {
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  oven.barrier
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<2xi32>
  oven.barrier
  oven.vstore %v, %p, %i : (vector<2xi32>, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @loop_of_barriers_alone_stays
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    oven.barrier
// CHECK-NEXT:    oven.barrier
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @loop_of_barriers_alone_stays(%first: index, %end: index, %step: index) {
  scf.for %i = %first to %end step %step {
    oven.barrier
    oven.barrier
  }
  return
}

// CHECK-LABEL: func @branch_with_an_exit_alone_stays
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    oven.exit
// CHECK-NEXT:  }
// CHECK-NEXT:  oven.store
func.func @branch_with_an_exit_alone_stays(%p: !llvm.ptr, %i: i32, %done: i1) {
  scf.if %done {
    oven.exit
  }
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @barrier_is_not_copied_into_the_branches_around_it
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    oven.store
// CHECK-NEXT:  }
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    oven.store
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @barrier_is_not_copied_into_the_branches_around_it(%p: !llvm.ptr, %i: i32, %first: i1) {
  scf.if %first {
    oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  }
  oven.barrier
  scf.if %first {
    oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  }
  return
}
