// RUN: oven-opt %s --lower-oven=chip=gfx942 --split-input-file --verify-diagnostics

func.func @too_large() {
  // expected-error @below {{this array brings the shared memory of 'too_large' to 65552 bytes; gfx942 has 65536}}
  %a = oven.smem "a" : !oven.array<65537xi8, shared>
  return
}

// -----

func.func @too_much_private_memory() {
  // expected-error @below {{this array brings a thread's private memory to 131072 bytes; gfx942 has 130048}}
  %a = oven.local : !oven.array<131072xi8, private>
  return
}
