// With one iteration, MLIR visits an op again only if it hears that the op was added or changed.
// RUN: mlir-opt %load-series %s --canonicalize=max-iterations=1 | FileCheck %s

// CHECK-LABEL: @fold
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-NEXT: return %[[ZERO]]
func.func @fold(%x: i32) -> i32 {
  %d = series.distance %x, %x : i32
  return %d : i32
}

// CHECK-LABEL: @commutative
// CHECK: series.distance %arg0, %c3_i32
func.func @commutative(%x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %d = series.distance %three, %x : i32
  return %d : i32
}

// CHECK-LABEL: @pattern
// CHECK: %[[COUNT:.*]] = arith.maxsi %arg0, %c0_i32
// CHECK-NEXT: %[[PRODUCT:.*]] = arith.muli %[[COUNT]], %arg1
// CHECK-NEXT: return %[[PRODUCT]]
func.func @pattern(%n: i32, %x: i32) -> i32 {
  %s = series.sum %n : i32 (%i: i32) {
    series.yield %x : i32
  }
  return %s : i32
}

// CHECK-LABEL: @new_ops_fold
// CHECK-NEXT: %[[ALL:.*]] = arith.constant 9 : i32
// CHECK-NEXT: return %[[ALL]]
func.func @new_ops_fold() -> i32 {
  %three = arith.constant 3 : i32
  %all = series.sum %three : i32 (%i: i32) {
    series.yield %three : i32
  }
  return %all : i32
}

// CHECK-LABEL: @unused_sums
// CHECK-NEXT: series.sum
// CHECK-NEXT: memref.store
// CHECK-NOT: series.sum
func.func @unused_sums(%n: i32, %last: memref<i32>) {
  %writes = series.sum %n : i32 (%i: i32) {
    memref.store %i, %last[] : memref<i32>
    series.yield %i : i32
  }
  %pure = series.sum %n : i32 (%i: i32) {
    series.yield %i : i32
  }
  return
}
