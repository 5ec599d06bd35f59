// RUN: oven-opt %s --lower-oven=chip=gfx1100 --split-input-file --verify-diagnostics

// expected-error @below {{the known block size differs from 'oven.block'}}
func.func @two_shapes() attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>,
                                    gpu.known_block_size = array<i32: 64, 1, 1>} {
  return
}

// -----

func.func @wide_shuffle(%x: i32) {
  %width = arith.constant 64 : i32
  // expected-error @below {{spans 64 lanes, but a subgroup has 32}}
  %0, %1 = gpu.shuffle xor %x, %x, %width : i32
  return
}

// -----

func.func @wide_cluster(%x: i32) {
  // expected-error @below {{spans 64 lanes, but a subgroup has 32}}
  %0 = gpu.subgroup_reduce add %x cluster(size = 16, stride = 4) : (i32) -> i32
  return
}

// -----

func.func @wide_reduction(%x: i128) {
  // expected-error @below {{cannot reduce the type i128}}
  %0 = gpu.all_reduce add %x {} : (i128) -> i128
  return
}

// -----

func.func @barrier_in_an_operator(%x: i32) {
  %0 = gpu.all_reduce %x {
  ^bb0(%a: i32, %b: i32):
    // expected-error @below {{cannot be part of a reduction's operator}}
    gpu.barrier
    gpu.yield %a : i32
  } : (i32) -> i32
  return
}

// -----

func.func @no_combiner(%x: i32) {
  // expected-error @below {{needs a function of the type (i32, i32) -> i32}}
  %0 = oven.reduce_by warp @missing %x : i32
  return
}

// -----

func.func @broadcast_of_a_memref(%x: memref<4xf32>) {
  // expected-error @below {{cannot move the type memref<4xf32> between lanes}}
  %0 = gpu.subgroup_broadcast %x, first_active_lane : memref<4xf32>
  return
}

// -----

func.func @too_few_values(%x: i32) {
  // expected-error @below {{has 2 conversions for 1 values}}
  gpu.printf "%d %d", %x : i32
  return
}

// -----

func.func @value_of_another_kind(%x: i32) {
  // expected-error @below {{needs a float as value 0, not i32}}
  gpu.printf "%f", %x : i32
  return
}

// -----

func.func @small_warp(%lane: index, %x: f32) {
  // expected-error @below {{can pass values only in a warp of 32}}
  %0 = gpu.warp_execute_on_lane_0(%lane)[16] -> (f32) {
    gpu.yield %x : f32
  }
  return
}

// -----

func.func @large_matrix(%x: f32) {
  // expected-error @below {{a matrix must give each lane 1 to 128 elements, not 256}}
  %0 = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<64x128xf32, "COp">
  return
}

// -----

!matrix = !gpu.mma_matrix<8x8xf32, "COp">
func.func @integer_op_on_floats(%x: f32) {
  %0 = gpu.subgroup_mma_constant_matrix %x : !matrix
  // expected-error @below {{needs two matrices of integers like its result}}
  %1 = gpu.subgroup_mma_elementwise addi %0, %0 : (!matrix, !matrix) -> !matrix
  return
}

// -----

!matrix = !gpu.mma_matrix<4x8xf32, "COp">
func.func @element_of_a_padded_matrix(%x: f32, %at: index) {
  %0 = gpu.subgroup_mma_constant_matrix %x : !matrix
  // expected-error @below {{needs a matrix that the lanes share evenly}}
  %1 = gpu.subgroup_mma_extract_thread_local %0[%at] : !matrix -> f32
  return
}

// -----

!left = !gpu.mma_matrix<8x8xf32, "AOp">
!right = !gpu.mma_matrix<8x8xf32, "BOp">
!sum = !gpu.mma_matrix<8x8xi32, "COp">
func.func @mixed_product(%x: f32, %i: i32) {
  %a = gpu.subgroup_mma_constant_matrix %x : !left
  %b = gpu.subgroup_mma_constant_matrix %x : !right
  %c = gpu.subgroup_mma_constant_matrix %i : !sum
  // expected-error @below {{cannot mix integers and floats}}
  %d = gpu.subgroup_mma_compute %a, %b, %c : !left, !right -> !sum
  return
}
