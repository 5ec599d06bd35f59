// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @too_few_indices(%m: memref<?x4xf32>, %i: index) {
  // expected-error @below {{needs an index for each of 2 dimensions, but has 1}}
  %x = oven.load %m, %i : (memref<?x4xf32>, index) -> f32
  return
}

// -----

func.func @another_element(%m: memref<4xi32>, %i: index, %x: f32) {
  // expected-error @below {{accesses an array of i32 as f32}}
  %old = oven.atomic_update add %m, %i, %x : (memref<4xi32>, index, f32) -> f32
  return
}

// -----

func.func @vector_of_a_scalar(%m: memref<f32>) {
  // expected-error @below {{needs a memref with a dimension}}
  %v = oven.vload %m : (memref<f32>) -> vector<4xf32>
  return
}

// -----

func.func @tile_of_a_row(%m: memref<?xf32>, %i: index) {
  // expected-error @below {{needs a memref of at least two dimensions}}
  %t = oven.load_tile %m, %i : (memref<?xf32>, index) -> tensor<8x8xf32>
  return
}

// -----

func.func @window_without_its_size(%p: !llvm.ptr, %i: index) {
  // expected-error @below {{needs 4, 5 or 7 numbers for a pointer's window, but has 2}}
  %t = oven.load_tile %p, %i, %i : (!llvm.ptr, index, index) -> tensor<8x8xf32>
  return
}

// -----

// expected-error @below {{'oven.memref' must be a strided memref type}}
func.func @layout_of_no_memref(%p: !llvm.ptr {oven.memref = f32}) {
  return
}

// -----

// expected-error @below {{'oven.memref' belongs on a pointer among the fields of a descriptor}}
func.func @layout_without_fields(%p: !llvm.ptr {oven.memref = memref<?xf32>}) {
  return
}
