// RUN: mlir-opt %load-series %s | mlir-opt %load-series | FileCheck %s
// RUN: mlir-opt %load-series %s --mlir-print-op-generic | mlir-opt %load-series | FileCheck %s
// RUN: mlir-opt %load-series %s --emit-bytecode | mlir-opt %load-series | FileCheck %s

// CHECK:      func.func @pairs(%[[N:.*]]: i32)
// CHECK-NEXT:   %[[ALL:.*]] = series.sum %[[N]] {note} : i32 (%[[I:.*]]: i32) {
// CHECK-NEXT:     %[[ROW:.*]] = series.sum %[[I]] : i32 (%[[J:.*]]: i32) {
// CHECK-NEXT:       %[[D:.*]] = series.distance %[[I]], %[[J]] : i32
// CHECK-NEXT:       series.yield %[[D]] : i32
// CHECK-NEXT:     }
// CHECK-NEXT:     series.yield {note} %[[ROW]] : i32
// CHECK-NEXT:   }
// CHECK-NEXT:   return %[[ALL]]
func.func @pairs(%n: i32) -> i32 {
  %all = series.sum %n {note} : i32 (%i: i32) {
    %row = series.sum %i : i32 (%j: i32) {
      %d = series.distance %i, %j : i32
      series.yield %d : i32
    }
    series.yield {note} %row : i32
  }
  return %all : i32
}
