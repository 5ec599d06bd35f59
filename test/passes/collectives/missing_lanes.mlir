// RUN: oven-opt %s --oven-outline-kernels --oven-expand-collectives \
// RUN:   | FileCheck %s --implicit-check-not=oven.ballot

// CHECK-LABEL: func @partial_warp_counts_its_lanes
// CHECK: scf.if
// CHECK-COUNT-5: oven.shuffle xor
// CHECK: else
// CHECK: scf.while
// CHECK: oven.shuffle lane
func.func @partial_warp_counts_its_lanes(%x: f32, %n: i32)
    attributes {oven.kernel, oven.block = array<i32: 48, 1, 1>} {
  %y = oven.reduce warp sum %x : f32
  return
}

// CHECK-LABEL: func @any_block_may_end_in_a_partial_warp
// CHECK: scf.if
// CHECK-COUNT-5: oven.shuffle xor
// CHECK: else
// CHECK: scf.while
// CHECK: oven.shuffle lane
func.func @any_block_may_end_in_a_partial_warp(%x: f32, %n: i32)
    attributes {oven.kernel} {
  %y = oven.reduce warp sum %x : f32
  return
}

// CHECK-LABEL: func @warp_with_gaps_votes
// CHECK: oven.ballot
// CHECK: scf.if
// CHECK-COUNT-5: oven.shuffle xor
// CHECK: else
// CHECK: scf.while
// CHECK: oven.shuffle lane
func.func @warp_with_gaps_votes(%x: f32, %n: i32)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %id = oven.thread_id x : i32
  %done = arith.cmpi sge, %id, %n : i32
  scf.if %done {
    oven.exit
  }
  %y = oven.reduce warp sum %x : f32
  return
}

// CHECK-LABEL: func @one_vote_serves_until_a_lane_may_exit
// CHECK: oven.ballot
// CHECK-COUNT-2: oven.shuffle lane
// CHECK: oven.exit
// CHECK: oven.ballot
func.func @one_vote_serves_until_a_lane_may_exit(%x: f32, %n: i32) attributes {oven.kernel} {
  %id = oven.thread_id x : i32
  %done = arith.cmpi sge, %id, %n : i32
  scf.if %done {
    oven.exit
  }
  %y = oven.shuffle xor %x, %n : (f32, i32) -> f32
  %z = oven.shuffle xor %y, %n : (f32, i32) -> f32
  %negative = arith.cmpf olt, %z, %x : f32
  scf.if %negative {
    oven.exit
  }
  %w = oven.shuffle xor %z, %n : (f32, i32) -> f32
  return
}
