// RUN: oven-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{unknown type '!oven.matrix'}}
func.func @unknown_type(%a: !oven.matrix<2xf32>) {
  return
}

// -----

// expected-error @below {{expected '<'}}
func.func @missing_parameters(%a: !oven.array) {
  return
}

// -----

// expected-error @below {{expected static shape}}
func.func @dynamic_dimension(%a: !oven.array<?xf32, shared>) {
  return
}

// -----

// expected-error @below {{expected ','}}
func.func @missing_comma(%a: !oven.array<2xf32>) {
  return
}

// -----

// expected-error @below {{expected 'shared', 'private' or 'constant'}}
func.func @space_is_a_keyword(%a: !oven.array<2xf32, 3>) {
  return
}

// -----

// expected-error @below {{expected '>'}}
func.func @extra_parameter(%a: !oven.array<2xf32, shared, 16>) {
  return
}

// -----

// expected-error @below {{'!oven.array' must be in the space 'shared', 'private' or 'constant'}}
func.func @unknown_space(%a: !oven.array<2xf32, global>) {
  return
}

// -----

// expected-error @below {{must have 1 to 8 dimensions, not 0}}
func.func @no_dimension(%a: !oven.array<f32, shared>) {
  return
}

// -----

// expected-error @below {{must have 1 to 8 dimensions, not 9}}
func.func @too_many_dimensions(%a: !oven.array<1x1x1x1x1x1x1x1x1xf32, shared>) {
  return
}

// -----

// expected-error @below {{must not have an empty dimension}}
func.func @empty_dimension(%a: !oven.array<2x0xf32, shared>) {
  return
}

// -----

// expected-error @below {{cannot hold elements of type vector<2xf32>}}
func.func @vector_elements(%a: !oven.array<2xvector<2xf32>, shared>) {
  return
}

// -----

// expected-error @below {{must be smaller than 2 GiB}}
func.func @two_gibibytes(%a: !oven.array<536870912xf32, private>) {
  return
}

// -----

// expected-error @below {{must be smaller than 2 GiB}}
func.func @size_that_overflows_64_bits(%a: !oven.array<4294967296x4294967296xi8, private>) {
  return
}
