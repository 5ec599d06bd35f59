// RUN: oven-opt %s | oven-opt | FileCheck %s
// RUN: oven-opt %s --mlir-print-op-generic | oven-opt | FileCheck %s
// RUN: oven-opt %s --emit-bytecode | oven-opt | FileCheck %s

// CHECK-LABEL: func @positions
// CHECK-NEXT:  oven.thread_id x : i32
// CHECK-NEXT:  oven.block_id y : i32
// CHECK-NEXT:  oven.block_size z : i32
// CHECK-NEXT:  oven.grid_size x {tag} : i32
func.func @positions() {
  %0 = oven.thread_id x : i32
  %1 = oven.block_id y : i32
  %2 = oven.block_size z : i32
  %3 = oven.grid_size x {tag} : i32
  return
}

// CHECK-LABEL: func @exit_is_no_terminator
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    oven.exit{{$}}
// CHECK-NEXT:    oven.barrier {tag}
// CHECK-NEXT:  }
// CHECK-NEXT:  oven.barrier{{$}}
func.func @exit_is_no_terminator(%done: i1) {
  scf.if %done {
    oven.exit
    oven.barrier {tag}
  }
  oven.barrier
  return
}
