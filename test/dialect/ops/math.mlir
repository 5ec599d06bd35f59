// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @sigmoid
// CHECK-NEXT:  oven.sigmoid %arg0 : f32{{$}}
// CHECK-NEXT:  oven.sigmoid %arg1 : vector<4xbf16>{{$}}
func.func @sigmoid(%x: f32, %v: vector<4xbf16>) {
  %0 = oven.sigmoid %x : f32
  %1 = oven.sigmoid %v : vector<4xbf16>
  return
}

// CHECK-LABEL: func @division
// CHECK-NEXT:  oven.floor_divide %arg0, %arg0 : i32{{$}}
// CHECK-NEXT:  oven.floor_divide %arg1, %arg1 : vector<2xf16>{{$}}
// CHECK-NEXT:  oven.modulo %arg0, %arg0 {unsigned} : i32{{$}}
// CHECK-NEXT:  oven.modulo %arg1, %arg1 : vector<2xf16>{{$}}
func.func @division(%i: i32, %v: vector<2xf16>) {
  %0 = oven.floor_divide %i, %i : i32
  %1 = oven.floor_divide %v, %v : vector<2xf16>
  %2 = oven.modulo %i, %i {unsigned} : i32
  %3 = oven.modulo %v, %v : vector<2xf16>
  return
}

// CHECK-LABEL: func @power
// CHECK-NEXT:  oven.power %arg0, %arg0 : i64{{$}}
// CHECK-NEXT:  oven.power %arg1, %arg1 {unsigned} : vector<4xi8>{{$}}
func.func @power(%i: i64, %v: vector<4xi8>) {
  %0 = oven.power %i, %i : i64
  %1 = oven.power %v, %v {unsigned} : vector<4xi8>
  return
}

// CHECK-LABEL: func @to_integer
// CHECK-NEXT:  oven.to_integer %arg0 : (f32) -> i32{{$}}
// CHECK-NEXT:  oven.to_integer %arg1 {unsigned} : (vector<2xf64>) -> vector<2xi8>{{$}}
func.func @to_integer(%x: f32, %v: vector<2xf64>) {
  %0 = oven.to_integer %x : (f32) -> i32
  %1 = oven.to_integer %v {unsigned} : (vector<2xf64>) -> vector<2xi8>
  return
}

// CHECK-LABEL: func @approximations_bytes_and_words
// CHECK-NEXT:  oven.sigmoid %arg0 {approximate} : f32
// CHECK-NEXT:  oven.saturate %arg0 : (f32) -> f8E4M3FN
// CHECK-NEXT:  oven.dot4 %arg1, %arg1, %arg3 {left_unsigned} : (vector<4xi8>, vector<4xi8>, i32) -> i32
// CHECK-NEXT:  oven.threefry %arg2, %arg2 : vector<4xi32>
func.func @approximations_bytes_and_words(%x: f32, %b: vector<4xi8>, %w: vector<4xi32>, %i: i32) {
  %0 = oven.sigmoid %x {approximate} : f32
  %1 = oven.saturate %x : (f32) -> f8E4M3FN
  %2 = oven.dot4 %b, %b, %i {left_unsigned} : (vector<4xi8>, vector<4xi8>, i32) -> i32
  %3 = oven.threefry %w, %w : vector<4xi32>
  return
}
