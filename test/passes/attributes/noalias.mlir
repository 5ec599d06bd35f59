// RUN: oven-opt %s --oven-outline-kernels --oven-lower-attributes | FileCheck %s

// CHECK: @not_without_restrict(%arg0: !llvm.ptr)
func.func @not_without_restrict(%p: !llvm.ptr) attributes {oven.kernel} {
  return
}

// CHECK: @every_pointer_without_a_barrier(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr {llvm.noalias}, %arg2: i32)
func.func @every_pointer_without_a_barrier(%in: !llvm.ptr, %out: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.restrict} {
  %x = oven.load %in, %i : (!llvm.ptr, i32) -> f32
  oven.store %x, %out, %i : (f32, !llvm.ptr, i32)
  return
}

// CHECK: @only_unwritten_pointers_with_a_barrier(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr,
func.func @only_unwritten_pointers_with_a_barrier(%in: !llvm.ptr, %out: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.restrict} {
  %x = oven.load %in, %i : (!llvm.ptr, i32) -> f32
  oven.barrier
  oven.store %x, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func private @copy(%in: !llvm.ptr, %out: !llvm.ptr, %i: i32) {
  %x = oven.load %in, %i : (!llvm.ptr, i32) -> f32
  oven.barrier
  oven.store %x, %out, %i : (f32, !llvm.ptr, i32)
  return
}

// CHECK: @helpers_are_followed(%arg0: !llvm.ptr, %arg1: !llvm.ptr {llvm.noalias},
func.func @helpers_are_followed(%out: !llvm.ptr, %in: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.restrict} {
  call @copy(%in, %out, %i) : (!llvm.ptr, !llvm.ptr, i32) -> ()
  return
}

// CHECK: @derived_pointers_are_followed(%arg0: !llvm.ptr, %arg1: !llvm.ptr,
func.func @derived_pointers_are_followed(%p: !llvm.ptr, %q: !llvm.ptr, %i: i32, %which: i1)
    attributes {oven.kernel, oven.restrict} {
  %either = arith.select %which, %p, %q : !llvm.ptr
  %row = oven.advance %either, %i by i32 : (!llvm.ptr, i32) -> !llvm.ptr
  oven.store %i, %row, %i : (i32, !llvm.ptr, i32)
  oven.barrier
  return
}

// CHECK: @swapped_buffers_are_both_written(%arg0: !llvm.ptr, %arg1: !llvm.ptr,
func.func @swapped_buffers_are_both_written(%p: !llvm.ptr, %q: !llvm.ptr, %n: i32, %step: i32)
    attributes {oven.kernel, oven.restrict} {
  scf.for %i = %step to %n step %step iter_args(%front = %p, %back = %q)
      -> (!llvm.ptr, !llvm.ptr) : i32 {
    oven.store %i, %back, %i : (i32, !llvm.ptr, i32)
    oven.barrier
    scf.yield %back, %front : !llvm.ptr, !llvm.ptr
  }
  return
}

func.func private @unknown(!llvm.ptr)

// CHECK: @unknown_function_may_write_and_synchronise(%arg0: !llvm.ptr, %arg1: !llvm.ptr {llvm.noalias})
func.func @unknown_function_may_write_and_synchronise(%passed: !llvm.ptr, %kept: !llvm.ptr)
    attributes {oven.kernel, oven.restrict} {
  call @unknown(%passed) : (!llvm.ptr) -> ()
  return
}

// CHECK: @stock_barrier_synchronises_too(%arg0: !llvm.ptr,
func.func @stock_barrier_synchronises_too(%p: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.restrict} {
  oven.store %i, %p, %i : (i32, !llvm.ptr, i32)
  gpu.barrier
  return
}
