// RUN: oven-opt %s --lower-oven-to-rocdl=chip=gfx942 --split-input-file --verify-diagnostics

func.func @op_of_the_other_vendor() {
  // expected-error @below {{'nvvm.exit' cannot be lowered for gfx942}}
  nvvm.exit
  return
}

// -----

func.func @intrinsic_of_the_other_vendor() {
  // expected-error @below {{'llvm.nvvm.exit' cannot be lowered for gfx942}}
  llvm.call_intrinsic "llvm.nvvm.exit"() : () -> ()
  return
}
