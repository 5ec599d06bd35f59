// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @collectives
// CHECK-NEXT:  oven.lane_id : i32
// CHECK-NEXT:  oven.warp_id : i32
// CHECK-NEXT:  oven.shuffle up %arg0, %arg1 : (vector<2xf16>, i32) -> vector<2xf16>
// CHECK-NEXT:  oven.shuffle xor %arg1, %arg1, %arg1 : (i32, i32, i32) -> i32
// CHECK-NEXT:  oven.ballot %arg2 : (i1) -> i32
// CHECK-NEXT:  oven.reduce block sum %arg0 : vector<2xf16>
// CHECK-NEXT:  oven.reduce warp min %arg1 {unsigned} : i32
// CHECK-NEXT:  oven.scan warp %arg1 : i32
// CHECK-NEXT:  oven.warp_barrier{{$}}
func.func @collectives(%v: vector<2xf16>, %i: i32, %c: i1) {
  %0 = oven.lane_id : i32
  %1 = oven.warp_id : i32
  %2 = oven.shuffle up %v, %i : (vector<2xf16>, i32) -> vector<2xf16>
  %3 = oven.shuffle xor %i, %i, %i : (i32, i32, i32) -> i32
  %4 = oven.ballot %c : (i1) -> i32
  %5 = oven.reduce block sum %v : vector<2xf16>
  %6 = oven.reduce warp min %i {unsigned} : i32
  %7 = oven.scan warp %i : i32
  oven.warp_barrier
  return
}
