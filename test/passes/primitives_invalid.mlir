// RUN: oven-opt %s --lower-oven=chip=sm_90 --verify-diagnostics
// RUN: oven-opt %s --lower-oven | FileCheck %s --check-prefix=PORTABLE

// Without a chip, this is left for the stock conversions.
// PORTABLE: math.ctpop

func.func @type_outside_the_table(%x: i128) {
  // expected-error @below {{'math.ctpop' op on i128 cannot be lowered for sm_90}}
  %y = math.ctpop %x : i128
  return
}
