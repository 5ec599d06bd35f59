// RUN: oven-opt %s --lower-oven-to-nvvm=chip=sm_75 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s

// CHECK-LABEL:   .entry four_halves_take_two_instructions(
// CHECK-COUNT-2: fma.rn.f16x2
// CHECK-NOT:     fma
func.func @four_halves_take_two_instructions(%p: !llvm.ptr, %i: i32) {
  %x = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<4xf16>
  %y = math.fma %x, %x, %x : vector<4xf16>
  oven.vstore %y, %p, %i : (vector<4xf16>, !llvm.ptr, i32)
  return
}
