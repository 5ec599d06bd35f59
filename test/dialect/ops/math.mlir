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
