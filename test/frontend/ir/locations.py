# RUN: oven %s -o - | FileCheck %s

import oven.language as ol


# CHECK: func @each_op_has_its_expressions_place{{.*}}locations.py":[[@LINE+1]]:5)
def each_op_has_its_expressions_place(p: ol.ptr, i: int):
    # CHECK: oven.load {{.*}}locations.py":[[@LINE+2]]:16)
    # CHECK: oven.store {{.*}}locations.py":[[@LINE+1]]:5)
    p[0] = 1 / p[i]
