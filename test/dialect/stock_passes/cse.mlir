// RUN: oven-opt %s --cse | FileCheck %s

!shared = !oven.array<4xf32, shared>
!private = !oven.array<4xf32, private>

// CHECK-LABEL: func @equal_loads_merge
// CHECK:       return %0, %0
func.func @equal_loads_merge(%p: !llvm.ptr, %i: i32) -> (f32, f32) {
  %a = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  %b = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: func @store_keeps_loads_apart
// CHECK:       return %0, %1
func.func @store_keeps_loads_apart(%p: !llvm.ptr, %q: !llvm.ptr, %i: i32) -> (i32, i32) {
  %a = oven.load %p, %i : (!llvm.ptr, i32) -> i32
  oven.store %i, %q, %i : (i32, !llvm.ptr, i32)
  %b = oven.load %p, %i : (!llvm.ptr, i32) -> i32
  return %a, %b : i32, i32
}

// CHECK-LABEL: func @barrier_keeps_loads_apart
// CHECK:       return %0, %1
func.func @barrier_keeps_loads_apart(%s: !shared, %i: i32) -> (f32, f32) {
  %a = oven.load %s, %i : (!shared, i32) -> f32
  oven.barrier
  %b = oven.load %s, %i : (!shared, i32) -> f32
  return %a, %b : f32, f32
}

// CHECK-LABEL: func @nested_exit_keeps_loads_apart
// CHECK:       return %0, %1
func.func @nested_exit_keeps_loads_apart(%p: !llvm.ptr, %i: i32, %done: i1)
    -> (vector<2xf32>, vector<2xf32>) {
  %a = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<2xf32>
  scf.if %done {
    oven.exit
  }
  %b = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<2xf32>
  return %a, %b : vector<2xf32>, vector<2xf32>
}

// CHECK-LABEL: func @barriers_do_not_merge
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  oven.barrier
func.func @barriers_do_not_merge() {
  oven.barrier
  oven.barrier
  return
}

// CHECK-LABEL: func @positions_merge_by_op_and_dimension
// CHECK:       return %0, %1, %2, %0
func.func @positions_merge_by_op_and_dimension() -> (i32, i32, i32, i32) {
  %a = oven.thread_id x : i32
  %b = oven.thread_id y : i32
  %c = oven.block_id x : i32
  oven.barrier
  %d = oven.thread_id x : i32
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// CHECK-LABEL: func @shared_arrays_merge_by_name
// CHECK:       return %0, %1, %0
func.func @shared_arrays_merge_by_name() -> (!shared, !shared, !shared) {
  %a = oven.smem "a" : !shared
  %b = oven.smem "b" : !shared
  %again = oven.smem "a" : !shared
  return %a, %b, %again : !shared, !shared, !shared
}

func.func private @use(!private, !private)

// CHECK-LABEL: func @locals_do_not_merge
// CHECK:       call @use(%0, %1)
func.func @locals_do_not_merge() {
  %a = oven.local : !private
  %b = oven.local : !private
  call @use(%a, %b) : (!private, !private) -> ()
  return
}
