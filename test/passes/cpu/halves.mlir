// RUN: oven-opt %s --oven-outline-kernels --oven-retype-halves --canonicalize | FileCheck %s

// CHECK-LABEL: func @halves_are_floats_only_where_they_are_computed_on
// CHECK:       %[[LOADED:.+]] = llvm.load %arg0 : !llvm.ptr -> i16
// CHECK:       arith.bitcast %[[LOADED]] : i16 to f16
// CHECK:       arith.extf
// CHECK:       llvm.store %[[LOADED]], %arg1 : i16
func.func @halves_are_floats_only_where_they_are_computed_on(%p: !llvm.ptr, %q: !llvm.ptr) {
  %x = llvm.load %p : !llvm.ptr -> f16
  %wide = arith.extf %x : f16 to f32
  llvm.store %wide, %p : f32, !llvm.ptr
  llvm.store %x, %q : f16, !llvm.ptr
  return
}
