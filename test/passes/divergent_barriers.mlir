// RUN: oven-opt %s --oven-warn-divergent-barriers --split-input-file --verify-diagnostics

func.func @condition_on_the_thread(%n: i32) attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  %some = arith.cmpi slt, %t, %n : i32
  // expected-note @below {{threads may disagree on this condition}}
  scf.if %some {
    // expected-warning @below {{whether a thread reaches this barrier depends on its position}}
    oven.barrier
  }
  return
}

// -----

func.func private @sum(%x: i32) {
  %total = oven.reduce block sum %x : i32
  return
}

func.func @loop_from_the_thread(%n: i32) attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  // expected-note @below {{threads may make different numbers of rounds here}}
  scf.for %i = %t to %n step %n : i32 {
    // expected-warning @below {{this call, which waits for the block,}}
    func.call @sum(%i) : (i32) -> ()
  }
  return
}

// -----

func.func private @wait_if(%condition: i1) {
  // expected-note @below {{threads may disagree}}
  scf.if %condition {
    // expected-warning @below {{this barrier}}
    oven.barrier
  }
  return
}

func.func @condition_passed_to_a_helper() attributes {oven.kernel} {
  %lane = oven.lane_id : i32
  %odd = arith.trunci %lane : i32 to i1
  func.call @wait_if(%odd) : (i1) -> ()
  return
}

// -----

func.func private @odd(%x: i32) -> i1 {
  %odd = arith.trunci %x : i32 to i1
  return %odd : i1
}

func.func @these_draw_no_warning(%p: !llvm.ptr)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %t = oven.thread_id x : i32
  %b = oven.block_id x : i32
  %y = oven.thread_id y : i32
  %by_thread = func.call @odd(%t) : (i32) -> i1
  %by_block = func.call @odd(%b) : (i32) -> i1
  %by_only_row = arith.trunci %y : i32 to i1
  %by_memory = oven.load %p, %t : (!llvm.ptr, i32) -> i1
  %total = oven.reduce block sum %t : i32
  %by_vote = arith.trunci %total : i32 to i1
  scf.if %by_block { oven.barrier }
  scf.if %by_only_row { oven.barrier }
  scf.if %by_memory { oven.barrier }
  scf.if %by_vote { oven.barrier }
  scf.if %by_thread { oven.barrier } else { oven.exit }
  scf.if %by_thread { oven.exit }
  oven.barrier
  return
}

// -----

func.func @fixed_block_may_make_the_rounds_equal()
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %t = oven.thread_id x : i32
  %width = arith.constant 64 : i32
  %even = arith.constant 256 : i32
  %uneven = arith.constant 250 : i32
  scf.for %i = %t to %even step %width : i32 { oven.barrier }
  %all = arith.cmpi slt, %t, %width : i32
  scf.if %all { oven.barrier }
  // expected-note @below {{different numbers of rounds}}
  scf.for %i = %t to %uneven step %width : i32 {
    // expected-warning @below {{this barrier}}
    oven.barrier
  }
  return
}
