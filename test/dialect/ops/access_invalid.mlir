// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @load_from_a_pointer_takes_one_offset(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{'oven.load' op needs one offset into a pointer, but has 2}}
  %x = oven.load %p, %i, %i : (!llvm.ptr, i32, i32) -> f32
  return
}

// -----

func.func @store_to_a_pointer_needs_an_offset(%p: !llvm.ptr, %x: f32) {
  // expected-error @below {{'oven.store' op needs one offset into a pointer, but has 0}}
  oven.store %x, %p : (f32, !llvm.ptr)
  return
}

// -----

func.func @every_dimension_needs_an_index(%a: !oven.array<2x2xf32, shared>, %i: i32) {
  // expected-error @below {{needs an index for each of 2 dimensions, but has 1}}
  %x = oven.load %a, %i : (!oven.array<2x2xf32, shared>, i32) -> f32
  return
}

// -----

func.func @load_has_the_element_type(%a: !oven.array<2xf32, shared>, %i: i32) {
  // expected-error @below {{accesses an array of f32 as i32}}
  %x = oven.load %a, %i : (!oven.array<2xf32, shared>, i32) -> i32
  return
}

// -----

func.func @store_has_the_element_type(%a: !oven.array<2xf32, private>, %i: i32) {
  // expected-error @below {{accesses an array of f32 as i32}}
  oven.store %i, %a, %i : (i32, !oven.array<2xf32, private>, i32)
  return
}

// -----

func.func @constant_array_is_read_only(%a: !oven.array<2xi32, constant>, %i: i32) {
  // expected-error @below {{cannot write to a constant array}}
  oven.store %i, %a, %i : (i32, !oven.array<2xi32, constant>, i32)
  return
}

// -----

func.func @vload_width_matches_the_vector(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{width is 4 but the vector has 2 lanes}}
  %v = oven.vload %p, %i, 4 : (!llvm.ptr, i32) -> vector<2xf32>
  return
}

// -----

func.func @vstore_width_matches_the_vector(%v: vector<4xf32>, %p: !llvm.ptr, %i: i32) {
  // expected-error @below {{width is 8 but the vector has 4 lanes}}
  oven.vstore %v, %p, %i, 8 : (vector<4xf32>, !llvm.ptr, i32)
  return
}

// -----

func.func @advance_keeps_the_address_space(%p: !llvm.ptr<3>, %i: i32) {
  // expected-error @below {{must give a pointer of its operand's type !llvm.ptr<3>, not !llvm.ptr}}
  %q = oven.advance %p, %i by f32 : (!llvm.ptr<3>, i32) -> !llvm.ptr
  return
}
