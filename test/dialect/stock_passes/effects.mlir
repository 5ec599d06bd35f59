// RUN: oven-opt %s --cse --canonicalize --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: func @unused_equal_and_invariant_ops_stay_in_place
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    oven.atomic_update
// CHECK-NEXT:    oven.atomic_update
// CHECK-NEXT:    oven.atomic_load
// CHECK-NEXT:    oven.atomic_load
// CHECK-NEXT:    oven.shuffle
// CHECK-NEXT:    oven.shuffle
// CHECK-NEXT:    oven.ballot
// CHECK-NEXT:    oven.ballot
// CHECK-NEXT:    oven.reduce
// CHECK-NEXT:    oven.reduce
// CHECK-NEXT:    oven.scan
// CHECK-NEXT:    oven.scan
// CHECK-NEXT:    oven.fence
// CHECK-NEXT:    oven.warp_barrier
// CHECK-NEXT:    oven.print
// CHECK-NEXT:    oven.print
func.func @unused_equal_and_invariant_ops_stay_in_place(%p: !llvm.ptr, %i: i32, %n: i32, %x: f32, %c: i1) {
  scf.for %round = %i to %n step %i : i32 {
    %0 = oven.atomic_update add %p, %i, %x : (!llvm.ptr, i32, f32) -> f32
    %1 = oven.atomic_update add %p, %i, %x : (!llvm.ptr, i32, f32) -> f32
    %2 = oven.atomic_load %p, %i : (!llvm.ptr, i32) -> i32
    %3 = oven.atomic_load %p, %i : (!llvm.ptr, i32) -> i32
    %4 = oven.shuffle xor %x, %i : (f32, i32) -> f32
    %5 = oven.shuffle xor %x, %i : (f32, i32) -> f32
    %6 = oven.ballot %c : (i1) -> i32
    %7 = oven.ballot %c : (i1) -> i32
    %8 = oven.reduce warp sum %x : f32
    %9 = oven.reduce warp sum %x : f32
    %10 = oven.scan block %x : f32
    %11 = oven.scan block %x : f32
    oven.fence
    oven.warp_barrier
    oven.print "again" : ()
    oven.print "again" : ()
  }
  return
}
