# RUN: oven %s --target sm_90 --emit llvm -o - | FileCheck %s

import oven.language as ol


# CHECK-LABEL: @hint_sets_the_number_of_copies(
# CHECK-COUNT-3: store float
# CHECK-NOT: store float
# CHECK: ret void
def hint_sets_the_number_of_copies(p: ol.ptr, stride: int):
    for i in ol.range(300, unroll=3):
        p[i * stride] = i


# CHECK-LABEL: @hint_of_1_keeps_a_short_loop(
# CHECK: store float
# CHECK-NOT: store float
# CHECK: br i1 {{.*}} !llvm.loop
def hint_of_1_keeps_a_short_loop(p: ol.ptr, stride: int):
    for i in ol.range(4, unroll=1):
        p[i * stride] = i


# CHECK-LABEL: @hint_reaches_a_loop_that_breaks(
# CHECK: store float
# CHECK-NOT: store float
# CHECK: br i1 {{.*}} !llvm.loop
# CHECK: "llvm.loop.unroll.disable"
def hint_reaches_a_loop_that_breaks(p: ol.ptr, stride: int):
    for i in ol.range(4, unroll=1):
        if p[i] < 0:
            break
        p[i * stride] = i
