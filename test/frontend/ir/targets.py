# RUN: oven %s --target sm_90 --emit mlir -o - | FileCheck %s -DNAME=nvvm.read.ptx.sreg.clock
# RUN: oven %s --target gfx942 --emit mlir -o - | FileCheck %s -DNAME=amdgcn.wavefrontsize
# RUN: oven %s --target cpu --emit mlir -o - | FileCheck %s -DNAME=bitreverse

import oven.language as ol


# CHECK-LABEL: func @only_the_targets_branch_is_compiled
# CHECK-NOT: llvm.call_intrinsic
# CHECK: llvm.call_intrinsic "llvm.[[NAME]]"
# CHECK-NOT: llvm.call_intrinsic
def only_the_targets_branch_is_compiled(p: ol.ptr[int]):
    if ol.target() == "cuda":
        p[0] = ol.intrinsic("llvm.nvvm.read.ptx.sreg.clock", int)
    elif ol.target() == "hip":
        p[0] = ol.intrinsic("llvm.amdgcn.wavefrontsize", int)
    elif ol.target() == "cpu":
        p[0] = ol.intrinsic("llvm.bitreverse", int, p[0])
