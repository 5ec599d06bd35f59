// DEFINE: %{run} = mlir-opt --convert-scf-to-cf --convert-to-llvm \
// DEFINE:   | mlir-runner -e main --entry-point-result=i32 | FileCheck %s --match-full-lines
// RUN: mlir-opt %load-series %s --pass-pipeline='builtin.module(series-lower)' | %{run}
// RUN: mlir-opt %load-series %s --pass-pipeline='builtin.module(inline,series-lower)' | %{run}

// The distances between all ordered pairs of 0 to n - 1 add up to (n^3 - n) / 3.
func.func private @pairs(%n: i32) -> i32 {
  %all = series.sum %n : i32 (%i: i32) {
    %row = series.sum %n : i32 (%j: i32) {
      %d = series.distance %i, %j : i32
      series.yield %d : i32
    }
    series.yield %row : i32
  }
  return %all : i32
}

func.func private @thousands(%n: i32) -> i32 {
  %thousand = arith.constant 1000 : i32
  %s = series.sum %n : i32 (%i: i32) {
    series.yield %thousand : i32
  }
  return %s : i32
}

// 330 + 10000, and nothing for a negative count.
// CHECK: 10330
func.func @main() -> i32 {
  %ten = arith.constant 10 : i32
  %negative = arith.constant -4 : i32
  %a = call @pairs(%ten) : (i32) -> i32
  %b = call @thousands(%ten) : (i32) -> i32
  %c = call @thousands(%negative) : (i32) -> i32
  %ab = arith.addi %a, %b : i32
  %abc = arith.addi %ab, %c : i32
  return %abc : i32
}
