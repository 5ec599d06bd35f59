// RUN: oven-opt %s --oven-outline-kernels --oven-expand-tiles=chip=sm_90 \
// RUN:   --split-input-file --verify-diagnostics

func.func @block_is_fixed() attributes {oven.kernel} {
  // expected-error @below {{a tile needs a kernel that fixes its block}}
  %0 = oven.coordinates row : tensor<8x8xi32>
  return
}

// -----

func.func @threads_agree_on_operands() attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %lane = oven.lane_id : i32
  // expected-error @below {{needs the same operands in every thread}}
  %0 = oven.broadcast %lane : (i32) -> tensor<8x8xi32>
  return
}

// -----

func.func @all_threads_take_part(%p: !llvm.ptr, %i: i32)
    attributes {oven.kernel, oven.block = array<i32: 64, 1, 1>} {
  %warp = oven.warp_id : i32
  %is_chosen = arith.cmpi eq, %warp, %i : i32
  scf.if %is_chosen {
    // expected-error @below {{every thread of the block must reach this}}
    %0 = oven.load_tile %p, %i, %i, %i, %i : (!llvm.ptr, i32, i32, i32, i32) -> tensor<8x8xf32>
  }
  return
}

// -----

func.func @share_is_limited() attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  // expected-error @below {{each thread would hold 2048 elements of this tile}}
  %0 = oven.coordinates row : tensor<256x256xi32>
  return
}

// -----

!factor = !oven.array<8x8xf16, shared>
func.func @fallback_is_noted() attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %a = oven.smem "a" : !factor
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  // expected-remark @below {{need an inner size that is a multiple of 16, not 8}}
  %0 = oven.mma %zero, %a, %a : (tensor<8x8xf32>, !factor, !factor) -> tensor<8x8xf32>
  return
}

// -----

func.func @operands_differ_through_memory(%p: !llvm.ptr)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %lane = oven.lane_id : i32
  %own = oven.load %p, %lane : (!llvm.ptr, i32) -> f32
  // expected-error @below {{needs the same operands in every thread}}
  %0 = oven.broadcast %own : (f32) -> tensor<8x8xf32>
  return
}

// -----

func.func @threads_choose_alike(%x: f32, %i: i32)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %lane = oven.lane_id : i32
  %is_chosen = arith.cmpi eq, %lane, %i : i32
  scf.if %is_chosen {
    // expected-error @below {{a tile cannot be set here}}
    %0 = oven.broadcast %x : (f32) -> tensor<8x8xf32>
  }
  return
}

// -----

!huge = tensor<32768x32768xf32>

func.func @too_large_for_an_array(%x: f32)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %0 = oven.broadcast %x : (f32) -> !huge
  // expected-error @below {{must be smaller than 2 GiB}}
  %1 = oven.mma %0, %0, %0 : (!huge, !huge, !huge) -> !huge
  return
}
