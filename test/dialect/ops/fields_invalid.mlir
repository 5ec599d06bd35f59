// RUN: oven-opt %s --split-input-file --verify-diagnostics

// The generic form can give an op any parts at all.

func.func @no_regions() {
  // expected-error @below {{'oven.barrier' op takes no regions}}
  "oven.barrier"() ({}) : () -> ()
  return
}

// -----

func.func @no_successors() {
  // expected-error @below {{successors in non-terminator}}
  "oven.exit"()[^next] : () -> ()
^next:
  return
}

// -----

func.func @no_properties() {
  // expected-error @below {{this op has no properties; write its attributes in}}
  %i = "oven.thread_id"() <{dimension = "x"}> : () -> i32
  return
}

// -----

func.func @no_operands(%i: i32) {
  // expected-error @below {{needs 0 operands, but has 1}}
  "oven.barrier"(%i) : (i32) -> ()
  return
}

// -----

func.func @fixed_operand_count() {
  // expected-error @below {{needs 1 operand, but has 0}}
  %y = "oven.sigmoid"() : () -> f32
  return
}

// -----

func.func @operands_before_an_optional_one(%p: !llvm.ptr) {
  // expected-error @below {{needs one offset into a pointer, but has 0}}
  %v = "oven.vload"(%p) : (!llvm.ptr) -> vector<4xf32>
  return
}

// -----

func.func @optional_operand_comes_once(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{needs one offset into a pointer, but has 3}}
  %v = "oven.vload"(%p, %i, %i, %i) : (!llvm.ptr, i32, i32, i32) -> vector<4xf32>
  return
}

// -----

func.func @operands_before_a_list(%x: f32) {
  // expected-error @below {{needs 2 or more operands, but has 1}}
  "oven.store"(%x) : (f32) -> ()
  return
}

// -----

func.func @missing_result(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{needs 1 result, but has 0}}
  oven.load %p, %i : (!llvm.ptr, i32)
  return
}

// -----

func.func @extra_result(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{needs 0 results, but has 1}}
  %x = oven.store %i, %p, %i : (i32, !llvm.ptr, i32) -> i32
  return
}

// -----

func.func @missing_attribute() {
  // expected-error @below {{needs the attribute 'dimension': x, y or z}}
  %i = "oven.thread_id"() : () -> i32
  return
}
