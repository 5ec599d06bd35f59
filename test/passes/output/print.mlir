// RUN: oven-opt %s --oven-outline-kernels --oven-lower-output \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: oven-opt %s --oven-outline-kernels --oven-lower-output=cpu=avx2 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: oven-opt %s --oven-outline-kernels --oven-lower-output='chip=gfx942 printf-buffer=true' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMD

// CHECK-LABEL: func @print_is_a_function_of_64_bit_values
// CHECK:       arith.extsi %arg0 : i8 to i64
// CHECK:       call @__oven_print{{.*}} : (i64, f64) ->
// GPU:         cf.assert
// GPU:         gpu.printf "%lld%% %.1f"
// CPU-COUNT-2: "llvm.trap"
// CPU:         llvm.call @dprintf
// AMD:         call @__oven_fail
// AMD:         "llvm.trap"
// AMD:         call @__oven_reserve_frame
func.func @print_is_a_function_of_64_bit_values(%i: i8, %x: f32, %holds: i1) {
  oven.print "%d%% %.1f" %i, %x : (i8, f32)
  cf.assert %holds, "broken"
  return
}
