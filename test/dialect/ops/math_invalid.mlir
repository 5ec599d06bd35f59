// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @sigmoid_keeps_its_type(%x: f32) {
  // expected-error @below {{must give its operand's type f32, not f16}}
  %y = oven.sigmoid %x : f32 -> f16
  return
}
