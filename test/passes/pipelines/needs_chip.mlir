// RUN: oven-opt %s --lower-oven --split-input-file --verify-diagnostics
// RUN: oven-opt %s --lower-oven=chip=sm_90 --split-input-file

func.func @vote(%c: i1) {
  // expected-error @below {{a vote, or a warp operation that some lanes may miss, has no portable form; name the chip with chip=}}
  %0 = oven.ballot %c : (i1) -> i32
  return
}

// -----

func.func @warp_barrier() {
  // expected-error @below {{a warp barrier has no portable form; name the chip with chip=}}
  oven.warp_barrier
  return
}

// -----

func.func @printed_bool(%c: i1) {
  // expected-error @below {{printing a bool has no portable form; name the chip with chip=}}
  oven.print "%b" %c : (i1)
  return
}
