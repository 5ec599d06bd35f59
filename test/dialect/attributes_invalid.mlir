// RUN: oven-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{attribute 'oven.fast' is unknown; the dialect has oven.kernel, oven.device, oven.block, oven.restrict, oven.unchecked, oven.unaligned, oven.name, oven.element, oven.unsigned, oven.memref}}
func.func @unknown_attribute() attributes {oven.fast} {
  return
}

// -----

// expected-error @below {{'oven.kernel' belongs on an op, not on an argument or a result}}
func.func @op_attribute_on_an_argument(%i: i32 {oven.kernel}) {
  return
}

// -----

// expected-error @below {{'oven.name' belongs on an argument of a function}}
func.func @argument_attribute_on_an_op() attributes {oven.name = "a"} {
  return
}

// -----

// expected-error @below {{'oven.name' belongs on an argument of a function}}
func.func private @argument_attribute_on_a_result() -> (i32 {oven.name = "a"})

// -----

// expected-error @below {{'oven.name' belongs to a func.func or a gpu.func}}
llvm.func @argument_of_another_kind_of_function(i32 {oven.name = "a"})

// -----

// expected-error @below {{'oven.kernel' takes no value}}
func.func @kernel_with_a_value() attributes {oven.kernel = true} {
  return
}

// -----

// expected-error @below {{'oven.kernel' belongs on a func.func}}
module @kernel_on_a_module attributes {oven.kernel} {}

// -----

// expected-error @below {{'oven.kernel' needs a function with a body}}
func.func private @kernel_without_a_body() attributes {oven.kernel}

// -----

// expected-error @below {{'oven.kernel' needs a public function}}
func.func private @private_kernel() attributes {oven.kernel} {
  return
}

// -----

// expected-error @below {{'oven.kernel' needs a function without results}}
func.func @kernel_with_a_result(%i: i32) -> i32 attributes {oven.kernel} {
  return %i : i32
}

// -----

// expected-error @below {{'oven.device' cannot be on a kernel}}
func.func @device_kernel() attributes {oven.device, oven.kernel} {
  return
}

// -----

// expected-error @below {{'oven.device' needs a public function}}
func.func private @private_device_function() attributes {oven.device} {
  return
}

// -----

// expected-error @below {{'oven.block' needs 'oven.kernel' beside it}}
func.func @block_without_kernel() attributes {oven.block = array<i32: 1, 1, 1>} {
  return
}

// -----

// expected-error @below {{'oven.block' belongs to a func.func or a gpu.func}}
module @block_on_a_module attributes {oven.block = array<i32: 1, 1, 1>} {}

// -----

// expected-error @below {{must be array<i32: X, Y, Z>, not array<i32: 8, 8>}}
func.func @block_of_two_sizes() attributes {oven.kernel, oven.block = array<i32: 8, 8>} {
  return
}

// -----

// expected-error @below {{must be array<i32: X, Y, Z>, not array<i64: 8, 8, 1>}}
func.func @block_of_i64() attributes {oven.kernel, oven.block = array<i64: 8, 8, 1>} {
  return
}

// -----

// expected-error @below {{'oven.block' must have positive sizes}}
func.func @empty_block() attributes {oven.kernel, oven.block = array<i32: 8, 0, 1>} {
  return
}

// -----

// expected-error @below {{has 1025 threads, over the limit of 1024}}
func.func @block_too_large() attributes {oven.kernel, oven.block = array<i32: 25, 41, 1>} {
  return
}

// -----

// expected-error @below {{has 4294967296 threads, over the limit of 1024}}
func.func @block_over_32_bits() attributes {oven.kernel, oven.block = array<i32: 65536, 65536, 1>} {
  return
}

// -----

// expected-error @below {{has 65 threads in z, over the limit of 64}}
func.func @block_too_deep() attributes {oven.kernel, oven.block = array<i32: 1, 1, 65>} {
  return
}

// -----

// expected-error @below {{'oven.restrict' needs 'oven.kernel' beside it}}
func.func @restrict_without_kernel() attributes {oven.restrict} {
  return
}

// -----

// expected-error @below {{'oven.restrict' takes no value}}
func.func @restrict_with_a_value() attributes {oven.kernel, oven.restrict = false} {
  return
}

// -----

// expected-error @below {{'oven.name' must be a string that is not empty}}
func.func @empty_name(%i: i32 {oven.name = ""}) {
  return
}

// -----

// expected-error @below {{'oven.name' must be a string that is not empty}}
func.func @number_as_a_name(%i: i32 {oven.name = 1}) {
  return
}

// -----

// expected-error @below {{gives two parameters the name "a"}}
func.func @repeated_name(%i: i32 {oven.name = "a"}, %j: i32, %k: i32 {oven.name = "a"}) {
  return
}

// -----

// expected-error @below {{'oven.element' belongs on a pointer, not on i32}}
func.func @element_of_an_integer(%i: i32 {oven.element = f32}) {
  return
}

// -----

// expected-error @below {{'oven.element' must be an integer or float type, not "f32"}}
func.func @string_as_an_element(%p: !llvm.ptr {oven.element = "f32"}) {
  return
}

// -----

// expected-error @below {{'oven.unsigned' takes no value}}
func.func @unsigned_with_a_value(%i: i32 {oven.unsigned = true}) {
  return
}

// -----

// expected-error @below {{'oven.unsigned' belongs on an integer, a memref of them, or a pointer whose 'oven.element' is one}}
func.func @unsigned_float(%x: f32 {oven.unsigned}) {
  return
}

// -----

// expected-error @below {{'oven.unsigned' belongs on an integer, a memref of them, or a pointer whose 'oven.element' is one}}
func.func @unsigned_pointer_to_floats(%p: !llvm.ptr {oven.element = f32, oven.unsigned}) {
  return
}

// -----

// expected-error @below {{belongs on an scf.for}}
func.func @stages_of_a_function() attributes {oven.stages = 2 : i32} {
  return
}

// -----

func.func @too_many_stages(%n: index) {
  // expected-error @below {{must be an integer from 1 to 8, not 9 : i32}}
  scf.for %i = %n to %n step %n {
  } {oven.stages = 9 : i32}
  return
}
