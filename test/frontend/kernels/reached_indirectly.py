# RUN: %{mlir} | FileCheck %s --implicit-check-not=oven.kernel

import oven.language as ol


def aliased(p):
    p[0] = 1


def default(p):
    p[1] = 1


STEPS = (aliased,)
first = STEPS[0]


def run(p, step=default):
    step(p)


# CHECK: func.func @only_kernel({{.*}} attributes {oven.kernel}
def only_kernel(p: ol.ptr):
    first(p)
    run(p)
