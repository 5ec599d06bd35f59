// RUN: oven-opt %s --oven-outline-kernels --oven-expand-collectives=chip=sm_80 | FileCheck %s
// RUN: oven-opt %s --oven-outline-kernels --oven-expand-collectives=chip=sm_75 | not grep llvm.nvvm.redux

// CHECK-LABEL: func @words_reduce_in_one_instruction
// CHECK: "llvm.nvvm.redux.sync.umin"
// CHECK-NOT: oven.shuffle
func.func @words_reduce_in_one_instruction(%x: f32, %n: i32)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %y = oven.reduce warp min %n {unsigned} : i32
  return
}
