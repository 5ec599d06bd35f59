// RUN: oven-opt %s --oven-outline-kernels --oven-expand-collectives | FileCheck %s \
// RUN:   --implicit-check-not=oven.shuffle --implicit-check-not=oven.ballot \
// RUN:   --implicit-check-not=scf.if --implicit-check-not=scf.while --implicit-check-not=arith.select

// CHECK-LABEL: func @full_warp_gets_five_bare_shuffles
// CHECK-COUNT-5: oven.shuffle xor
func.func @full_warp_gets_five_bare_shuffles(%x: f32, %n: i32)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %y = oven.reduce warp sum %x : f32
  return
}

// CHECK-LABEL: func @exit_of_a_whole_block_costs_nothing
// CHECK: scf.if
// CHECK-NEXT: oven.exit
// CHECK-COUNT-5: oven.shuffle xor
func.func @exit_of_a_whole_block_costs_nothing(%x: f32, %n: i32)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %id = oven.block_id x : i32
  %done = arith.cmpi sge, %id, %n : i32
  scf.if %done {
    oven.exit
  }
  %y = oven.reduce warp sum %x : f32
  return
}

// CHECK-LABEL: func @block_of_one_warp_needs_no_memory
// CHECK-COUNT-5: oven.shuffle xor
// CHECK-NOT: oven.{{smem|barrier}}
func.func @block_of_one_warp_needs_no_memory(%x: f32, %n: i32)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %y = oven.reduce block sum %x : f32
  return
}
