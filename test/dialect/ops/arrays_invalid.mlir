// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @launch_region_is_a_shared_pointer() {
  // expected-error @below {{must give !llvm.ptr<3>, not !llvm.ptr}}
  %p = oven.smem : !llvm.ptr
  return
}

// -----

func.func @launch_region_has_no_name() {
  // expected-error @below {{takes no name for the launch-sized region}}
  %p = oven.smem "a" : !llvm.ptr<3>
  return
}

// -----

func.func @static_array_has_a_name() {
  // expected-error @below {{needs a name for a static array}}
  %a = oven.smem : !oven.array<4xf32, shared>
  return
}

// -----

func.func @smem_is_shared() {
  // expected-error @below {{must give a shared array, not a private one}}
  %a = oven.smem "a" : !oven.array<4xf32, private>
  return
}

// -----

func.func @local_is_private() {
  // expected-error @below {{must give a private array, not a constant one}}
  %a = oven.local : !oven.array<4xf32, constant>
  return
}

// -----

func.func @table_is_constant() {
  // expected-error @below {{must give a constant array, not a shared one}}
  %a = oven.table dense<1> : vector<2xi32> : !oven.array<2xi32, shared>
  return
}

// -----

func.func @table_has_a_value_for_each_element() {
  // expected-error @below {{needs values of type vector<4xi32>}}
  %a = oven.table dense<1> : vector<2xi32> : !oven.array<2x2xi32, constant>
  return
}

// -----

func.func @table_values_have_the_element_type() {
  // expected-error @below {{needs values of type vector<2xf32>}}
  %a = oven.table dense<1> : vector<2xi32> : !oven.array<2xf32, constant>
  return
}

// -----

func.func @slice_needs_an_index(%a: !oven.array<2x3xi8, shared>) {
  // expected-error @below {{needs an index for some but not all of 2 dimensions, but has 0}}
  %b = oven.slice %a : (!oven.array<2x3xi8, shared>) -> !oven.array<2x3xi8, shared>
  return
}

// -----

func.func @slice_leaves_a_dimension(%a: !oven.array<2x3xi8, shared>, %i: i32) {
  // expected-error @below {{needs an index for some but not all of 2 dimensions, but has 2}}
  %b = oven.slice %a, %i, %i : (!oven.array<2x3xi8, shared>, i32, i32) -> !oven.array<1xi8, shared>
  return
}

// -----

func.func @slice_keeps_the_last_dimensions(%a: !oven.array<2x3x4xi8, shared>, %i: i32) {
  // expected-error @below {{must give the array's last 2 dimensions, element type and space}}
  %b = oven.slice %a, %i : (!oven.array<2x3x4xi8, shared>, i32) -> !oven.array<2x3xi8, shared>
  return
}

// -----

func.func @slice_keeps_the_space(%a: !oven.array<2x3x4xi8, constant>, %i: i32) {
  // expected-error @below {{must give the array's last 2 dimensions, element type and space}}
  %b = oven.slice %a, %i : (!oven.array<2x3x4xi8, constant>, i32) -> !oven.array<3x4xi8, private>
  return
}

// -----

func.func @shared_array_has_a_shared_address(%a: !oven.array<2xi8, shared>) {
  // expected-error @below {{must give !llvm.ptr<3> for this array, not !llvm.ptr}}
  %p = oven.address %a : (!oven.array<2xi8, shared>) -> !llvm.ptr
  return
}

// -----

func.func @private_array_has_a_generic_address(%a: !oven.array<2xi8, private>) {
  // expected-error @below {{must give !llvm.ptr for this array, not !llvm.ptr<1>}}
  %p = oven.address %a : (!oven.array<2xi8, private>) -> !llvm.ptr<1>
  return
}
