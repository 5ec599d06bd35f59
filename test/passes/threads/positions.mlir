// RUN: oven-opt %s --lower-oven | FileCheck %s --check-prefixes=CHECK,PORTABLE
// RUN: oven-opt %s --lower-oven=chip=gfx942 | FileCheck %s --check-prefixes=CHECK,AMD

// CHECK-LABEL: func @ids_are_bounded
// CHECK:       gpu.thread_id y upper_bound 1024
// CHECK:       gpu.block_id z upper_bound 2147483647
func.func @ids_are_bounded() attributes {oven.kernel} {
  %0 = oven.thread_id y : i32
  %1 = oven.block_id z : i32
  return
}

// CHECK-LABEL:   func @block_size_needs_no_library
// PORTABLE-NEXT: gpu.block_dim y
// AMD-NEXT:      llvm.amdgcn.implicitarg.ptr
// AMD-NEXT:      arith.constant 14 : i32
// AMD:           llvm.load {{.*}} : !llvm.ptr<4> -> i16
// AMD-NEXT:      arith.extui
func.func @block_size_needs_no_library() attributes {oven.kernel} {
  %0 = oven.block_size y : i32
  return
}

// CHECK-LABEL:   func @grid_size_needs_no_library
// PORTABLE-NEXT: gpu.grid_dim z
// AMD-NEXT:      llvm.amdgcn.implicitarg.ptr
// AMD-NEXT:      arith.constant 8 : i32
// AMD:           llvm.load {{.*}} : !llvm.ptr<4> -> i32
func.func @grid_size_needs_no_library() attributes {oven.kernel} {
  %0 = oven.grid_size z : i32
  return
}

// CHECK-LABEL: func @fixed_block_gives_the_size_and_the_bound
// CHECK-NEXT:  arith.constant 4 : i32
// CHECK-NEXT:  gpu.thread_id x upper_bound 32
func.func @fixed_block_gives_the_size_and_the_bound()
    attributes {oven.kernel, oven.block = array<i32: 32, 4, 1>} {
  %0 = oven.block_size y : i32
  %1 = oven.thread_id x : i32
  return
}

// CHECK-LABEL:   func @stock_size_needs_no_library_either
// PORTABLE-NEXT: gpu.block_dim x
// AMD-NEXT:      llvm.amdgcn.implicitarg.ptr
// AMD-NEXT:      arith.constant 12 : i32
func.func @stock_size_needs_no_library_either() attributes {oven.kernel} {
  %0 = gpu.block_dim x
  return
}
