// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @too_few_numbers(%p: !llvm.ptr, %n: index) {
  // expected-error @below {{needs 2 sizes and strides, but has 1}}
  %m = oven.view %p, %n : (!llvm.ptr, index) -> memref<?xf32>
  return
}

// -----

func.func @an_offset(%p: !llvm.ptr) {
  // expected-error @below {{cannot give a memref with an offset}}
  %m = oven.view %p : (!llvm.ptr) -> memref<f32, strided<[], offset: 1>>
  return
}

// -----

func.func @another_space(%p: !llvm.ptr) {
  // expected-error @below {{needs a pointer in address space 3}}
  %m = oven.view %p : (!llvm.ptr) -> memref<f32, 3>
  return
}

// -----

func.func @unlike_types(%i: i32, %n: i64) {
  // expected-error @below {{needs a length of its own type after each index}}
  %holds = oven.in_bounds %i, %n : (i32, i64) -> i1
  return
}

// -----

func.func @a_scalar_is_never_unaligned(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{'oven.unaligned' belongs on a vector access without a limit}}
  %x = oven.load %p, %i {oven.unaligned} : (!llvm.ptr, i32) -> f32
  return
}
