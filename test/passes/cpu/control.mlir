// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math --oven-vectorise=cpu=avx512 | FileCheck %s
// RUN: oven-opt %s --lower-oven-to-cpu | mlir-translate --mlir-to-llvmir | opt -passes=verify -disable-output

// CHECK-LABEL: func @oven_kernel_divergent_branch_has_an_unmasked_and_a_masked_copy
// CHECK:       llvm.bitcast {{.+}} : vector<32xi1> to i32
// CHECK:       llvm.store volatile
// CHECK:       } else {
// CHECK:       llvm.intr.masked.store
func.func @divergent_branch_has_an_unmasked_and_a_masked_copy(%p: !llvm.ptr, %n: i32) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %inside = arith.cmpi slt, %t, %n : i32
  scf.if %inside {
    oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  }
  return
}

// CHECK-LABEL: func @oven_kernel_division_cannot_trap
// CHECK-NOT:   arith.divsi
// CHECK:       arith.divf {{.+}} : vector<32xf64>
// CHECK:       scf.for
// CHECK:       arith.divsi {{.+}} : i64
func.func @division_cannot_trap(%n: i32, %m: i64) attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %q = arith.divsi %n, %t : i32
  %wide = arith.extsi %q : i32 to i64
  %r = arith.divsi %m, %wide : i64
  return
}

// CHECK-LABEL: func @oven_kernel_barrier_splits_the_loop_over_gangs
// CHECK:       scf.for %{{.+}} = %arg2 to %arg3
// CHECK-NOT:   llvm.call %
// CHECK:       scf.for %{{.+}} = %arg2 to %arg3
// CHECK-NOT:   llvm.call %
func.func @barrier_splits_the_loop_over_gangs() attributes {oven.kernel} {
  oven.barrier
  return
}

// CHECK-LABEL: func @oven_kernel_barrier_that_threads_may_skip_calls_the_runtime
// CHECK:       llvm.call %{{.+}}(%arg1,
func.func @barrier_that_threads_may_skip_calls_the_runtime(%n: i32) attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  %inside = arith.cmpi slt, %t, %n : i32
  scf.if %inside {
    oven.barrier
  }
  oven.barrier
  return
}

// CHECK-LABEL: func @oven_kernel_math_has_one_vector_copy
// CHECK-COUNT-2: call @__oven_sin_f32_x32
// CHECK:       func private @__oven_sin_f32_x32(%{{.+}}: vector<32xf32>, %{{.+}}: i32)
func.func @math_has_one_vector_copy() attributes {oven.block = array<i32: 64, 1, 1>, oven.kernel} {
  %t = oven.thread_id x : i32
  %x = arith.sitofp %t : i32 to f32
  %y = math.sin %x : f32
  %z = math.sin %y : f32
  return
}
