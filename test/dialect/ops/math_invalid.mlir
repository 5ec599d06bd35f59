// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @sigmoid_keeps_its_type(%x: f32) {
  // expected-error @below {{must give its operand's type f32, not f16}}
  %y = oven.sigmoid %x : f32 -> f16
  return
}

// -----

func.func @quotient_keeps_its_type(%i: i32) {
  // expected-error @below {{must give its operand's type i32, not i64}}
  %0 = "oven.floor_divide"(%i, %i) : (i32, i32) -> i64
  return
}

// -----

func.func @divisor_has_the_dividends_type(%i: i32, %j: i8) {
  // expected-error @below {{must give its operand's type i8, not i32}}
  %0 = "oven.modulo"(%i, %j) : (i32, i8) -> i32
  return
}

// -----

func.func @exponent_has_the_bases_type(%i: i32, %j: i8) {
  // expected-error @below {{must give its operand's type i8, not i32}}
  %0 = "oven.power"(%i, %j) : (i32, i8) -> i32
  return
}

// -----

func.func @float_quotient_is_signed(%x: f32) {
  // expected-error @below {{cannot be unsigned on floats}}
  %0 = oven.floor_divide %x, %x {unsigned} : f32
  return
}

// -----

func.func @float_remainder_is_signed(%v: vector<2xf32>) {
  // expected-error @below {{cannot be unsigned on floats}}
  %0 = oven.modulo %v, %v {unsigned} : vector<2xf32>
  return
}

// -----

func.func @bool_is_not_divided(%b: i1) {
  // expected-error @below {{must be an integer of 8 to 64 bits, a float of 16 bits or more, or a vector or a tile of them, not i1}}
  %0 = oven.modulo %b, %b : i1
  return
}

// -----

func.func @power_is_for_integers(%x: f32) {
  // expected-error @below {{must be an integer of 8, 16, 32 or 64 bits, or a vector or a tile of them, not f32}}
  %0 = oven.power %x, %x : f32
  return
}

// -----

func.func @conversion_starts_from_a_float(%i: i32) {
  // expected-error @below {{operand 'input' must be a float of 16 bits or more}}
  %0 = oven.to_integer %i : (i32) -> i32
  return
}

// -----

func.func @conversion_keeps_the_lanes(%v: vector<2xf32>) {
  // expected-error @below {{must keep the lanes of vector<2xf32>, not give i32}}
  %0 = oven.to_integer %v : (vector<2xf32>) -> i32
  return
}

// -----

func.func @saturation_keeps_the_lanes(%v: vector<2xf32>) {
  // expected-error @below {{must keep the lanes of vector<2xf32>}}
  %0 = oven.saturate %v : (vector<2xf32>) -> f8E5M2
  return
}

// -----

func.func @saturation_gives_8_bits(%x: f32) {
  // expected-error @below {{an 8-bit float, or a vector or a tile of them}}
  %0 = oven.saturate %x : (f32) -> f16
  return
}

// -----

func.func @dot4_takes_bytes(%i: i32, %w: vector<4xi32>) {
  // expected-error @below {{a vector<4xi8>}}
  %0 = oven.dot4 %w, %w, %i : (vector<4xi32>, vector<4xi32>, i32) -> i32
  return
}

// -----

func.func @threefry_takes_four_words(%v: vector<2xf32>) {
  // expected-error @below {{a vector<4xi32>}}
  %0 = oven.threefry %v, %v : vector<2xf32>
  return
}
