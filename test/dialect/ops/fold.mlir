// RUN: oven-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @advance_by_zero_is_its_base
// CHECK-NEXT:  return %arg0
func.func @advance_by_zero_is_its_base(%p: !llvm.ptr) -> !llvm.ptr {
  %zero = arith.constant 0 : index
  %q = oven.advance %p, %zero by f32 : (!llvm.ptr, index) -> !llvm.ptr
  return %q : !llvm.ptr
}

// CHECK-LABEL: func @advance_by_one_stays
// CHECK:       oven.advance
func.func @advance_by_one_stays(%p: !llvm.ptr) -> !llvm.ptr {
  %one = arith.constant true
  %q = oven.advance %p, %one by f32 : (!llvm.ptr, i1) -> !llvm.ptr
  return %q : !llvm.ptr
}

func.func private @use(i32)

// CHECK-LABEL: func @fixed_block_size_is_a_constant
// CHECK-NEXT:  %[[SIZE:.+]] = arith.constant 8 : i32
// CHECK-NEXT:  call @use(%[[SIZE]])
func.func @fixed_block_size_is_a_constant()
    attributes {oven.kernel, oven.block = array<i32: 32, 8, 1>} {
  %size = oven.block_size y : i32
  call @use(%size) : (i32) -> ()
  return
}

// CHECK-LABEL: func @only_thread_of_a_dimension_is_zero
// CHECK-NEXT:  %[[Z:.+]] = arith.constant 0 : i32
// CHECK-NEXT:  %[[Y:.+]] = oven.thread_id y
// CHECK-NEXT:  call @use(%[[Y]])
// CHECK-NEXT:  call @use(%[[Z]])
func.func @only_thread_of_a_dimension_is_zero()
    attributes {oven.kernel, oven.block = array<i32: 32, 8, 1>} {
  %y = oven.thread_id y : i32
  %z = oven.thread_id z : i32
  call @use(%y) : (i32) -> ()
  call @use(%z) : (i32) -> ()
  return
}

// CHECK-LABEL: func @free_block_size_stays
// CHECK-NEXT:  oven.block_size x
func.func @free_block_size_stays() attributes {oven.kernel} {
  %size = oven.block_size x : i32
  call @use(%size) : (i32) -> ()
  return
}
