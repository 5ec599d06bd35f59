// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @pointer_is_no_array(%a: !oven.array<4xf32, shared>, %i: i32) {
  // expected-error @below {{operand 'base' must be a strided memref, or a pointer in address space 0, 1, 3 or 4, not !oven.array<4xf32, shared>}}
  %v = oven.vload %a, %i : (!oven.array<4xf32, shared>, i32) -> vector<4xf32>
  return
}

// -----

func.func @array_is_no_pointer() {
  // expected-error @below {{result 'array' must be an array, not !llvm.ptr}}
  %a = oven.local : !llvm.ptr
  return
}

// -----

func.func @memref_without_a_rank(%m: memref<*xf32>, %i: i32) {
  // expected-error @below {{operand 'base' must be an array, a strided memref, or a pointer in address space 0, 1, 3 or 4, not memref<*xf32>}}
  %x = oven.load %m, %i : (memref<*xf32>, i32) -> f32
  return
}

// -----

func.func @every_index_is_an_integer(%a: !oven.array<2x2xf32, shared>, %i: i32, %j: f32) {
  // expected-error @below {{operand 'indices' must be a signless integer or an index, not f32}}
  %x = oven.load %a, %i, %j : (!oven.array<2x2xf32, shared>, i32, f32) -> f32
  return
}

// -----

func.func @offset_is_signless(%p: !llvm.ptr, %i: ui32) {
  // expected-error @below {{operand 'offset' must be a signless integer or an index, not ui32}}
  %q = oven.advance %p, %i by f32 : (!llvm.ptr, ui32) -> !llvm.ptr
  return
}

// -----

func.func @limit_has_bits(%p: !llvm.ptr, %i: i32, %n: i0) {
  // expected-error @below {{operand 'indices_and_limit' must be a signless integer or an index, not i0}}
  %v = oven.vload %p, %i limit %n : (!llvm.ptr, i32, i0) -> vector<4xf32>
  return
}

// -----

func.func @position_is_an_i32() {
  // expected-error @below {{result 'value' must be an i32, not index}}
  %i = oven.thread_id x : index
  return
}

// -----

func.func @element_has_a_usual_width(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{result 'value' must be an integer of 1, 8, 16, 32 or 64 bits, an index or a float, not i24}}
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> i24
  return
}

// -----

func.func @vector_has_two_lanes_or_more(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{result 'value' must be a vector of 2 to 16 integers or floats, not vector<1xf32>}}
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<1xf32>
  return
}

// -----

func.func @vector_has_sixteen_lanes_or_fewer(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{2 to 16 integers or floats, not vector<17xf32>}}
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<17xf32>
  return
}

// -----

func.func @vector_has_one_dimension(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{2 to 16 integers or floats, not vector<2x2xf32>}}
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<2x2xf32>
  return
}

// -----

func.func @vector_is_not_scalable(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{2 to 16 integers or floats, not vector<[4]xf32>}}
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<[4]xf32>
  return
}

// -----

func.func @lanes_are_elements(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{2 to 16 integers or floats, not vector<4xi4>}}
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<4xi4>
  return
}

// -----

func.func @float_is_no_integer(%x: i32) {
  // expected-error @below {{operand 'input' must be a float of 16 bits or more, or a vector or a tile of them, not i32}}
  %y = oven.sigmoid %x : i32
  return
}

// -----

func.func @float_is_wider_than_a_byte(%x: f8E5M2) {
  // expected-error @below {{or a vector or a tile of them, not f8E5M2}}
  %y = oven.sigmoid %x : f8E5M2
  return
}

// -----

func.func @floats_are_no_tensor(%x: tensor<4xf32>) {
  // expected-error @below {{or a vector or a tile of them, not tensor<4xf32>}}
  %y = oven.sigmoid %x : tensor<4xf32>
  return
}

// -----

func.func @dimension_is_one_of_three() {
  // expected-error @below {{'dimension' must be x, y or z, not "w"}}
  %i = oven.block_id w : i32
  return
}

// -----

func.func @stride_is_an_element_type(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{'element' must be an integer or float type, not !llvm.ptr}}
  %q = oven.advance %p, %i by !llvm.ptr : (!llvm.ptr, i32) -> !llvm.ptr
  return
}

// -----

func.func @values_are_a_vector() {
  // expected-error @below {{'values' must be a dense vector of one dimension, not dense<1> : tensor<2xi32>}}
  %a = oven.table dense<1> : tensor<2xi32> : !oven.array<2xi32, constant>
  return
}

// -----

func.func @label_is_a_string() {
  // expected-error @below {{'label' must be a string in UTF-8, not 1 : i64}}
  %a = "oven.smem"() {label = 1} : () -> !oven.array<2xi32, shared>
  return
}

// -----

func.func @label_is_utf8() {
  // expected-error @below {{'label' must be a string in UTF-8, not "\FF"}}
  %a = oven.smem "\FF" : !oven.array<2xi32, shared>
  return
}

// -----

func.func @pointer_is_not_private(%p: !llvm.ptr<5>, %i: i32) {
  // expected-error @below {{must be a strided memref, or a pointer in address space 0, 1, 3 or 4, not !llvm.ptr<5>}}
  %v = oven.vload %p, %i : (!llvm.ptr<5>, i32) -> vector<4xf32>
  return
}

// -----

func.func @loaded_element_is_no_vector(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{an index or a float, not vector<4xf32>}}
  %v = oven.load %p, %i : (!llvm.ptr, i32) -> vector<4xf32>
  return
}

// -----

func.func @stored_value_is_no_pointer(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{operand 'value' must be an integer, an index or a float that memory can hold, or a vector of 2 to 16, not !llvm.ptr}}
  oven.store %p, %p, %i : (!llvm.ptr, !llvm.ptr, i32)
  return
}
