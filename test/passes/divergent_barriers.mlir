// RUN: oven-opt %s --oven-verify-barriers --split-input-file --verify-diagnostics
// RUN: not oven-opt %s --lower-oven --split-input-file 2>&1 | FileCheck %s -DKIND=error
// RUN: not oven-opt %s --lower-oven-to-cpu --split-input-file 2>&1 | FileCheck %s -DKIND=error
// RUN: not oven-opt %s --oven-to-llvm --split-input-file 2>&1 | FileCheck %s -DKIND=error
// RUN: oven-opt %s --oven-warn-divergent-barriers --split-input-file -o /dev/null 2>&1 \
// RUN:   | FileCheck %s -DKIND=warning

// CHECK: [[KIND]]: thread 32 reaches this block barrier, but thread 48 does not
func.func @condition_on_the_thread(%p: !llvm.ptr)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %t = oven.thread_id x : i32
  %n = arith.constant 48 : i32
  %some = arith.cmpi slt, %t, %n : i32
  // expected-note @below {{the two go different ways here}}
  scf.if %some {
    // expected-error @below {{thread 32 reaches this block barrier, but thread 48 does not}}
    oven.barrier
  }
  // expected-note @below {{thread 48 goes on to write here}}
  oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  return
}

// -----

func.func @unequal_rounds() attributes {oven.kernel, oven.block = array<i32: 4, 2, 2>} {
  %z = oven.thread_id z : i32
  %one = arith.constant 1 : i32
  %end = arith.constant 1000000000 : i32
  // expected-note @below {{the two leave in different rounds here}}
  scf.for %i = %z to %end step %one : i32 {
    // expected-error @below {{thread (0, 0, 0) reaches this block operation, but thread (0, 0, 1)}}
    %total = oven.reduce block sum %i : i32
  }
  // expected-note @below {{thread (0, 0, 1) waits here instead}}
  oven.barrier
  return
}

// -----

func.func @lanes_in_different_rounds() attributes {oven.kernel, oven.block = array<i32: 2, 1, 1>} {
  %lane = oven.lane_id : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  scf.for %i = %zero to %two step %one : i32 {
    %turn = arith.cmpi eq, %lane, %i : i32
    // expected-note @below {{different ways}}
    scf.if %turn {
      // expected-error @below {{thread 0 reaches this warp barrier, but thread 1 does not}}
      // expected-note @below {{thread 1 comes here only in a later round}}
      oven.warp_barrier
    }
  }
  return
}

// -----

func.func @one_thread_would_be_right(%p: !llvm.ptr) attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  %odd = arith.trunci %t : i32 to i1
  scf.if %odd { oven.barrier }
  oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  return
}

func.func @some_launch_would_be_right(%p: !llvm.ptr, %flag: i1)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %t = oven.thread_id x : i32
  %odd = arith.trunci %t : i32 to i1
  %by_memory = oven.load %p, %t : (!llvm.ptr, i32) -> i1
  scf.if %flag {
    scf.if %odd { oven.barrier }
  }
  scf.if %by_memory { oven.barrier }
  oven.store %t, %p, %t : (i32, !llvm.ptr, i32)
  scf.if %odd { oven.barrier } else { oven.exit }
  oven.barrier
  return
}

func.func @an_endless_loop_is_given_up() attributes {oven.kernel, oven.block = array<i32: 1024, 1, 1>} {
  %t = oven.thread_id x : i32
  %always = arith.cmpi eq, %t, %t : i32
  scf.while : () -> () {
    scf.condition(%always)
  } do {
    oven.barrier
    scf.yield
  }
  return
}
