"""Shows that Oven shares a process with libraries that each carry an LLVM of their own.

    python neighbours.py oven torch triton numba

Each is imported in that order, and compiles at once. Then each compiles again, with all loaded.
scripts/try-install runs this.
"""

import os
import sys

import numpy as np


def oven(factor):
    import oven
    import oven.language as ol

    @ol.kernel
    def scale(x: ol.ptr, FACTOR: ol.constexpr):
        x[ol.get_tid_x()] *= FACTOR

    x = np.ones(4, dtype=np.float32)
    scale.with_options(cache=False)[1, 4](x, factor)
    assert (x == factor).all()
    assert b"scale.kd" in oven.compile(scale, "gfx942", defines={"FACTOR": 2}, cache=False).hsaco


def torch(factor):
    import torch

    scale = torch.jit.CompilationUnit(f"def scale(x):\n    return x * {factor} + x * x\n").scale
    for _ in range(3):  # It profiles before it fuses.
        assert (scale(torch.ones(64)) == factor + 1).all()
    # Older releases have an LLVM for TorchScript's fuser. Later ones have only Triton's.
    if torch._C._llvm_enabled():
        assert "TensorExprGroup" in str(torch.jit.last_executed_optimized_graph())
        print("PyTorch has used an LLVM of its own.")


def triton(factor):
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget

    @triton.jit
    def scale(x, FACTOR: tl.constexpr):
        tl.store(x, tl.load(x) * FACTOR)

    signature = {"x": "*fp32", "FACTOR": "constexpr"}
    source = triton.compiler.ASTSource(scale, signature, {"FACTOR": factor})
    os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    assert ".entry scale" in triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
    assert b"scale.kd" in triton.compile(source, GPUTarget("hip", "gfx942", 64)).asm["hsaco"]


def numba(factor):
    import numba

    assert numba.njit(lambda x: x * factor)(1.0) == factor


if __name__ == "__main__":
    for factor in (2, 3):
        for name in sys.argv[1:]:
            {"oven": oven, "torch": torch, "triton": triton, "numba": numba}[name](factor)
    print("These have compiled in one process:", *sys.argv[1:])
