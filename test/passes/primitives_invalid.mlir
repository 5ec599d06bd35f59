// RUN: oven-opt %s --lower-oven=chip=sm_90 --verify-diagnostics
// RUN: oven-opt %s --lower-oven | FileCheck %s --check-prefix=PORTABLE

// Without a chip, this is left for the vendor's library.
// PORTABLE: math.cbrt

func.func @function_outside_the_table(%x: f32) {
  // expected-error @below {{'math.cbrt' op on f32 cannot be lowered for sm_90}}
  %y = math.cbrt %x : f32
  return
}
