# RUN: oven %s --target sm_90 -o - | FileCheck %s

import oven.language as ol


# CHECK-LABEL: .entry flooring_a_position_is_one_shift(
# CHECK:      %tid.x
# CHECK-NEXT: shr.u32
# CHECK-NEXT: st.global
@ol.kernel
def flooring_a_position_is_one_shift(out: ol.ptr[int]):
    out[0] = ol.get_tid_x() // 32


# CHECK-LABEL: .entry a_position_needs_no_correction_for_its_sign(
# CHECK-NOT: {{selp|setp|div|rem|shr.s}}
# CHECK:     ret;
@ol.kernel
def a_position_needs_no_correction_for_its_sign(out: ol.ptr[int]):
    out[0], out[1] = ol.get_tid_x() // 24, ol.get_bid_x() % 7
    out[2] = ol.get_bid_x() << ol.lane_id()


# CHECK-LABEL: .entry a_divisor_that_is_positive_needs_no_guard(
# CHECK-NOT: {{selp|setp}}
# CHECK:     ret;
@ol.kernel
def a_divisor_that_is_positive_needs_no_guard(out: ol.ptr[int]):
    out[0], out[1] = divmod(ol.get_bid_x(), ol.get_bdim_x())


# CHECK-LABEL: .entry exp_clamps_in_two_instructions(
# CHECK:      max.NaN.f32
# CHECK-NEXT: min.NaN.f32
@ol.kernel
def exp_clamps_in_two_instructions(x: ol.ptr):
    x[0] = ol.exp(x[0])
