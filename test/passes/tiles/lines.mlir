// RUN: oven-opt %s --oven-expand-tiles=chip=sm_90 | FileCheck %s

// A tile of one row moves in runs of 16 bytes only if all its windows are known to be aligned.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    // CHECK-LABEL: @aligned
    // CHECK: oven.vload {{.*}} vector<8xbf16>
    // CHECK: oven.vstore {{.*}}vector<8xbf16>
    gpu.func @aligned(%p: !llvm.ptr {llvm.align = 16 : i64}, %i: i32, %n: i32) kernel
        attributes {oven.block = array<i32: 32, 1, 1>} {
      %one = arith.constant 1 : i32
      %eight = arith.constant 8 : i32
      %at = arith.muli %i, %eight : i32
      %row = oven.load_tile %p, %at, %eight, %one, %n : (!llvm.ptr, i32, i32, i32, i32) -> tensor<1x256xbf16>
      oven.store_tile %row, %p, %at, %eight, %one, %n : (tensor<1x256xbf16>, !llvm.ptr, i32, i32, i32, i32)
      gpu.return
    }

    // CHECK-LABEL: @anywhere
    // CHECK-NOT: oven.v
    gpu.func @anywhere(%p: !llvm.ptr {llvm.align = 16 : i64}, %at: i32, %n: i32) kernel
        attributes {oven.block = array<i32: 32, 1, 1>} {
      %one = arith.constant 1 : i32
      %row = oven.load_tile %p, %at, %one, %one, %n : (!llvm.ptr, i32, i32, i32, i32) -> tensor<1x256xbf16>
      oven.store_tile %row, %p, %at, %one, %one, %n : (tensor<1x256xbf16>, !llvm.ptr, i32, i32, i32, i32)
      gpu.return
    }
  }
}
