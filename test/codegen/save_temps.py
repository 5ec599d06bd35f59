# RUN: rm -rf %t && oven %s --target sm_90 --save-temps -o %t/amd.ptx
# RUN: oven %s --target gfx942 --save-temps -o %t/amd.hsaco
# RUN: ls %t/amd.temps | FileCheck %s --check-prefixes=CHECK,AMD --implicit-check-not=kernel
# RUN: cmp %t/amd.hsaco %t/amd.temps/kernel.hsaco

# A failure leaves the stages before it.
# RUN: not env PATH= "$(command -v oven)" %s --target sm_90 --save-temps -o %t/failed.cubin
# RUN: ls %t/failed.temps | FileCheck %s --check-prefixes=CHECK,PTX --implicit-check-not=kernel

# CHECK: kernel.gpu.mlir
# AMD:   kernel.hsaco
# CHECK: kernel.ll
# CHECK: kernel.mlir
# PTX:   kernel.ptx
# AMD:   kernel.s

import oven.language as ol


def clear(x: ol.ptr):
    x[0] = 0
