// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math \
// RUN:   --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @uses_share_one_expansion
// CHECK-NEXT:  %0 = call @__oven_exp_f32(%arg0)
// CHECK-NEXT:  call @__oven_exp_f32(%0)
// CHECK:       func.func private @__oven_exp_f32
// CHECK-NOT:   {{func.func private|math.exp}}
func.func @uses_share_one_expansion(%x: f32) -> f32 attributes {oven.device} {
  %y = math.exp %x : f32
  %z = math.exp %y : f32
  return %z : f32
}

// -----

// CHECK-LABEL: func @narrow_float_is_widened_and_rounded_once
// CHECK-NEXT:  %0 = arith.extf %arg0 : f16 to f32
// CHECK-NEXT:  %1 = call @__oven_sigmoid_f32(%0)
// CHECK-NEXT:  arith.truncf %1 : f32 to f16
func.func @narrow_float_is_widened_and_rounded_once(%x: f16) -> f16 attributes {oven.device} {
  %y = oven.sigmoid %x : f16
  return %y : f16
}

// CHECK-LABEL: func @vector_goes_lane_by_lane
// CHECK:       %[[FIRST:.+]] = call @__oven_sin_f32
// CHECK:       %[[SECOND:.+]] = call @__oven_sin_f32
// CHECK:       %[[FIRST]]
// CHECK:       %[[SECOND]]
func.func @vector_goes_lane_by_lane(%x: vector<2xf32>) -> vector<2xf32> attributes {oven.device} {
  %y = math.sin %x : vector<2xf32>
  return %y : vector<2xf32>
}

// CHECK-LABEL: func @remainder_is_expanded_in_f64_too
// CHECK-NEXT:  call @__oven_fmod_f64(%arg0, %arg1)
func.func @remainder_is_expanded_in_f64_too(%x: f64, %y: f64) -> f64 attributes {oven.device} {
  %z = arith.remf %x, %y : f64
  return %z : f64
}

// CHECK-LABEL: func @floored_division_of_floats_is_expanded
// CHECK-NEXT:  call @__oven_floor_divide_f32(%arg0, %arg0)
// CHECK-NEXT:  call @__oven_modulo_f64(%arg1, %arg1)
func.func @floored_division_of_floats_is_expanded(%x: f32, %y: f64) attributes {oven.device} {
  %0 = oven.floor_divide %x, %x : f32
  %1 = oven.modulo %y, %y : f64
  return
}

// CHECK-LABEL: func @narrow_square_root_is_taken_in_f32
// CHECK-NEXT:  math.sqrt %arg0 : f32
// CHECK-NEXT:  %[[WIDE:.+]] = arith.extf %arg1
// CHECK-NEXT:  math.sqrt %[[WIDE]] : f32
func.func @narrow_square_root_is_taken_in_f32(%x: f32, %y: f16) attributes {oven.device} {
  %0 = math.sqrt %x : f32
  %1 = math.sqrt %y : f16
  return
}

// CHECK-LABEL: func @classes_are_comparisons
// CHECK:       arith.cmpf uno
// CHECK:       arith.cmpf oeq
// CHECK:       arith.cmpf olt
func.func @classes_are_comparisons(%x: f32) attributes {oven.device} {
  %0 = math.isnan %x : f32
  %1 = math.isinf %x : f32
  %2 = math.isfinite %x : f32
  return
}

// -----

// CHECK-LABEL: func @host_keeps_its_math_library
// CHECK-NEXT:  math.exp
// CHECK-NEXT:  call @__oven_sigmoid_f32
func.func @host_keeps_its_math_library(%x: f32) -> f32 {
  %y = math.exp %x : f32
  %z = oven.sigmoid %y : f32
  return %z : f32
}

// -----

// CHECK-LABEL: func @__oven_exp_f32(
// CHECK-NEXT:  call @__oven_exp_f32_{{[0-9]+}}(
func.func @__oven_exp_f32(%name_is_taken: f32) attributes {oven.device} {
  %y = math.exp %name_is_taken : f32
  return
}

// -----

// CHECK-LABEL: func @f64_has_its_own_expansion
// CHECK-NEXT:  call @__oven_sigmoid_f64(%arg0)
func.func @f64_has_its_own_expansion(%x: f64) {
  %y = oven.sigmoid %x : f64
  return
}
