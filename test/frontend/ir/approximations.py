# RUN: oven %s --target sm_90 --emit ptx -o - | FileCheck %s --check-prefixes=CHECK,EXACT
# RUN: oven %s --target sm_90 --emit ptx --fast-math -o - | FileCheck %s --check-prefixes=CHECK,FAST
# RUN: oven %s --target gfx942 --emit amdgcn -o - | FileCheck %s --check-prefix=AMD

import oven.language as ol


# CHECK-LABEL: .entry fast_is_for_one_call(
# CHECK: ex2.approx
# CHECK: rcp.approx
# AMD-LABEL: fast_is_for_one_call:
# AMD-DAG: v_exp_f32
# AMD-DAG: v_rcp_f32
def fast_is_for_one_call(p: ol.ptr):
    p[0] = ol.fast.div(1, ol.fast.exp(p[0]))


# CHECK-LABEL: .entry fast_math_is_for_all(
# EXACT-NOT: .approx
# FAST: lg2.approx
# FAST: tanh.approx
def fast_math_is_for_all(p: ol.ptr):
    p[0] = ol.tanh(ol.log(p[0]))
