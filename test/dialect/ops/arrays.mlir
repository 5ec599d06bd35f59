// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @shared_memory
// CHECK-NEXT:  oven.smem : !llvm.ptr<3>
// CHECK-NEXT:  oven.smem "tile" : !oven.array<32x33xf32, shared>
func.func @shared_memory() {
  %region = oven.smem : !llvm.ptr<3>
  %tile = oven.smem "tile" : !oven.array<32x33xf32, shared>
  return
}

// CHECK-LABEL: func @name_may_be_any_string
// CHECK-NEXT:  oven.smem "a \22b\22 \C3\A9" :
// CHECK-NEXT:  oven.smem "" :
func.func @name_may_be_any_string() {
  %a = oven.smem "a \"b\" é" : !oven.array<1xi8, shared>
  %b = oven.smem "" : !oven.array<1xi8, shared>
  return
}

// CHECK-LABEL: func @local
// CHECK-NEXT:  oven.local : !oven.array<2x4xi32, private>
func.func @local() {
  %counts = oven.local : !oven.array<2x4xi32, private>
  return
}

// CHECK-LABEL: func @table_values_are_flat
// CHECK-NEXT:  oven.table dense<[2, 3, 5, 7]> : vector<4xi32> : !oven.array<2x2xi32, constant>
// CHECK-NEXT:  oven.table dense<1.500000e+00> : vector<3xf16> : !oven.array<3xf16, constant>
func.func @table_values_are_flat() {
  %primes = oven.table dense<[2, 3, 5, 7]> : vector<4xi32> : !oven.array<2x2xi32, constant>
  %same = oven.table dense<1.5> : vector<3xf16> : !oven.array<3xf16, constant>
  return
}

// CHECK-LABEL: func @views
// CHECK-NEXT:  %0 = oven.slice %arg0, %arg1, %arg1 : (!oven.array<2x3x4xi8, shared>, i32, i32) -> !oven.array<4xi8, shared>
// CHECK-NEXT:  oven.address %0 : (!oven.array<4xi8, shared>) -> !llvm.ptr<3>
func.func @views(%a: !oven.array<2x3x4xi8, shared>, %i: i32) {
  %row = oven.slice %a, %i, %i : (!oven.array<2x3x4xi8, shared>, i32, i32)
      -> !oven.array<4xi8, shared>
  %flat = oven.address %row : (!oven.array<4xi8, shared>) -> !llvm.ptr<3>
  return
}
