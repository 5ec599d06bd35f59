// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @atomics
// CHECK-NEXT:  oven.atomic_update add %arg0, %arg2, %arg3 : (!llvm.ptr, i32, f32) -> f32
// CHECK-NEXT:  oven.atomic_update max %arg1, %arg2, %arg2 {order = "acq_rel", unsigned} : (!llvm.ptr<3>, i32, i32) -> i32
// CHECK-NEXT:  oven.atomic_cas %arg0, %arg2, %arg3, %arg3 : (!llvm.ptr, i32, f32, f32) -> f32
// CHECK-NEXT:  oven.atomic_load %arg0, %arg2 {order = "acquire"} : (!llvm.ptr, i32) -> i32
// CHECK-NEXT:  oven.atomic_store %arg0, %arg2, %arg2 {order = "release"} : (!llvm.ptr, i32, i32)
// CHECK-NEXT:  oven.fence{{$}}
func.func @atomics(%p: !llvm.ptr, %s: !llvm.ptr<3>, %i: i32, %x: f32) {
  %0 = oven.atomic_update add %p, %i, %x : (!llvm.ptr, i32, f32) -> f32
  %1 = oven.atomic_update max %s, %i, %i {order = "acq_rel", unsigned} : (!llvm.ptr<3>, i32, i32) -> i32
  %2 = oven.atomic_cas %p, %i, %x, %x : (!llvm.ptr, i32, f32, f32) -> f32
  %3 = oven.atomic_load %p, %i {order = "acquire"} : (!llvm.ptr, i32) -> i32
  oven.atomic_store %p, %i, %i {order = "release"} : (!llvm.ptr, i32, i32)
  oven.fence
  return
}
