"""Each compiler, as a function from a kernel's name to its PTX for sm_90. None uses a cache.

compilers.py COMPILER KERNEL      # for the time of a whole process
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

from command import HERE
from workloads import WORKLOADS, Sizes, Workload


@cache
def _workload(name: str) -> Workload:
    return WORKLOADS[name](Sizes(1024, 1024, 32, blocks=1))


def oven(name: str) -> bytes:
    import oven

    return oven.compile(HERE / f"oven/{name}.py", "sm_90", cache=False).code


def nvrtc(name: str, *more: bytes) -> bytes:
    from cuda.bindings import nvrtc

    options = [b"--gpu-architecture=compute_90", b"--no-cache", *more]
    source = (HERE / f"cuda/{name}.cu").read_bytes()
    _, program = nvrtc.nvrtcCreateProgram(source, name.encode(), 0, [], [])
    nvrtc.nvrtcCompileProgram(program, len(options), options)
    ptx = bytes(nvrtc.nvrtcGetPTXSize(program)[1])
    nvrtc.nvrtcGetPTX(program, ptx)
    nvrtc.nvrtcDestroyProgram(program)
    return ptx.rstrip(b"\0")


def _stop_at_ptx(_: Any, stages: dict[str, Any], *rest: Any) -> None:
    stages["cubin"] = lambda ptx, metadata: b""


def triton(name: str) -> bytes:
    os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    import triton
    import triton_twins
    from triton.backends.compiler import GPUTarget

    triton.knobs.runtime.add_stages_inspection_hook = _stop_at_ptx
    arguments = _workload(name).arguments
    kernel, _, tile = triton_twins.plan(name, arguments)
    types = {"float32": "fp32", "int32": "i32", "uint32": "u32", "uint8": "u8"}
    signature = {key: "*" * bool(it.ndim) + types[it.dtype.name] for key, it in arguments.items()}
    source = triton.compiler.ASTSource(kernel, signature | {"TILE": "constexpr"}, {"TILE": tile})
    return str(triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]).encode()


def numba(name: str) -> bytes:
    import numba_twins
    from numba import cuda, typeof
    from numba.cuda import dispatcher

    # It asks the driver which chip a helper is for.
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
    values = _workload(name).arguments.values()
    signature = tuple(typeof(value.ravel() if value.ndim else value) for value in values)
    return str(cuda.compile_ptx(getattr(numba_twins, name), signature, cc=(9, 0))[0]).encode()


COMPILERS: dict[str, Callable[[str], bytes]] = {
    "Oven": oven,
    "NVRTC": nvrtc,
    "NVRTC --minimal": lambda name: nvrtc(name, b"--minimal"),
    "Triton": triton,
    "numba-cuda": numba,
}

if __name__ == "__main__":
    sys.stdout.buffer.write(COMPILERS[sys.argv[1]](sys.argv[2]))
