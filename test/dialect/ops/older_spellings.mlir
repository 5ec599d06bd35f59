// RUN: oven-opt %s | FileCheck %s

// CHECK-LABEL: func @width_is_read_but_not_printed
// CHECK-NEXT:  %0 = oven.vload %arg0, %arg1 : (!llvm.ptr, i32) -> vector<4xf32>
// CHECK-NEXT:  oven.vstore %0, %arg0, %arg1 : (vector<4xf32>, !llvm.ptr, i32)
func.func @width_is_read_but_not_printed(%p: !llvm.ptr, %i: i32) {
  %v = oven.vload %p, %i, 4 : (!llvm.ptr, i32) -> vector<4xf32>
  oven.vstore %v, %p, %i, 4 : (vector<4xf32>, !llvm.ptr, i32)
  return
}

// CHECK-LABEL: func @repeated_type_is_read_but_not_printed
// CHECK-NEXT:  oven.sigmoid %arg0 : f32{{$}}
func.func @repeated_type_is_read_but_not_printed(%x: f32) {
  %y = oven.sigmoid %x : f32 -> f32
  return
}
