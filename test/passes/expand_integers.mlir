// RUN: oven-opt %s --oven-outline-kernels --oven-expand-math \
// RUN:   | FileCheck %s --implicit-check-not='= oven.'

// CHECK-LABEL: func @integer_magnitude_is_a_maximum
// CHECK:       %[[NEGATED:.+]] = arith.subi %{{.+}}, %arg0
// CHECK-NEXT:  arith.maxsi %arg0, %[[NEGATED]]
func.func @integer_magnitude_is_a_maximum(%i: i32) {
  %0 = math.absi %i : i32
  return
}

// CHECK-LABEL: func @signed_division_avoids_0_and_minus_1
// CHECK:       %[[SPECIAL:.+]] = arith.ori
// CHECK-NEXT:  %[[SAFE:.+]] = arith.select %[[SPECIAL]], %c1_i32, %arg1
// CHECK-NEXT:  arith.divsi %arg0, %[[SAFE]]
// CHECK-NEXT:  arith.remsi %arg0, %[[SAFE]]
func.func @signed_division_avoids_0_and_minus_1(%i: i32, %j: i32) {
  %0 = oven.floor_divide %i, %j : i32
  return
}

// CHECK-LABEL: func @unsigned_division_avoids_0
// CHECK:       %[[ZERO:.+]] = arith.cmpi eq, %arg1
// CHECK-NEXT:  %[[SAFE:.+]] = arith.select %[[ZERO]]
// CHECK:       arith.remui %arg0, %[[SAFE]] : vector<2xi16>
func.func @unsigned_division_avoids_0(%u: vector<2xi16>, %v: vector<2xi16>) {
  %0 = oven.modulo %u, %v {unsigned} : vector<2xi16>
  return
}

// CHECK-LABEL: func @power_of_two_divides_by_a_shift_and_a_mask
// CHECK-NOT:   arith.divsi
// CHECK:       arith.shrsi %arg0, %c3_i32
// CHECK-NEXT:  arith.andi %arg0, %c7_i32
func.func @power_of_two_divides_by_a_shift_and_a_mask(%i: i32) {
  %eight = arith.constant 8 : i32
  %0 = oven.floor_divide %i, %eight : i32
  return
}

// CHECK-LABEL: func @signed_power_tests_for_a_negative_exponent
// CHECK:       scf.while
// CHECK:       arith.cmpi slt, %arg1
func.func @signed_power_tests_for_a_negative_exponent(%i: i32, %j: i32) {
  %0 = oven.power %i, %j : i32
  return
}

// CHECK-LABEL: func @unsigned_power_is_only_a_loop
// CHECK:       scf.while
// CHECK-NOT:   arith.cmpi slt
func.func @unsigned_power_is_only_a_loop(%i: i32, %j: i32) {
  %0 = oven.power %i, %j {unsigned} : i32
  return
}
