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

// -----

func.func @take_keeps_the_element(%t: tensor<8x8xf32>, %i: i32) {
  // expected-error @below {{must give elements of f32, not i32}}
  %0 = oven.take %t, %i, %i : (tensor<8x8xf32>, i32, i32) -> i32
  return
}

// -----

func.func @indices_have_one_shape(%p: !llvm.ptr, %at: tensor<8x1xi32>, %mask: tensor<8x8xi1>) {
  // expected-error @below {{needs one shape, not tensor<8x1xi32> and tensor<8x8xi1>}}
  %0 = oven.gather %p, %at, %mask : (!llvm.ptr, tensor<8x1xi32>, tensor<8x8xi1>) -> tensor<8x8xf32>
  return
}

// -----

func.func @scatter_to_constants(%p: !llvm.ptr<4>, %at: tensor<8x8xi32>, %mask: tensor<8x8xi1>) {
  // expected-error @below {{cannot write to constant memory}}
  oven.scatter %at, %p, %at, %mask : (tensor<8x8xi32>, !llvm.ptr<4>, tensor<8x8xi32>, tensor<8x8xi1>)
  return
}

// -----

func.func @atomic_on_bytes(%p: !llvm.ptr, %at: tensor<8x8xi8>, %mask: tensor<8x8xi1>) {
  // expected-error @below {{has no such add on i8}}
  %0 = oven.atomic_scatter add %at, %p, %at, %mask
      : (tensor<8x8xi8>, !llvm.ptr, tensor<8x8xi8>, tensor<8x8xi1>) -> tensor<8x8xi8>
  return
}

// -----

func.func @atomic_keeps_the_type(%p: !llvm.ptr, %at: tensor<8x8xi32>, %mask: tensor<8x8xi1>) {
  // expected-error @below {{must give its operand's type}}
  %0 = oven.atomic_scatter add %at, %p, %at, %mask
      : (tensor<8x8xi32>, !llvm.ptr, tensor<8x8xi32>, tensor<8x8xi1>) -> tensor<8x8xf32>
  return
}

// -----

func.func @fill_of_another_type(%s: !oven.array<8x8xf16, shared>, %p: !llvm.ptr, %i: i32, %x: f32) {
  // expected-error @below {{must be filled with f16}}
  oven.copy_tile %s, %p, %i, %i, %i, %i, %x {filled}
      : (!oven.array<8x8xf16, shared>, !llvm.ptr, i32, i32, i32, i32, f32)
  return
}

// -----

func.func @float_in_a_window(%s: !oven.array<8x8xf32, shared>, %p: !llvm.ptr, %i: i32, %x: f32) {
  // expected-error @below {{needs integers for its window}}
  oven.copy_tile %s, %p, %i, %i, %i, %i, %x : (!oven.array<8x8xf32, shared>, !llvm.ptr, i32, i32, i32, i32, f32)
  return
}
