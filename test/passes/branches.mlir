// RUN: oven-opt %s --convert-scf-to-cf-backwards | FileCheck %s --implicit-check-not=scf.

// CHECK-LABEL: func @counted_loop_tests_on_entry_and_at_its_end
// CHECK:      %[[ENTERS:.+]] = arith.cmpi ult, %arg0, %arg1
// CHECK-NEXT: cf.cond_br %[[ENTERS]], ^[[BODY:.+]](%arg0, %arg2 : i32, i32), ^[[END:.+]](%arg2 : i32)
// CHECK:      %[[SUM:.+]] = arith.muli
// CHECK-NEXT: %[[NEXT:.+]] = arith.addi
// CHECK-NEXT: %[[AGAIN:.+]] = arith.cmpi ult, %[[NEXT]], %arg1
// CHECK-NEXT: cf.cond_br %[[AGAIN]], ^[[BODY]](%[[NEXT]], %[[SUM]] : i32, i32), ^[[END]](%[[SUM]] : i32)
func.func @counted_loop_tests_on_entry_and_at_its_end(%from: i32, %to: i32, %step: i32) -> i32 {
  %product = scf.for unsigned %i = %from to %to step %step iter_args(%so_far = %step) -> i32 : i32 {
    %next = arith.muli %so_far, %i : i32
    scf.yield %next : i32
  }
  return %product : i32
}

// CHECK-LABEL: func @other_ops_and_what_they_hold_go_the_stock_way
// CHECK: cf.switch
// CHECK: cf.cond_br
func.func @other_ops_and_what_they_hold_go_the_stock_way(%i: index, %flag: i1) {
  scf.index_switch %i
  case 1 {
    scf.if %flag {
      oven.barrier
    }
    scf.yield
  }
  default {
    scf.yield
  }
  return
}
