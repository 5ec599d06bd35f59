// Never rewrite the inputs; see v1.mlir.

// RUN: oven-opt %S/inputs/tile_indices.mlir -o %t.text
// RUN: oven-opt %S/inputs/tile_indices.mlirbc | diff %t.text -
// RUN: mlir-opt %load-plugin %S/inputs/tile_indices.mlirbc | diff %t.text -
// RUN: FileCheck %s < %t.text
// RUN: oven-opt %S/inputs/tile_indices.mlirbc --lower-oven=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefix=LOWERED

// LOWERED:     llvm.atomicrmw umax
// LOWERED-NOT: = oven.

// CHECK:      func.func @indices(%arg0: !llvm.ptr, %arg1: i32, %arg2: f32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
// CHECK-NEXT:   %0 = oven.smem "staged" : !oven.array<8x8xf32, shared>
// CHECK-NEXT:   oven.copy_tile %0, %arg0, %arg1, %arg1, %arg1, %arg1, %arg1, %arg1, %arg1, %arg2 {filled} : (!oven.array<8x8xf32, shared>, !llvm.ptr, i32, i32, i32, i32, i32, i32, i32, f32)
// CHECK-NEXT:   %1 = oven.coordinates row : tensor<8x8xi32>
// CHECK-NEXT:   %2 = oven.coordinates column : tensor<8x8xi32>
// CHECK-NEXT:   %3 = arith.cmpi eq, %1, %2 : tensor<8x8xi32>
// CHECK-NEXT:   %cst = arith.constant dense<1> : vector<4xi32>
// CHECK-NEXT:   %4 = oven.gather %arg0, %1, %3 : (!llvm.ptr, tensor<8x8xi32>, tensor<8x8xi1>) -> tensor<8x8xi64>
// CHECK-NEXT:   %5 = oven.threefry_tile %cst, %4 : (vector<4xi32>, tensor<8x8xi64>) -> tensor<8x8xi64>
// CHECK-NEXT:   %6 = oven.take %5, %2, %1 : (tensor<8x8xi64>, tensor<8x8xi32>, tensor<8x8xi32>) -> tensor<8x8xi64>
// CHECK-NEXT:   %7 = oven.atomic_scatter max %6, %arg0, %1, %3 {unsigned} : (tensor<8x8xi64>, !llvm.ptr, tensor<8x8xi32>, tensor<8x8xi1>) -> tensor<8x8xi64>
// CHECK-NEXT:   oven.scatter %7, %arg0, %2, %3 : (tensor<8x8xi64>, !llvm.ptr, tensor<8x8xi32>, tensor<8x8xi1>)
// CHECK-NEXT:   oven.assert_tile %3 {message = "on the diagonal"} : (tensor<8x8xi1>)
// CHECK-NEXT:   return
// CHECK-NEXT: }
