// RUN: oven-opt %s --inline | FileCheck %s
// RUN: oven-opt %s --inline --lower-oven | FileCheck %s --check-prefix=STORAGE

// STORAGE:     llvm.mlir.global internal @__oven_shared_stage
// STORAGE-NOT: llvm.mlir.global
func.func private @stage(%i: i32) {
  %a = oven.smem "stage" : !oven.array<4xi32, shared>
  oven.store %i, %a, %i : (i32, !oven.array<4xi32, shared>, i32)
  oven.barrier
  return
}

// CHECK-LABEL: func @two_calls_give_two_barriers_and_one_array
// CHECK-NEXT:  oven.smem "stage"
// CHECK-NEXT:  oven.store
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  oven.smem "stage"
// CHECK-NEXT:  oven.store
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  return
func.func @two_calls_give_two_barriers_and_one_array(%i: i32, %j: i32) {
  call @stage(%i) : (i32) -> ()
  call @stage(%j) : (i32) -> ()
  return
}

func.func private @leave() {
  oven.exit
  return
}

// CHECK-LABEL: func @exit_still_ends_the_caller
// CHECK-NEXT:  oven.exit
// CHECK-NEXT:  oven.store
func.func @exit_still_ends_the_caller(%p: !llvm.ptr, %i: i32) {
  call @leave() : () -> ()
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  return
}

func.func private @scratch(%i: i32) {
  %a = oven.local : !oven.array<4xi32, private>
  oven.store %i, %a, %i : (i32, !oven.array<4xi32, private>, i32)
  return
}

// CHECK-LABEL: func @each_call_has_its_own_local
// CHECK-NEXT:  %0 = oven.local
// CHECK-NEXT:  oven.store %arg0, %0
// CHECK-NEXT:  %1 = oven.local
// CHECK-NEXT:  oven.store %arg0, %1
func.func @each_call_has_its_own_local(%i: i32) {
  call @scratch(%i) : (i32) -> ()
  call @scratch(%i) : (i32) -> ()
  return
}
