// RUN: oven-opt %s --oven-settle-bounds | FileCheck %s

gpu.module @kernels {
  // CHECK-LABEL: func @a_guard_settles_only_what_it_covers
  // CHECK:       scf.if
  // CHECK-NOT:   cf.assert
  // CHECK:       }
  // CHECK-NEXT:  %[[INSIDE:.*]] = arith.cmpi ult
  // CHECK-NEXT:  cf.assert %[[INSIDE]], "after"
  // CHECK-NEXT:  gpu.return
  gpu.func @a_guard_settles_only_what_it_covers(%n: i32) kernel {
    %i = oven.thread_id x : i32
    %is_below = arith.cmpi slt, %i, %n : i32
    scf.if %is_below {
      oven.check_bounds %i, %n {message = "inside"} : (i32, i32)
    }
    oven.check_bounds %i, %n {message = "after"} : (i32, i32)
    oven.check_bounds %i, %n {message = "again"} : (i32, i32)
    gpu.return
  }

  // CHECK-LABEL: func @a_sum_that_may_wrap_says_nothing_of_its_term
  // CHECK:       cf.assert
  gpu.func @a_sum_that_may_wrap_says_nothing_of_its_term(%i: i32, %n: i32) kernel {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %next = arith.addi %i, %one : i32
    %is_positive = arith.cmpi sge, %i, %zero : i32
    %is_below = arith.cmpi slt, %next, %n : i32
    %both = arith.andi %is_positive, %is_below : i1
    oven.assume %both : (i1)
    oven.check_bounds %i, %n {message = "wrapped"} : (i32, i32)
    gpu.return
  }

  // CHECK-LABEL: func @a_test_becomes_a_constant
  // CHECK:       %[[TRUE:.*]] = arith.constant true
  // CHECK-NEXT:  oven.store %[[TRUE]]
  gpu.func @a_test_becomes_a_constant(%p: !llvm.ptr) kernel {
    %i = oven.thread_id x : i32
    %n = oven.block_size x : i32
    %is_inside = oven.in_bounds %i, %n : (i32, i32) -> i1
    oven.store %is_inside, %p, %i : (i1, !llvm.ptr, i32)
    gpu.return
  }
}
