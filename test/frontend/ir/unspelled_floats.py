# RUN: %{mlir} | FileCheck %s --implicit-check-not=f64

import oven.language as ol


# CHECK-LABEL: func @only_what_flows_into_the_meeting(
# CHECK-SAME: f64
# CHECK: arith.constant 1.0{{.*}} : f64
# CHECK: arith.sitofp {{.*}} to f64
# CHECK-NEXT: %[[STEP:.*]] = arith.divf {{.*}} : f64
# CHECK-NEXT: oven.store %[[STEP]]{{.*}}f64
# CHECK: scf.for {{.*}} -> (f32)
# CHECK: arith.truncf %[[STEP]] : f64 to f32
# CHECK: math.sin {{.*}} : f32
def only_what_flows_into_the_meeting(p: ol.ptr[ol.f64], q: ol.ptr, n: int):
    step, total = 1 / n, 0.0
    p[0] = step
    for k in range(n):
        total += ol.sin(k * step)
    q[0] = total
