// DEFINE: %{passes} = convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries}
// RUN: oven-opt %s --pass-pipeline='builtin.module(%{passes})' | FileCheck %s
// RUN: mlir-opt %s %load-plugin --pass-pipeline='builtin.module(%{passes})' | FileCheck %s

// CHECK-LABEL: func private @positive_part(%arg0: tensor<8x8xf32>) -> tensor<8x8xf32>
// CHECK-NEXT:  arith.constant dense<0.{{.*}}> : tensor<8x8xf32>
// CHECK-NEXT:  arith.cmpf
// CHECK-NEXT:  arith.select {{.*}} : tensor<8x8xi1>, tensor<8x8xf32>
func.func private @positive_part(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %is_positive = arith.cmpf ogt, %x, %zero : tensor<8x8xf32>
  %y = arith.select %is_positive, %x, %zero : tensor<8x8xi1>, tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// A tensor of a tile's type is bufferised all the same.
// CHECK-LABEL: func @host(%arg0: memref<8x8xf32
// CHECK:       linalg.generic {{.*}} ins(%arg0, %arg0 : memref
// CHECK:       gpu.launch
// CHECK-NEXT:  oven.load_tile
// CHECK-NEXT:  scf.for {{.*}} -> (tensor<8x8xf32>)
// CHECK-NEXT:  call @positive_part(%{{.*}}) : (tensor<8x8xf32>) -> tensor<8x8xf32>
func.func @host(%x: tensor<8x8xf32>, %n: index) {
  %sum = arith.addf %x, %x : tensor<8x8xf32>
  %m = bufferization.to_buffer %sum : tensor<8x8xf32> to memref<8x8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
      threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %first = oven.load_tile %m, %bx, %by : (memref<8x8xf32>, index, index) -> tensor<8x8xf32>
    %last = scf.for %i = %bx to %n step %n iter_args(%tile = %first) -> tensor<8x8xf32> {
      %next = func.call @positive_part(%tile) : (tensor<8x8xf32>) -> tensor<8x8xf32>
      scf.yield %next : tensor<8x8xf32>
    }
    oven.store_tile %last, %m, %bx, %by : (tensor<8x8xf32>, memref<8x8xf32>, index, index)
    gpu.terminator
  }
  return
}
