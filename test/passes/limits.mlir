// RUN: oven-opt %s --oven-expand-limits --canonicalize | FileCheck %s

// CHECK-LABEL: func @load_is_whole_if_its_last_lane_is_inside
// CHECK-DAG:   %[[ONE:.+]] = arith.constant 1 : i64
// CHECK-DAG:   %[[ZERO:.+]] = arith.constant 0.0
// CHECK:       %[[LAST:.+]] = arith.addi %arg1, %[[ONE]]
// CHECK-NEXT:  %[[WHOLE:.+]] = arith.cmpi slt, %[[LAST]], %arg2
// CHECK-NEXT:  scf.if %[[WHOLE]]
// CHECK-NEXT:    oven.vload %arg0, %arg1 :
// CHECK:       else
// CHECK-NEXT:    %[[FIRST:.+]] = arith.cmpi slt, %arg1, %arg2
// CHECK-NEXT:    scf.if %[[FIRST]]
// CHECK-NEXT:      oven.load %arg0, %arg1
// CHECK:         else
// CHECK-NEXT:      scf.yield %[[ZERO]]
// CHECK-NOT:   oven.load
func.func @load_is_whole_if_its_last_lane_is_inside(%p: !llvm.ptr, %i: i64, %n: i64)
    -> vector<2xf32> {
  %v = oven.vload %p, %i limit %n : (!llvm.ptr, i64, i64) -> vector<2xf32>
  return %v : vector<2xf32>
}

// CHECK-LABEL: func @store_falls_back_to_all_lanes_but_the_last
// CHECK:       oven.vstore %arg0, %arg1, %arg2 :
// CHECK-NEXT:  else
// CHECK-COUNT-3: oven.store
// CHECK-NOT:   oven.store
func.func @store_falls_back_to_all_lanes_but_the_last(
    %v: vector<4xf32>, %p: !llvm.ptr, %i: i32, %n: i32) {
  oven.vstore %v, %p, %i limit %n : (vector<4xf32>, !llvm.ptr, i32, i32)
  return
}

// CHECK-LABEL: func @lane_offset_does_not_wrap
// CHECK-NOT:   oven.vstore
// CHECK:       return
func.func @lane_offset_does_not_wrap(%v: vector<4xf32>, %p: !llvm.ptr) {
  %i = arith.constant 2147483646 : i32
  %n = arith.constant 2147483647 : i32
  oven.vstore %v, %p, %i limit %n : (vector<4xf32>, !llvm.ptr, i32, i32)
  return
}

// CHECK-LABEL: func @access_without_a_limit_stays
// CHECK-NEXT:  oven.vstore
// CHECK-NEXT:  return
func.func @access_without_a_limit_stays(%v: vector<4xf32>, %p: !llvm.ptr, %i: i32) {
  oven.vstore %v, %p, %i : (vector<4xf32>, !llvm.ptr, i32)
  return
}
