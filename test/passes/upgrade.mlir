// RUN: oven-opt %s --oven-upgrade | FileCheck %s

// CHECK-LABEL: func @positions
// CHECK-NEXT:  %0 = oven.thread_id x
// CHECK-NEXT:  %1 = oven.block_id y
// CHECK-NEXT:  %2 = oven.block_size z
// CHECK-NEXT:  %3 = oven.grid_size x
// CHECK-NEXT:  return %0, %1, %2, %3
func.func @positions() -> (i32, i32, i32, i32) {
  %0 = nvvm.read.ptx.sreg.tid.x : i32
  %1 = nvvm.read.ptx.sreg.ctaid.y : i32
  %2 = nvvm.read.ptx.sreg.ntid.z : i32
  %3 = nvvm.read.ptx.sreg.nctaid.x : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: func @barrier
// CHECK-NEXT:  oven.barrier
// CHECK-NEXT:  return
func.func @barrier() {
  nvvm.barrier0
  return
}

// CHECK-LABEL: func @other_registers_stay
// CHECK-NEXT:  nvvm.read.ptx.sreg.laneid
// CHECK-NEXT:  nvvm.read.ptx.sreg.clusterid.x
func.func @other_registers_stay() {
  %0 = nvvm.read.ptx.sreg.laneid : i32
  %1 = nvvm.read.ptx.sreg.clusterid.x : i32
  return
}

// CHECK-LABEL: llvm.func @llvm_function_keeps_its_ops
// CHECK-NEXT:  nvvm.barrier0
llvm.func @llvm_function_keeps_its_ops() {
  nvvm.barrier0
  llvm.return
}
