// RUN: oven-opt %s --oven-outline-kernels --oven-inline-where-needed=chip=sm_90 \
// RUN:   --split-input-file | FileCheck %s

// CHECK-LABEL: module @ordinary_helper_stays_a_call
// CHECK:       call @helper
module @ordinary_helper_stays_a_call {
  func.func private @helper() {
    oven.barrier
    return
  }
  func.func @kernel() {
    call @helper() : () -> ()
    oven.exit
    return
  }
}

// -----

// CHECK-LABEL: module @helper_that_exits_is_inlined_even_in_a_loop
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:  gpu.func @kernel
// CHECK-NOT:   call
// CHECK:       oven.exit
module @helper_that_exits_is_inlined_even_in_a_loop {
  func.func private @helper(%done: i1) {
    cf.cond_br %done, ^leave, ^stay
  ^leave:
    oven.exit
    return
  ^stay:
    return
  }
  func.func @kernel(%done: i1, %n: index, %step: index) {
    scf.for %i = %step to %n step %step {
      func.call @helper(%done) : (i1) -> ()
    }
    return
  }
}

// -----

// CHECK-LABEL: module @helper_with_a_moved_array_is_inlined
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:  gpu.func @kernel
// CHECK-NOT:   call
// CHECK:       oven.smem "large"
module @helper_with_a_moved_array_is_inlined {
  func.func private @helper() {
    %a = oven.smem "large" : !oven.array<49153xi8, shared>
    return
  }
  func.func @kernel() {
    call @helper() : () -> ()
    return
  }
}

// -----

// CHECK-LABEL: module @only_helpers_that_reach_an_exit_are_inlined
// CHECK-NEXT:  gpu.module
// CHECK-NEXT:  func.func private @ordinary
// CHECK-NOT:   func.func
// CHECK:       gpu.func @kernel
// CHECK-DAG:   call @ordinary
// CHECK-DAG:   oven.exit
module @only_helpers_that_reach_an_exit_are_inlined {
  func.func private @ordinary() {
    return
  }
  func.func private @inner() {
    call @ordinary() : () -> ()
    oven.exit
    return
  }
  func.func private @outer() {
    call @inner() : () -> ()
    return
  }
  func.func @kernel() {
    call @outer() : () -> ()
    return
  }
}
