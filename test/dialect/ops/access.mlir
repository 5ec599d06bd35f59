// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @scalars_through_a_pointer
// CHECK-NEXT:  %0 = oven.load %arg0, %arg2 : (!llvm.ptr, i32) -> f32
// CHECK-NEXT:  oven.store %0, %arg1, %arg2 : (f32, !llvm.ptr<3>, i32)
func.func @scalars_through_a_pointer(%p: !llvm.ptr, %s: !llvm.ptr<3>, %i: i32) {
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  oven.store %x, %s, %i : (f32, !llvm.ptr<3>, i32)
  return
}

// CHECK-LABEL: func @array_indices_may_differ_in_type
// CHECK-NEXT:  %0 = oven.load %arg0, %arg1, %arg2 : (!oven.array<4x5xf16, shared>, i8, index) -> f16
// CHECK-NEXT:  oven.store %0, %arg0, %arg2, %arg1 : (f16, !oven.array<4x5xf16, shared>, index, i8)
func.func @array_indices_may_differ_in_type(%a: !oven.array<4x5xf16, shared>, %i: i8, %j: index) {
  %x = oven.load %a, %i, %j : (!oven.array<4x5xf16, shared>, i8, index) -> f16
  oven.store %x, %a, %j, %i : (f16, !oven.array<4x5xf16, shared>, index, i8)
  return
}

// CHECK-LABEL: func @narrowest_and_widest_vectors
// CHECK-NEXT:  %0 = oven.vload %arg0, %arg1 : (!llvm.ptr, i64) -> vector<2xf64>
// CHECK-NEXT:  %1 = oven.vload %arg0, %arg1 : (!llvm.ptr, i64) -> vector<16xi1>
// CHECK-NEXT:  oven.vstore %0, %arg0, %arg1 : (vector<2xf64>, !llvm.ptr, i64)
// CHECK-NEXT:  oven.vstore %1, %arg0, %arg1 : (vector<16xi1>, !llvm.ptr, i64)
func.func @narrowest_and_widest_vectors(%p: !llvm.ptr, %i: i64) {
  %a = oven.vload %p, %i : (!llvm.ptr, i64) -> vector<2xf64>
  %b = oven.vload %p, %i : (!llvm.ptr, i64) -> vector<16xi1>
  oven.vstore %a, %p, %i : (vector<2xf64>, !llvm.ptr, i64)
  oven.vstore %b, %p, %i : (vector<16xi1>, !llvm.ptr, i64)
  return
}

// CHECK-LABEL: func @vectors_with_a_limit
// CHECK-NEXT:  %0 = oven.vload %arg0, %arg1 limit %arg2 : (!llvm.ptr, i32, i64) -> vector<4xf32>
// CHECK-NEXT:  oven.vstore %0, %arg0, %arg1 limit %arg2 : (vector<4xf32>, !llvm.ptr, i32, i64)
func.func @vectors_with_a_limit(%p: !llvm.ptr, %i: i32, %n: i64) {
  %v = oven.vload %p, %i limit %n : (!llvm.ptr, i32, i64) -> vector<4xf32>
  oven.vstore %v, %p, %i limit %n : (vector<4xf32>, !llvm.ptr, i32, i64)
  return
}

// CHECK-LABEL: func @advance
// CHECK-NEXT:  oven.advance %arg0, %arg1 by bf16 : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>
func.func @advance(%p: !llvm.ptr<3>, %i: i32) {
  %q = oven.advance %p, %i by bf16 : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>
  return
}

// CHECK-LABEL: func @other_attributes_are_kept
// CHECK-NEXT:  oven.load %arg0, %arg1 {tag} :
// CHECK-NEXT:  oven.vload %arg0, %arg1 limit %arg1 {tag} :
// CHECK-NEXT:  oven.advance %arg0, %arg1 by f32 {tag} :
func.func @other_attributes_are_kept(%p: !llvm.ptr, %i: i32) {
  %x = oven.load %p, %i {tag} : (!llvm.ptr, i32) -> f32
  %v = oven.vload %p, %i limit %i {tag} : (!llvm.ptr, i32, i32) -> vector<4xf32>
  %q = oven.advance %p, %i by f32 {tag} : (!llvm.ptr, i32) -> !llvm.ptr
  return
}
