// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @floats_have_no_bit_operations(%p: !llvm.ptr, %i: i32, %x: f32) {
  // expected-error @below {{cannot xor floats}}
  %0 = oven.atomic_update xor %p, %i, %x : (!llvm.ptr, i32, f32) -> f32
  return
}

// -----

func.func @floats_are_not_unsigned(%p: !llvm.ptr, %i: i32, %x: f32) {
  // expected-error @below {{cannot be unsigned on floats}}
  %0 = oven.atomic_update min %p, %i, %x {unsigned} : (!llvm.ptr, i32, f32) -> f32
  return
}

// -----

func.func @halves_only_add(%p: !llvm.ptr, %i: i32, %h: f16) {
  // expected-error @below {{cannot access f16, which has only an atomic add}}
  %0 = oven.atomic_update max %p, %i, %h : (!llvm.ptr, i32, f16) -> f16
  return
}

// -----

func.func @values_have_one_type(%p: !llvm.ptr, %i: i32, %x: f32) {
  // expected-error @below {{needs values of one type}}
  %0 = oven.atomic_cas %p, %i, %i, %x : (!llvm.ptr, i32, i32, f32) -> f32
  return
}

// -----

func.func @load_cannot_release(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{cannot release}}
  %0 = oven.atomic_load %p, %i {order = "acq_rel"} : (!llvm.ptr, i32) -> i32
  return
}

// -----

func.func @store_cannot_acquire(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{cannot acquire}}
  oven.atomic_store %p, %i, %i {order = "acquire"} : (!llvm.ptr, i32, i32)
  return
}

// -----

func.func @order_is_known(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{relaxed, acquire, release or acq_rel}}
  %0 = oven.atomic_load %p, %i {order = "seq_cst"} : (!llvm.ptr, i32) -> i32
  return
}

// -----

func.func @update_is_known(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{add, sub, min, max, and, or, xor or exchange}}
  %0 = oven.atomic_update nand %p, %i, %i : (!llvm.ptr, i32, i32) -> i32
  return
}

// -----

func.func @bytes_are_not_atomic(%p: !llvm.ptr, %i: i32) {
  // expected-error @below {{an integer of 32 or 64 bits, or a float of 16 bits or more}}
  %0 = oven.atomic_load %p, %i : (!llvm.ptr, i32) -> i8
  return
}

// -----

func.func @constant_memory_is_not_atomic(%k: !llvm.ptr<4>, %i: i32) {
  // expected-error @below {{a pointer in address space 0, 1 or 3}}
  %0 = oven.atomic_load %k, %i : (!llvm.ptr<4>, i32) -> i32
  return
}
