// RUN: oven-opt %s --lower-oven --split-input-file --verify-diagnostics

func.func @parameters_at_the_limit(%v: vector<1024xf32>) {
  return
}

// -----

// expected-error @below {{the kernel's parameters take 4100 bytes; a launch passes 4096}}
func.func @parameters_over_the_limit(%v: vector<1024xf32>, %i: i32) {
  return
}
