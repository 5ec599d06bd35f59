// RUN: oven-opt %s --symbol-dce | FileCheck %s --implicit-check-not=@unused_helper

func.func private @unused_helper() {
  oven.barrier
  return
}

// CHECK: func.func private @used_helper
func.func private @used_helper() {
  oven.barrier
  return
}

// CHECK: func.func @kernel
func.func @kernel() attributes {oven.kernel} {
  call @used_helper() : () -> ()
  return
}

// CHECK: func.func @exported
func.func @exported() attributes {oven.device} {
  return
}
