// RUN: oven-opt %s --oven-lower-memory --split-input-file --verify-diagnostics

func.func @load_with_a_limit(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{'oven.vload' op has a limit; run oven-expand-limits first}}
  %v = oven.vload %p, %i limit %i : (!llvm.ptr, i32, i32) -> vector<4xf32>
  return
}

// -----

func.func @store_with_a_limit(%v: vector<4xf32>, %p: !llvm.ptr, %i: i32) {
  // expected-error @below {{'oven.vstore' op has a limit; run oven-expand-limits first}}
  oven.vstore %v, %p, %i limit %i : (vector<4xf32>, !llvm.ptr, i32, i32)
  return
}

// -----

gpu.module @local_outside_a_function {
  // expected-error @below {{'oven.local' op must be in a function}}
  %a = oven.local : !oven.array<4xf32, private>
}

// -----

gpu.module @device {
  gpu.func @too_large() kernel {
    // expected-error @below {{this array brings the shared memory of 'too_large' to 49168 bytes; above 49152, name the chip with chip=}}
    %a = oven.smem "a" : !oven.array<49153xi8, shared>
    gpu.return
  }
}
