// Never rewrite the inputs: every later release must read them. New ops go in a new pair, made by
//   oven-opt inputs/vN.mlir --strip-debuginfo --emit-bytecode -o inputs/vN.mlirbc

// RUN: oven-opt %S/inputs/v1.mlir -o %t.text
// RUN: oven-opt %S/inputs/v1.mlirbc | diff %t.text -
// RUN: mlir-opt %load-plugin %S/inputs/v1.mlirbc | diff %t.text -
// RUN: FileCheck %s < %t.text
// RUN: oven-opt %S/inputs/v1.mlirbc --lower-oven | FileCheck %s --check-prefix=LOWERED

// LOWERED: gpu.func @kernel
// LOWERED: func.func @exported

// CHECK:      func.func @kernel(%arg0: !llvm.ptr {oven.element = f32, oven.name = "data"}, %arg1: i32 {oven.name = "count", oven.unsigned}) attributes {oven.block = array<i32: 8, 2, 1>, oven.kernel, oven.restrict} {
// CHECK-NEXT:   %0 = oven.thread_id x : i32
// CHECK-NEXT:   %1 = oven.block_id y : i32
// CHECK-NEXT:   %2 = oven.block_size z : i32
// CHECK-NEXT:   %3 = oven.grid_size x : i32
// CHECK-NEXT:   %4 = oven.smem : !llvm.ptr<3>
// CHECK-NEXT:   %5 = oven.smem "tile" : !oven.array<4x8xf32, shared>
// CHECK-NEXT:   %6 = oven.local : !oven.array<4xf32, private>
// CHECK-NEXT:   %7 = oven.table dense<[2, 3, 5]> : vector<3xi32> : !oven.array<3xi32, constant>
// CHECK-NEXT:   %8 = oven.load %7, %2 : (!oven.array<3xi32, constant>, i32) -> i32
// CHECK-NEXT:   %9 = oven.advance %arg0, %3 by f32 : (!llvm.ptr, i32) -> !llvm.ptr
// CHECK-NEXT:   %10 = oven.load %9, %8 : (!llvm.ptr, i32) -> f32
// CHECK-NEXT:   %11 = oven.sigmoid %10 : f32
// CHECK-NEXT:   oven.store %11, %4, %0 : (f32, !llvm.ptr<3>, i32)
// CHECK-NEXT:   oven.store %11, %5, %1, %0 : (f32, !oven.array<4x8xf32, shared>, i32, i32)
// CHECK-NEXT:   oven.store %11, %6, %1 : (f32, !oven.array<4xf32, private>, i32)
// CHECK-NEXT:   oven.barrier
// CHECK-NEXT:   %12 = oven.slice %5, %1 : (!oven.array<4x8xf32, shared>, i32) -> !oven.array<8xf32, shared>
// CHECK-NEXT:   %13 = oven.address %12 : (!oven.array<8xf32, shared>) -> !llvm.ptr<3>
// CHECK-NEXT:   %14 = oven.vload %13, %0 : (!llvm.ptr<3>, i32) -> vector<4xf32>
// CHECK-NEXT:   %15 = oven.vload %arg0, %0 limit %arg1 : (!llvm.ptr, i32, i32) -> vector<4xf32>
// CHECK-NEXT:   oven.vstore %15, %13, %0 : (vector<4xf32>, !llvm.ptr<3>, i32)
// CHECK-NEXT:   oven.vstore %14, %arg0, %0 limit %arg1 : (vector<4xf32>, !llvm.ptr, i32, i32)
// CHECK-NEXT:   oven.exit
// CHECK-NEXT:   return
// CHECK:      func.func @exported(%arg0: vector<2xf16>) -> vector<2xf16> attributes {oven.device} {
// CHECK-NEXT:   %0 = oven.sigmoid %arg0 : vector<2xf16>
// CHECK-NEXT:   return %0 : vector<2xf16>
