// RUN: oven-opt %s --oven-lower-memory | FileCheck %s --implicit-check-not=oven.

// CHECK-LABEL: func @offset_counts_elements
// CHECK-NEXT:  %0 = llvm.getelementptr nusw %arg0[%arg2] : (!llvm.ptr, i32) -> !llvm.ptr, f64
// CHECK-NEXT:  %1 = llvm.load %0 {alignment = 8 : i64} : !llvm.ptr -> f64
// CHECK-NEXT:  %2 = llvm.getelementptr nusw %arg1[%arg2] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, f64
// CHECK-NEXT:  llvm.store %1, %2 {alignment = 8 : i64} : f64, !llvm.ptr<3>
func.func @offset_counts_elements(%p: !llvm.ptr, %s: !llvm.ptr<3>, %i: i32) {
  %x = oven.load %p, %i : (!llvm.ptr, i32) -> f64
  oven.store %x, %s, %i : (f64, !llvm.ptr<3>, i32)
  return
}

// CHECK-LABEL: func @offsets_are_signed_except_a_bool
// CHECK:       arith.extui %arg1 : i1 to i32
// CHECK:       arith.extsi %arg2 : i8 to i32
// CHECK:       arith.extsi %arg3 : i40 to i64
// CHECK:       arith.trunci %arg4 : i128 to i64
// CHECK:       arith.index_cast %arg5 : index to i64
func.func @offsets_are_signed_except_a_bool(
    %p: !llvm.ptr, %a: i1, %b: i8, %c: i40, %d: i128, %e: index) {
  %0 = oven.load %p, %a : (!llvm.ptr, i1) -> f32
  %1 = oven.load %p, %b : (!llvm.ptr, i8) -> f32
  %2 = oven.load %p, %c : (!llvm.ptr, i40) -> f32
  %3 = oven.load %p, %d : (!llvm.ptr, i128) -> f32
  %4 = oven.load %p, %e : (!llvm.ptr, index) -> f32
  return
}

// CHECK-LABEL: func @alignment_divides_the_size_and_stops_at_16
// CHECK:       {alignment = 2 : i64} : !llvm.ptr -> vector<2xi8>
// CHECK:       {alignment = 4 : i64} : !llvm.ptr -> vector<3xf32>
// CHECK:       {alignment = 8 : i64} : !llvm.ptr -> vector<6xf32>
// CHECK:       {alignment = 16 : i64} : !llvm.ptr -> vector<4xf32>
// CHECK:       {alignment = 16 : i64} : !llvm.ptr -> vector<16xf64>
func.func @alignment_divides_the_size_and_stops_at_16(%p: !llvm.ptr, %i: i32) {
  %0 = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<2xi8>
  %1 = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<3xf32>
  %2 = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<6xf32>
  %3 = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<4xf32>
  %4 = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<16xf64>
  return
}

// CHECK-LABEL: func @bool_takes_a_byte
// CHECK:       llvm.load {{.*}} -> vector<8xi8>
// CHECK:       arith.cmpi ne
// CHECK:       arith.extui {{.*}} : vector<8xi1> to vector<8xi8>
func.func @bool_takes_a_byte(%p: !llvm.ptr, %i: i32) {
  %v = oven.vload %p, %i : (!llvm.ptr, i32) -> vector<8xi1>
  oven.vstore %v, %p, %i : (vector<8xi1>, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @types_that_llvm_lacks_are_stored_as_integers
// CHECK:       arith.bitcast {{.*}} : i8 to f8E4M3FN
// CHECK:       arith.index_cast {{.*}} : i64 to index
func.func @types_that_llvm_lacks_are_stored_as_integers(%p: !llvm.ptr, %i: i32) {
  %0 = oven.load %p, %i : (!llvm.ptr, i32) -> f8E4M3FN
  %1 = oven.load %p, %i : (!llvm.ptr, i32) -> index
  return
}

// CHECK-LABEL: func @advance_may_leave_the_allocation
// CHECK-NEXT:  llvm.getelementptr nusw %arg0[%arg1] : (!llvm.ptr, i32) -> !llvm.ptr, f16
func.func @advance_may_leave_the_allocation(%p: !llvm.ptr, %i: i32) {
  %q = oven.advance %p, %i by f16 : (!llvm.ptr, i32) -> !llvm.ptr
  return
}

// CHECK-LABEL: func @arrays_are_row_major(%arg0: !llvm.ptr<3>,
// CHECK-NEXT:  %0 = llvm.getelementptr nusw %arg0[%arg1] {{.*}} !llvm.array<15 x f32>
// CHECK-NEXT:  %1 = llvm.getelementptr nusw %0[%arg2] {{.*}} !llvm.array<5 x f32>
// CHECK-NEXT:  %2 = llvm.getelementptr nusw %1[%arg3] {{.*}}, f32
// CHECK-NEXT:  llvm.load %2
func.func @arrays_are_row_major(%a: !oven.array<2x3x5xf32, shared>, %i: i32, %j: i32, %k: i32) {
  %x = oven.load %a, %i, %j, %k : (!oven.array<2x3x5xf32, shared>, i32, i32, i32) -> f32
  return
}

// CHECK-LABEL: func @views_copy_nothing(%arg0: !llvm.ptr,
// CHECK-NEXT:  %0 = llvm.getelementptr nusw %arg0[%arg1] {{.*}} !llvm.array<3 x i8>
// CHECK-NEXT:  return %0
func.func @views_copy_nothing(%a: !oven.array<2x3xi8, private>, %i: i32) -> !llvm.ptr {
  %row = oven.slice %a, %i : (!oven.array<2x3xi8, private>, i32) -> !oven.array<3xi8, private>
  %flat = oven.address %row : (!oven.array<3xi8, private>) -> !llvm.ptr
  return %flat : !llvm.ptr
}

!array = !oven.array<4xf32, shared>

// CHECK-LABEL: func @carried_array_becomes_a_pointer
// CHECK-SAME:  -> !llvm.ptr<3>
// CHECK-NEXT:  scf.for {{.*}} -> (!llvm.ptr<3>)
func.func @carried_array_becomes_a_pointer(%a: !array, %n: index) -> !array {
  %last = scf.for %i = %n to %n step %n iter_args(%current = %a) -> !array {
    scf.yield %current : !array
  }
  return %last : !array
}

// CHECK-LABEL: func @plain_store_of_a_vector_counts_its_elements
// CHECK-NEXT:  %0 = llvm.getelementptr nusw %arg1[%arg2] {{.*}}, f32
// CHECK-NEXT:  llvm.store %arg0, %0 {alignment = 16 : i64}
func.func @plain_store_of_a_vector_counts_its_elements(%v: vector<4xf32>, %p: !llvm.ptr, %i: i32) {
  oven.store %v, %p, %i : (vector<4xf32>, !llvm.ptr, i32)
  return
}
