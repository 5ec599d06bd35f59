// Never rewrite the inputs; see v1.mlir.

// RUN: oven-opt %S/inputs/v3.mlir -o %t.text
// RUN: oven-opt %S/inputs/v3.mlirbc | diff %t.text -
// RUN: mlir-opt %load-plugin %S/inputs/v3.mlirbc | diff %t.text -
// RUN: FileCheck %s < %t.text
// RUN: oven-opt %S/inputs/v3.mlirbc --lower-oven=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefix=LOWERED

// LOWERED:     func.func @atomics
// LOWERED-NOT: = oven.

// CHECK:      func.func @atomics(%arg0: !llvm.ptr, %arg1: !llvm.ptr<3>, %arg2: i32, %arg3: f32) attributes {oven.device} {
// CHECK-NEXT:   %0 = oven.atomic_update add %arg0, %arg2, %arg3 : (!llvm.ptr, i32, f32) -> f32
// CHECK-NEXT:   %1 = oven.atomic_update max %arg1, %arg2, %arg2 {order = "acq_rel", unsigned} : (!llvm.ptr<3>, i32, i32) -> i32
// CHECK-NEXT:   %2 = oven.atomic_cas %arg0, %arg2, %arg3, %arg3 : (!llvm.ptr, i32, f32, f32) -> f32
// CHECK-NEXT:   %3 = oven.atomic_load %arg0, %arg2 {order = "acquire"} : (!llvm.ptr, i32) -> i32
// CHECK-NEXT:   oven.atomic_store %arg0, %arg2, %arg2 {order = "release"} : (!llvm.ptr, i32, i32)
// CHECK-NEXT:   oven.fence
// CHECK-NEXT:   return
// CHECK-NEXT: }
// CHECK-NEXT: func.func @collectives(%arg0: vector<2xf16>, %arg1: i32, %arg2: i1) {
// CHECK-NEXT:   %0 = oven.lane_id : i32
// CHECK-NEXT:   %1 = oven.warp_id : i32
// CHECK-NEXT:   %2 = oven.shuffle up %arg0, %arg1 : (vector<2xf16>, i32) -> vector<2xf16>
// CHECK-NEXT:   %3 = oven.shuffle xor %arg1, %arg1, %arg1 : (i32, i32, i32) -> i32
// CHECK-NEXT:   %4 = oven.ballot %arg2 : (i1) -> i32
// CHECK-NEXT:   %5 = oven.reduce block sum %arg0 : vector<2xf16>
// CHECK-NEXT:   %6 = oven.reduce warp min %arg1 {unsigned} : i32
// CHECK-NEXT:   %7 = oven.scan warp %arg1 : i32
// CHECK-NEXT:   oven.warp_barrier
// CHECK-NEXT:   return
// CHECK-NEXT: }
// CHECK-NEXT: func.func @print(%arg0: i8, %arg1: f64, %arg2: i1) {
// CHECK-NEXT:   oven.print "100%%\0A" : ()
// CHECK-NEXT:   oven.print "%+4d %.3f %b" %arg0, %arg1, %arg2 : (i8, f64, i1)
// CHECK-NEXT:   return
// CHECK-NEXT: }
// CHECK-NEXT: func.func @bits(%arg0: f32, %arg1: vector<4xi8>, %arg2: vector<4xi32>, %arg3: i32) {
// CHECK-NEXT:   %0 = oven.sigmoid %arg0 {approximate} : f32
// CHECK-NEXT:   %1 = oven.saturate %arg0 : (f32) -> f8E4M3FN
// CHECK-NEXT:   %2 = oven.dot4 %arg1, %arg1, %arg3 {left_unsigned} : (vector<4xi8>, vector<4xi8>, i32) -> i32
// CHECK-NEXT:   %3 = oven.threefry %arg2, %arg2 : vector<4xi32>
// CHECK-NEXT:   return
// CHECK-NEXT: }
