// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @lanes_go_with_a_word(%i: i32, %x: f32) {
  // expected-error @below {{takes a number of lanes only with an i32}}
  %0 = oven.shuffle xor %x, %i, %i : (f32, i32, i32) -> f32
  return
}

// -----

func.func @shuffle_keeps_its_type(%i: i32, %x: f32) {
  // expected-error @below {{must give its operand's type f32, not i32}}
  %0 = oven.shuffle up %x, %i : (f32, i32) -> i32
  return
}

// -----

func.func @route_is_known(%i: i32, %x: f32) {
  // expected-error @below {{lane, xor, up or down}}
  %0 = oven.shuffle left %x, %i : (f32, i32) -> f32
  return
}

// -----

func.func @vote_is_a_bool(%i: i32) {
  // expected-error @below {{an i1}}
  %0 = oven.ballot %i : (i32) -> i32
  return
}

// -----

func.func @floats_are_not_unsigned(%x: f32) {
  // expected-error @below {{cannot be unsigned on floats}}
  %0 = oven.reduce warp max %x {unsigned} : f32
  return
}

// -----

func.func @reduction_is_known(%x: f32) {
  // expected-error @below {{sum, min or max}}
  %0 = oven.reduce warp product %x : f32
  return
}

// -----

func.func @scope_is_known(%x: f32) {
  // expected-error @below {{warp or block}}
  %0 = oven.scan grid %x : f32
  return
}

// -----

func.func @scan_keeps_its_type(%x: f32) {
  // expected-error @below {{must give its operand's type f32, not f64}}
  %0 = "oven.scan"(%x) {scope = "warp"} : (f32) -> f64
  return
}

// -----

func.func @partial_shuffle_counts_its_lanes(%i: i32) {
  // expected-error @below {{can be partial only with a number of lanes}}
  %0 = oven.shuffle xor %i, %i {partial} : (i32, i32) -> i32
  return
}

// -----

func.func @clusters_divide_a_warp(%x: f32) {
  // expected-error @below {{has clusters that do not divide a warp}}
  %0 = oven.reduce_by warp @f %x {cluster = 16 : i32, stride = 4 : i32} : f32
  return
}

// -----

func.func @stride_goes_with_a_cluster(%x: f32) {
  // expected-error @below {{takes a stride only with a cluster}}
  %0 = oven.reduce_by warp @f %x {stride = 4 : i32} : f32
  return
}

// -----

func.func @block_has_no_clusters(%x: f32) {
  // expected-error @below {{has clusters only in a warp}}
  %0 = oven.reduce_by block @f %x {cluster = 4 : i32} : f32
  return
}
