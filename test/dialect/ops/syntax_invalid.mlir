// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @unknown_op() {
  // expected-error @below {{custom op 'oven.bake' is unknown}}
  oven.bake
  return
}

// -----

func.func @unknown_op_in_generic_form() {
  // expected-error @below {{unregistered operation 'oven.bake'}}
  "oven.bake"() : () -> ()
  return
}

// -----

func.func @missing_operand(%p: !llvm.ptr) {
  // expected-error @below {{expected an operand}}
  %x = oven.load %p, 0 : (!llvm.ptr, i32) -> f32
  return
}

// -----

func.func @malformed_operand_is_reported_once(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{invalid SSA value result number}}
  %x = oven.load %p, %i#x : (!llvm.ptr, i32) -> f32
  return
}

// -----

func.func @missing_comma_between_operands(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected ':'}}
  %v = oven.vload %p %i : (!llvm.ptr, i32) -> vector<4xf32>
  return
}

// -----

func.func @missing_limit(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected an operand}}
  %v = oven.vload %p, %i limit : (!llvm.ptr, i32) -> vector<4xf32>
  return
}

// -----

func.func @width_is_a_number(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{needs 2 operands before any limit, but has 3}}
  %v = oven.vload %p, %i, %i : (!llvm.ptr, i32, i32) -> vector<4xf32>
  return
}

// -----

func.func @missing_keyword(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected 'by'}}
  %q = oven.advance %p, %i : (!llvm.ptr, i32) -> !llvm.ptr
  return
}

// -----

func.func @missing_attribute_value() {
  // expected-error @below {{expected attribute value}}
  %a = oven.table : !oven.array<2xi32, constant>
  return
}

// -----

func.func @missing_dimension() {
  // expected-error @below {{expected the dimension}}
  %i = oven.thread_id : i32
  return
}

// -----

func.func @missing_colon_before_a_type() {
  // expected-error @below {{expected ':'}}
  %i = oven.thread_id x i32
  return
}

// -----

func.func @missing_colon_before_a_signature(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected ':'}}
  %x = oven.load %p, %i (!llvm.ptr, i32) -> f32
  return
}

// -----

func.func @missing_parentheses(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected '('}}
  %x = oven.load %p, %i : f32
  return
}

// -----

func.func @missing_comma_between_types(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected ','}}
  %x = oven.load %p, %i : (!llvm.ptr i32) -> f32
  return
}

// -----

func.func @each_operand_has_a_type(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{number of operands and types do not match: got 2 operands and 1 types}}
  %x = oven.load %p, %i : (!llvm.ptr) -> f32
  return
}

// -----

func.func @result_type_is_a_type(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{expected non-function type}}
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> 4
  return
}

// -----

func.func @dictionary_is_well_formed() {
  // expected-error @below {{expected attribute name}}
  oven.barrier {1}
  return
}

// -----

func.func @attribute_is_given_once() {
  // expected-error @below {{attribute 'dimension' occurs more than once}}
  %i = oven.thread_id x {dimension = "y"} : i32
  return
}
