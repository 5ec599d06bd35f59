module {
  func.func @tiles(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
    %0 = oven.smem : !llvm.ptr<3>
    %1 = oven.smem "factor" : !oven.array<32x32xf32, shared>
    oven.copy_async %0, %arg2, %arg0, %arg2 by f32 {count = 4 : i32} : (!llvm.ptr<3>, i32, !llvm.ptr, i32)
    oven.copy_tile %1, %arg0, %arg2, %arg2, %arg2, %arg2 : (!oven.array<32x32xf32, shared>, !llvm.ptr, i32, i32, i32, i32)
    oven.commit_copies
    oven.wait_copies {pending = 0 : i32}
    oven.barrier
    %2 = oven.load_tile %arg0, %arg2, %arg2, %arg2, %arg2 : (!llvm.ptr, i32, i32, i32, i32) -> tensor<32x32xf32>
    %3 = oven.mma %2, %1, %1 {tf32, transpose_right} : (tensor<32x32xf32>, !oven.array<32x32xf32, shared>, !oven.array<32x32xf32, shared>) -> tensor<32x32xf32>
    oven.store_tile %3, %arg1, %arg2, %arg2, %arg2, %arg2 : (tensor<32x32xf32>, !llvm.ptr, i32, i32, i32, i32)
    %4 = oven.coordinates column : tensor<32x32xi32>
    %5 = oven.reduce_rows max %4 {unsigned} : (tensor<32x32xi32>) -> tensor<32x1xi32>
    %6 = oven.broadcast %5 : (tensor<32x1xi32>) -> tensor<32x32xi32>
    oven.store_tile %6, %arg1, %arg2, %arg2, %arg2, %arg2 : (tensor<32x32xi32>, !llvm.ptr, i32, i32, i32, i32)
    return
  }
}
