// RUN: oven-opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: func @ops_without_effects_are_hoisted
// CHECK-NEXT:  oven.thread_id
// CHECK-NEXT:  oven.smem
// CHECK-NEXT:  oven.slice
// CHECK-NEXT:  oven.address
// CHECK-NEXT:  oven.advance
// CHECK-NEXT:  oven.sigmoid
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    oven.store
func.func @ops_without_effects_are_hoisted(%first: i32, %end: i32, %step: i32, %x: f32) {
  scf.for %i = %first to %end step %step : i32 {
    %t = oven.thread_id x : i32
    %tile = oven.smem "tile" : !oven.array<4x8xf32, shared>
    %row = oven.slice %tile, %t : (!oven.array<4x8xf32, shared>, i32) -> !oven.array<8xf32, shared>
    %flat = oven.address %row : (!oven.array<8xf32, shared>) -> !llvm.ptr<3>
    %p = oven.advance %flat, %t by f32 : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>
    %y = oven.sigmoid %x : f32
    oven.store %y, %p, %i : (f32, !llvm.ptr<3>, i32)
  }
  return
}

// CHECK-LABEL: func @accesses_and_barriers_stay_inside
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    oven.load
// CHECK-NEXT:    oven.barrier
// CHECK-NEXT:    oven.store
func.func @accesses_and_barriers_stay_inside(%first: i32, %end: i32, %step: i32, %p: !llvm.ptr) {
  scf.for %i = %first to %end step %step : i32 {
    %x = oven.load %p, %first : (!llvm.ptr, i32) -> f32
    oven.barrier
    oven.store %x, %p, %end : (f32, !llvm.ptr, i32)
  }
  return
}

// CHECK-LABEL: func @exit_and_the_load_that_it_guards_stay_inside
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      oven.exit
// CHECK-NEXT:    }
// CHECK-NEXT:    oven.load
func.func @exit_and_the_load_that_it_guards_stay_inside(
    %first: i32, %end: i32, %step: i32, %p: !llvm.ptr, %done: i1) {
  scf.for %i = %first to %end step %step : i32 {
    scf.if %done {
      oven.exit
    }
    %x = oven.load %p, %first : (!llvm.ptr, i32) -> f32
  }
  return
}

// CHECK-LABEL: func @local_is_new_in_each_iteration
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    oven.local
func.func @local_is_new_in_each_iteration(%first: i32, %end: i32, %step: i32) {
  scf.for %i = %first to %end step %step : i32 {
    %a = oven.local : !oven.array<4xi32, private>
    oven.store %i, %a, %i : (i32, !oven.array<4xi32, private>, i32)
  }
  return
}
