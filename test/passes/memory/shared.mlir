// RUN: oven-opt %s --split-input-file --lower-oven | FileCheck %s

// CHECK-LABEL: gpu.module
// CHECK-NEXT:  llvm.mlir.global internal @__oven_shared_tile()
// CHECK-SAME:    {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<16 x i8>
// CHECK-NEXT:  func @static_array_is_an_aligned_global
// CHECK-NEXT:  llvm.mlir.addressof @__oven_shared_tile : !llvm.ptr<3>
func.func @static_array_is_an_aligned_global() {
  %a = oven.smem "tile" : !oven.array<3x5xi1, shared>
  return
}

// -----

// CHECK-LABEL: gpu.module
// CHECK-NEXT:  llvm.mlir.global external @__oven_launch_region()
// CHECK-SAME:    {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>
// CHECK-NEXT:  func @launch_region_is_one_external_global
func.func @launch_region_is_one_external_global() {
  %a = oven.smem : !llvm.ptr<3>
  %b = oven.smem : !llvm.ptr<3>
  return
}

// -----

// CHECK-LABEL: func @name_and_type_identify_an_array
// CHECK-NEXT:  addressof @__oven_shared_a :
// CHECK-NEXT:  addressof @__oven_shared_b :
// CHECK-NEXT:  addressof @__oven_shared_a_{{[0-9]+}} :
// CHECK-NEXT:  addressof @__oven_shared_a :
func.func @name_and_type_identify_an_array() {
  %0 = oven.smem "a" : !oven.array<4xf32, shared>
  %1 = oven.smem "b" : !oven.array<4xf32, shared>
  %2 = oven.smem "a" : !oven.array<4xi32, shared>
  %3 = oven.smem "a" : !oven.array<4xf32, shared>
  return
}

// -----

// CHECK-LABEL: func @name_is_escaped
// CHECK-NEXT:  addressof @__oven_shared_a_u002eb :
func.func @name_is_escaped() {
  %a = oven.smem "a.b" : !oven.array<4xf32, shared>
  return
}

// -----

// CHECK-LABEL: func @each_kernel_has_its_own_48_kib
// CHECK-NEXT:  addressof @__oven_shared_a :
// CHECK:       addressof @__oven_shared_b :
func.func @each_kernel_has_its_own_48_kib() {
  %a = oven.smem "a" : !oven.array<49152xi8, shared>
  return
}
func.func @other_kernel() {
  %b = oven.smem "b" : !oven.array<49152xi8, shared>
  return
}
