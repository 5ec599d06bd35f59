// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @only_a_column_spreads(%t: tensor<8x2xf32>) {
  // expected-error @below {{cannot broadcast}}
  %0 = oven.broadcast %t : (tensor<8x2xf32>) -> tensor<8x8xf32>
  return
}

// -----

func.func @coordinates_are_words() {
  // expected-error @below {{must give a tile of i32}}
  %0 = oven.coordinates row : tensor<8x8xi64>
  return
}

// -----

func.func @rows_give_a_column(%t: tensor<8x8xf32>) {
  // expected-error @below {{must give tensor<8x1xf32>}}
  %0 = oven.reduce_rows sum %t : (tensor<8x8xf32>) -> tensor<1x8xf32>
  return
}

// -----

func.func @float_rows_are_not_unsigned(%t: tensor<8x8xf32>) {
  // expected-error @below {{cannot be unsigned on floats}}
  %0 = oven.reduce_rows min %t {unsigned} : (tensor<8x8xf32>) -> tensor<8x1xf32>
  return
}

// -----

func.func @sum_keeps_its_type(%c: tensor<8x8xf32>, %a: !oven.array<8x8xf16, shared>, %b: !oven.array<8x8xf16, shared>) {
  // expected-error @below {{must give its addend's type}}
  %0 = oven.mma %c, %a, %b
      : (tensor<8x8xf32>, !oven.array<8x8xf16, shared>, !oven.array<8x8xf16, shared>) -> tensor<8x8xf64>
  return
}

// -----

func.func @shapes_agree(%c: tensor<8x8xf32>, %a: !oven.array<8x8xf16, shared>, %b: !oven.array<4x8xf16, shared>) {
  // expected-error @below {{cannot add the product of 8x8 and 4x8 to 8x8}}
  %0 = oven.mma %c, %a, %b
      : (tensor<8x8xf32>, !oven.array<8x8xf16, shared>, !oven.array<4x8xf16, shared>) -> tensor<8x8xf32>
  return
}

// -----

func.func @operands_agree(%c: tensor<8x8xf32>, %a: !oven.array<8x8xf16, shared>, %b: !oven.array<8x8xbf16, shared>) {
  // expected-error @below {{needs operands of one type, not f16 and bf16}}
  %0 = oven.mma %c, %a, %b
      : (tensor<8x8xf32>, !oven.array<8x8xf16, shared>, !oven.array<8x8xbf16, shared>) -> tensor<8x8xf32>
  return
}

// -----

func.func @sum_is_wide(%c: tensor<8x8xf16>, %a: !oven.array<8x8xf16, shared>, %b: !oven.array<8x8xf16, shared>) {
  // expected-error @below {{cannot add products of f16 in f16}}
  %0 = oven.mma %c, %a, %b
      : (tensor<8x8xf16>, !oven.array<8x8xf16, shared>, !oven.array<8x8xf16, shared>) -> tensor<8x8xf16>
  return
}

// -----

func.func @registers_are_not_transposed(%c: tensor<8x8xf32>, %a: tensor<8x8xf16>, %b: !oven.array<8x8xf16, shared>) {
  // expected-error @below {{cannot transpose a tile}}
  %0 = oven.mma %c, %a, %b {transpose_left}
      : (tensor<8x8xf32>, tensor<8x8xf16>, !oven.array<8x8xf16, shared>) -> tensor<8x8xf32>
  return
}

// -----

func.func @float_operands_are_not_unsigned(%c: tensor<8x8xf32>, %a: !oven.array<8x8xf16, shared>, %b: !oven.array<8x8xf16, shared>) {
  // expected-error @below {{cannot be unsigned on floats}}
  %0 = oven.mma %c, %a, %b {unsigned}
      : (tensor<8x8xf32>, !oven.array<8x8xf16, shared>, !oven.array<8x8xf16, shared>) -> tensor<8x8xf32>
  return
}

// -----

func.func @copy_has_a_size_of_the_hardware(%s: !llvm.ptr<3>, %p: !llvm.ptr, %i: i32) {
  // expected-error @below {{must move 4, 8 or 16 bytes, not 2}}
  oven.copy_async %s, %i, %p, %i by f16 {count = 1 : i32} : (!llvm.ptr<3>, i32, !llvm.ptr, i32)
  return
}
