// RUN: oven-opt %s --lower-oven=chip=sm_90 --split-input-file --verify-diagnostics
// RUN: oven-opt %s --lower-oven --split-input-file | FileCheck %s --check-prefix=PORTABLE

// Without a chip, these are left for the vendor's library.
// PORTABLE: math.erf
// PORTABLE: math.exp

func.func @function_outside_the_table(%x: f32) {
  // expected-error @below {{'math.erf' op on f32 cannot be lowered for sm_90}}
  %y = math.erf %x : f32
  return
}

// -----

func.func @type_outside_the_table(%x: f64) {
  // expected-error @below {{'math.exp' op on f64 cannot be lowered for sm_90}}
  %y = math.exp %x : f64
  return
}
