// RUN: oven-opt %s --lower-oven-to-nvvm=chip=sm_90 --split-input-file --verify-diagnostics

func.func @op_of_the_other_vendor() {
  // expected-error @below {{'rocdl.barrier' cannot be lowered for sm_90}}
  rocdl.barrier
  return
}

// -----

func.func @intrinsic_of_the_other_vendor() {
  // expected-error @below {{'llvm.amdgcn.s.barrier' cannot be lowered for sm_90}}
  llvm.call_intrinsic "llvm.amdgcn.s.barrier"() : () -> ()
  return
}

// -----

func.func @op_is_blamed_and_not_the_cast_beside_it(%i: index) {
  // expected-error @below {{'bufferization.alloc_tensor' cannot be lowered for sm_90}}
  %t = bufferization.alloc_tensor(%i) : tensor<?xf32>
  return
}
