// RUN: oven-opt %s --lower-oven | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: oven-opt %s --lower-oven=chip=gfx942 | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: oven-opt %s --lower-oven=chip=sm_90 | FileCheck %s --check-prefixes=CHECK,NVIDIA

// CHECK-LABEL: func @kernel_without_exit_stays_structured
// CHECK-NEXT:  scf.if
// CHECK-NEXT:    gpu.barrier
// CHECK-NEXT:  }
// CHECK-NEXT:  gpu.return
func.func @kernel_without_exit_stays_structured(%all: i1) {
  scf.if %all {
    oven.barrier
  }
  return
}

// CHECK-LABEL: func @exit_without_a_barrier_is_a_return
// CHECK-NEXT:  cf.cond_br %arg0, ^[[DONE:bb[0-9]+]],
// CHECK-NEXT:  ^[[DONE]]:
// CHECK-NEXT:  gpu.return
func.func @exit_without_a_barrier_is_a_return(%done: i1) {
  scf.if %done {
    oven.exit
  }
  return
}

// CHECK-LABEL: func @exit_leaves_every_loop
// CHECK-NOT:   scf.
// CHECK:       cf.cond_br %arg0, ^[[DONE:bb[0-9]+]],
// CHECK-NEXT:  ^[[DONE]]:
// CHECK-NEXT:  gpu.return
func.func @exit_leaves_every_loop(%done: i1, %n: index, %step: index) {
  scf.for %i = %step to %n step %step {
    affine.for %j = 0 to 4 {
      scf.if %done {
        oven.exit
      }
    }
  }
  return
}

// CHECK-LABEL: func @exit_of_a_whole_block_keeps_the_plain_barrier
// CHECK:       gpu.barrier
func.func @exit_of_a_whole_block_keeps_the_plain_barrier(%done: i1) {
  scf.if %done {
    oven.exit
  }
  oven.barrier
  return
}

// CHECK-LABEL: func @exit_before_a_barrier_may_split_a_warp
// NVIDIA:      llvm.inline_asm has_side_effects "exit;", "~{memory}"
// CHECK:       gpu.return
// NVIDIA:      llvm.nvvm.barrier.cta.sync.all
// PLAIN:       gpu.barrier
func.func @exit_before_a_barrier_may_split_a_warp(%n: i32) {
  %t = oven.thread_id x : i32
  %done = arith.cmpi sge, %t, %n : i32
  scf.if %done {
    oven.exit
  }
  oven.barrier
  return
}

// CHECK-LABEL: func private @barrier_in_a_helper_is_reached_short_handed
// NVIDIA:      llvm.nvvm.barrier.cta.sync.all
// PLAIN-NEXT:  gpu.barrier
func.func private @barrier_in_a_helper_is_reached_short_handed() {
  oven.barrier
  return
}

// CHECK-LABEL: func @early_return_counts_as_an_exit
// NVIDIA:      "exit;"
// CHECK:       gpu.return
// CHECK:       call @barrier_in_a_helper_is_reached_short_handed
func.func @early_return_counts_as_an_exit(%n: i32) {
  %t = oven.thread_id x : i32
  %done = arith.cmpi sge, %t, %n : i32
  cf.cond_br %done, ^leave, ^stay
^leave:
  return
^stay:
  call @barrier_in_a_helper_is_reached_short_handed() : () -> ()
  return
}
