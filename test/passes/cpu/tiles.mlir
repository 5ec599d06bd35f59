// RUN: oven-opt %s --oven-expand-tiles=cpu=avx2 | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Only the first warp runs, so nothing waits. The sum stays in one buffer.
    // CHECK-LABEL: gpu.func @alone
    // CHECK:       oven.warp_id
    // CHECK:       scf.if
    // CHECK-NOT:   oven.barrier
    // CHECK:       func.call @__oven_move_12x32xf32_to_f32_padded
    // CHECK:       scf.for %{{.*}} = %arg1 to %arg2 step %arg3
    // CHECK-NOT:   {{oven.barrier|scf.for}}
    // CHECK:       func.call @__oven_multiply_12x32xf32_into_12x32xf32_fused({{.*}}
    // CHECK-NEXT:  }
    // CHECK:       func.func private @__oven_multiply_12x32xf32_into_12x32xf32_fused
    // CHECK-COUNT-12: math.fma {{.*}} : vector<8xf32>
    // CHECK-NEXT:  scf.yield
    gpu.func @alone(%p: !llvm.ptr, %start: i32, %end: i32, %n: i32) kernel
        attributes {oven.block = array<i32: 128, 1, 1>} {
      %right = oven.smem "right" : !oven.array<32x32xf32, shared>
      %left = oven.load_tile %p, %start, %n, %n, %n : (!llvm.ptr, i32, i32, i32, i32) -> tensor<12x32xf32>
      %zeros = arith.constant dense<0.0> : tensor<12x32xf32>
      %total = scf.for %k = %start to %end step %n iter_args(%sum = %zeros) -> tensor<12x32xf32> : i32 {
        oven.barrier
        %next = oven.mma %sum, %left, %right
            : (tensor<12x32xf32>, tensor<12x32xf32>, !oven.array<32x32xf32, shared>) -> tensor<12x32xf32>
        scf.yield %next : tensor<12x32xf32>
      }
      oven.store_tile %total, %p, %start, %n, %n, %n : (tensor<12x32xf32>, !llvm.ptr, i32, i32, i32, i32)
      gpu.return
    }

    // Each thread has work of its own, which the barrier keeps before the tile's.
    // CHECK-LABEL: gpu.func @among_threads
    // CHECK:       oven.thread_id
    // CHECK:       oven.barrier
    // CHECK:       oven.warp_id
    // CHECK:       func.call @__oven_move_1x128xi32_to_i32_padded
    gpu.func @among_threads(%p: !llvm.ptr, %n: i32) kernel
        attributes {oven.block = array<i32: 128, 1, 1>} {
      %t = oven.thread_id x : i32
      oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
      oven.barrier
      %row = oven.load_tile %p, %n, %n, %n, %n : (!llvm.ptr, i32, i32, i32, i32) -> tensor<1x128xi32>
      %twice = arith.addi %row, %row : tensor<1x128xi32>
      oven.store_tile %twice, %p, %n, %n, %n, %n : (tensor<1x128xi32>, !llvm.ptr, i32, i32, i32, i32)
      gpu.return
    }
  }
}
