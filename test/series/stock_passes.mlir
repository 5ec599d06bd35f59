// RUN: mlir-opt %load-series %s --cse | FileCheck %s --check-prefix=CSE
// RUN: mlir-opt %load-series %s --loop-invariant-code-motion | FileCheck %s --check-prefix=HOIST
// RUN: mlir-opt %load-series %s --inline | FileCheck %s --check-prefix=INLINE
// RUN: mlir-opt %load-series %s --convert-elementwise-to-linalg | FileCheck %s --check-prefix=MAP

// CSE-LABEL: @twice
// CSE: %[[S:.*]] = series.sum
// CSE: %[[D:.*]] = series.distance
// CSE-NEXT: return %[[S]], %[[S]], %[[D]], %[[D]]
func.func @twice(%n: i32, %x: i32) -> (i32, i32, i32, i32) {
  %a = series.sum %n : i32 (%i: i32) {
    series.yield %i : i32
  }
  %b = series.sum %n : i32 (%i: i32) {
    series.yield %i : i32
  }
  %c = series.distance %n, %x : i32
  %d = series.distance %x, %n : i32
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// The second sum may divide by zero, so it must not run if the loop does not.
// HOIST-LABEL: @in_a_loop
// HOIST-NEXT: series.sum
// HOIST: scf.for
// HOIST-NEXT: series.sum
// HOIST-NEXT: arith.divui
func.func @in_a_loop(%n: i32, %last: memref<i32>) {
  scf.for %k = %n to %n step %n : i32 {
    %a = series.sum %n : i32 (%i: i32) {
      series.yield %i : i32
    }
    %b = series.sum %n : i32 (%i: i32) {
      %q = arith.divui %i, %n : i32
      series.yield %q : i32
    }
    %both = arith.addi %a, %b : i32
    memref.store %both, %last[] : memref<i32>
  }
  return
}

func.func private @triangle(%n: i32) -> i32 {
  %s = series.sum %n : i32 (%i: i32) {
    series.yield %i : i32
  }
  return %s : i32
}

// INLINE-LABEL: @tetrahedron
// INLINE-NEXT: series.sum
// INLINE-NEXT: series.sum
func.func @tetrahedron(%n: i32) -> i32 {
  %s = series.sum %n : i32 (%i: i32) {
    %t = func.call @triangle(%i) : (i32) -> i32
    series.yield %t : i32
  }
  return %s : i32
}

// MAP-LABEL: @matrices
// MAP: linalg.generic
// MAP: series.distance %{{.*}}, %{{.*}} : i32
func.func @matrices(%a: tensor<2x3xi32>, %b: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %d = series.distance %a, %b : tensor<2x3xi32>
  return %d : tensor<2x3xi32>
}
