// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @tiles
// CHECK-NEXT:  oven.broadcast %arg2 : (f32) -> tensor<16x8xf32>
// CHECK-NEXT:  oven.coordinates row : tensor<16x8xi32>
// CHECK-NEXT:  oven.load_tile %arg0, %arg1, %arg1, %arg1, %arg1 : {{.*}} -> tensor<16x16xf16>
// CHECK-NEXT:  oven.mma %0, %2, %arg3 {transpose_right} : {{.*}} -> tensor<16x8xf32>
// CHECK-NEXT:  oven.reduce_rows max %3 : (tensor<16x8xf32>) -> tensor<16x1xf32>
// CHECK-NEXT:  oven.store_tile %4, %arg0, %arg1, %arg1, %arg1, %arg1 : (tensor<16x1xf32>,
func.func @tiles(%p: !llvm.ptr, %i: i32, %x: f32, %b: !oven.array<8x16xf16, shared>) {
  %0 = oven.broadcast %x : (f32) -> tensor<16x8xf32>
  %1 = oven.coordinates row : tensor<16x8xi32>
  %2 = oven.load_tile %p, %i, %i, %i, %i : (!llvm.ptr, i32, i32, i32, i32) -> tensor<16x16xf16>
  %3 = oven.mma %0, %2, %b {transpose_right}
      : (tensor<16x8xf32>, tensor<16x16xf16>, !oven.array<8x16xf16, shared>) -> tensor<16x8xf32>
  %4 = oven.reduce_rows max %3 : (tensor<16x8xf32>) -> tensor<16x1xf32>
  oven.store_tile %4, %p, %i, %i, %i, %i : (tensor<16x1xf32>, !llvm.ptr, i32, i32, i32, i32)
  return
}

// CHECK-LABEL: func @copies
// CHECK-NEXT:  oven.copy_async %arg2, %arg1, %arg0, %arg1 by f16 {count = 8 : i32}
// CHECK-NEXT:  oven.copy_tile %arg3, %arg0, %arg1, %arg1, %arg1, %arg1 : (!oven.array<8x16xf16, shared>,
// CHECK-NEXT:  oven.commit_copies{{$}}
// CHECK-NEXT:  oven.wait_copies {pending = 1 : i32}
func.func @copies(%p: !llvm.ptr, %i: i32, %s: !llvm.ptr<3>, %b: !oven.array<8x16xf16, shared>) {
  oven.copy_async %s, %i, %p, %i by f16 {count = 8 : i32} : (!llvm.ptr<3>, i32, !llvm.ptr, i32)
  oven.copy_tile %b, %p, %i, %i, %i, %i
      : (!oven.array<8x16xf16, shared>, !llvm.ptr, i32, i32, i32, i32)
  oven.commit_copies
  oven.wait_copies {pending = 1 : i32}
  return
}
