// RUN: oven-opt %s --lower-oven=chip=sm_86 --split-input-file --verify-diagnostics

func.func private @helper() {
  // expected-error @below {{this array brings the shared memory of 'helpers_count' to 101392 bytes; sm_86 has 101376}}
  %b = oven.smem "b" : !oven.array<1xi8, shared>
  return
}
func.func @helpers_count() {
  %a = oven.smem "a" : !oven.array<101376xi8, shared>
  call @helper() : () -> ()
  return
}

// -----

func.func @moved_array_outside_a_kernel() attributes {oven.device} {
  // expected-error @below {{must be in a kernel, or in a helper that only kernels call, when the static arrays exceed 49152 bytes}}
  %a = oven.smem "a" : !oven.array<49153xi8, shared>
  return
}

// -----

func.func @too_much_private_memory() {
  %a = oven.local : !oven.array<524288xi8, private>
  // expected-error @below {{this array brings a thread's private memory to 524289 bytes; sm_86 has 524288}}
  %b = oven.local : !oven.array<1xi8, private>
  return
}

// -----

// expected-error @below {{the kernel needs the name 'k_extra_shared_bytes' for the size of its shared arrays}}
func.func @k() attributes {oven.kernel} {
  %a = oven.smem "a" : !oven.array<49153xi8, shared>
  return
}
func.func @k_extra_shared_bytes() attributes {oven.kernel} {
  return
}
