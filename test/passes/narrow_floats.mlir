// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math=chip=sm_75 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NO-BF16,NO-FP8
// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math=chip=sm_80 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,BF16,NO-FP8
// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math=chip=sm_89 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,BF16,FP8
// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,BF16,FP8
// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math=chip=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NO-BF16,NO-FP8

// CHECK-LABEL: func @f16_is_native_on_every_gpu
// CHECK-NEXT:  math.fma %arg0, %arg0, %arg0 : f16
func.func @f16_is_native_on_every_gpu(%x: f16) {
  %0 = math.fma %x, %x, %x : f16
  return
}

// CHECK-LABEL: func @bf16_is_native_from_sm_80
// BF16-NEXT:   arith.addf %arg0, %arg0 : bf16
// NO-BF16:     arith.addf {{.*}} : f32
// NO-BF16-NOT: arith.truncf
// NO-BF16:     arith.bitcast {{.*}} : i16 to bf16
func.func @bf16_is_native_from_sm_80(%x: bf16) {
  %0 = arith.addf %x, %x : bf16
  return
}

// CHECK-LABEL: func @fp8_is_native_from_sm_89
// FP8:         "llvm.nvvm.ff.to.e4m3x2.rn"
// FP8:         "llvm.nvvm.e4m3x2.to.f16x2.rn"
// NO-FP8-NOT:  {{llvm.nvvm|llvm.amdgcn|oven.saturate|arith.extf}}
func.func @fp8_is_native_from_sm_89(%x: f32) {
  %0 = oven.saturate %x : (f32) -> f8E4M3FN
  %1 = arith.extf %0 : f8E4M3FN to f32
  return
}
