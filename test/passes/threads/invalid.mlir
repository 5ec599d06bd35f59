// RUN: oven-opt %s --oven-outline-kernels --oven-lower-threads --split-input-file --verify-diagnostics

func.func @exit_outside_a_kernel() attributes {oven.device} {
  // expected-error @below {{'oven.exit' op can be lowered only in a kernel or its helpers, and there only inside scf ops}}
  oven.exit
  return
}

// -----

func.func @exit_in_another_kind_of_region() {
  memref.alloca_scope {
    // expected-error @below {{can be lowered only in a kernel or its helpers, and there only inside scf ops}}
    oven.exit
  }
  return
}
