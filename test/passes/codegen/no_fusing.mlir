// ptxas may fuse a `mul` and an `add` unless they name their rounding.

// RUN: oven-opt %s --lower-oven-to-nvvm=chip=sm_90 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s --check-prefix=PTX
// RUN: oven-opt %s --oven-to-llvm | mlir-translate --mlir-to-llvmir | opt -O3 | llc -mcpu=sm_90 \
// RUN:   | FileCheck %s --check-prefix=PTX
// RUN: oven-opt %s --lower-oven-to-rocdl=chip=gfx942 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s --check-prefix=AMD
// RUN: oven-opt %s --lower-oven-to-rocdl=chip=gfx1100 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s --check-prefix=AMD

// PTX-LABEL: .entry product_and_sum_round_twice(
// PTX:       mul.rn.f32
// PTX:       add.rn.f32
// AMD-LABEL: product_and_sum_round_twice:
// AMD:       v_{{(dual_)?}}mul_f32
// AMD:       v_{{(dual_)?}}add_f32
func.func @product_and_sum_round_twice(%p: !llvm.ptr, %x: f32, %y: f32, %i: i32) {
  %product = arith.mulf %x, %y : f32
  %sum = arith.addf %product, %y : f32
  oven.store %sum, %p, %i : (f32, !llvm.ptr, i32)
  return
}

// PTX-LABEL: .entry written_fma_rounds_once(
// PTX:       fma.rn.f32
// AMD-LABEL: written_fma_rounds_once:
// AMD:       v_fma{{c?}}_f32
func.func @written_fma_rounds_once(%p: !llvm.ptr, %x: f32, %y: f32, %i: i32) {
  %sum = math.fma %x, %y, %y : f32
  oven.store %sum, %p, %i : (f32, !llvm.ptr, i32)
  return
}

// AMD's v_fma_mixlo_f16 would add +0 to the product, and so lose the sign of a zero.
// AMD-LABEL: product_is_rounded_to_f16_on_its_own:
// AMD:       v_{{(dual_)?}}mul_f32
// AMD:       v_cvt_f16_f32
func.func @product_is_rounded_to_f16_on_its_own(%p: !llvm.ptr, %y: f32) {
  %i = oven.thread_id x : i32
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f32
  %product = arith.mulf %x, %y : f32
  %narrow = arith.truncf %product : f32 to f16
  oven.store %narrow, %p, %i : (f16, !llvm.ptr, i32)
  return
}

// AMD-LABEL: product_of_parameters_is_rounded_to_f16_on_its_own:
// AMD-NOT:   mix
// AMD:       v_cvt_f16_f32
// AMD-NOT:   mix
// AMD:       s_endpgm
func.func @product_of_parameters_is_rounded_to_f16_on_its_own(%p: !llvm.ptr, %x: f32, %y: f32) {
  %i = oven.thread_id x : i32
  %product = arith.mulf %x, %y : f32
  %narrow = arith.truncf %product : f32 to f16
  oven.store %narrow, %p, %i : (f16, !llvm.ptr, i32)
  return
}
