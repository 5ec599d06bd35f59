"""Executes the code that is shaped for AVX-512 on any processor, if its kernel has no barrier."""

import ctypes
from pathlib import Path

import numpy as np

from .case import Case
from .check import Executor, LaunchArgument
from .sources import to_mlir
from .toolchain import run

DOT_PRODUCT = "@llvm.x86.avx512bf16.dpbf16ps.512"
_MODEL = Path(__file__).with_name("vdpbf16ps.ll")
_SHARED_BYTES = 227 << 10
_Poll = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class _Context(ctypes.Structure):
    """The start of `oven_abi::cpu::Context`."""

    _fields_ = (
        ("block_id", ctypes.c_uint32 * 3),
        ("block_size", ctypes.c_uint32 * 3),
        ("grid_size", ctypes.c_uint32 * 3),
        ("shared", ctypes.c_void_p),
        ("unused", ctypes.c_void_p * 5),
        ("poll", _Poll),
    )


def llvm_ir(source: Path, has_dot_products: bool = False) -> str:
    """`paired` is the mark that the driver gives a product on a processor that has them."""
    module = run("oven-opt", "--mlir-print-op-generic", stdin=to_mlir(source))
    if has_dot_products:
        lines = module.splitlines()
        marked = (it.replace(" : (", " {paired} : (") if '"oven.mma"' in it else it for it in lines)
        module = "\n".join(marked).replace("} {paired}", ", paired}")
    lowered = run("oven-opt", "--lower-oven-to-cpu=cpu=avx512", stdin=module)
    return run("mlir-translate", "--mlir-to-llvmir", stdin=lowered)


def on_this_processor(module: str, folder: Path) -> Executor:
    """It runs one block, with a model in place of `vdpbf16ps`."""
    lines = module.splitlines(keepends=True)
    module = "".join(it for it in lines if not (it.startswith("declare") and DOT_PRODUCT in it))
    module = module.replace(DOT_PRODUCT, "@vdpbf16ps") + _MODEL.read_text()
    module = run("opt", "-S", "-passes=always-inline,instcombine<no-verify-fixpoint>", stdin=module)
    flags = "-O1", "-mcpu=native", "-relocation-model=pic", "-filetype=obj"
    run("llc", *flags, "-o", folder / "kernel.o", stdin=module)
    run("ld.lld", "-shared", folder / "kernel.o", "-o", folder / "kernel.so")

    def execute(case: Case, arguments: list[LaunchArgument]) -> None:
        arrays = [np.asarray(it) for it in arguments]
        words = [it.ctypes.data if it.ndim else int.from_bytes(it.data, "little") for it in arrays]
        words += [word for it in arrays for word in (it.ctypes.data, it.nbytes)] + [0]
        shared = np.zeros(_SHARED_BYTES, np.uint8)
        context = _Context(block_size=case.block, grid_size=case.grid, shared=shared.ctypes.data)
        context.poll = _Poll(lambda _: None)
        entry = ctypes.CDLL(str(folder / "kernel.so"))[f"oven_kernel_{case.kernel}"]
        entry((ctypes.c_uint64 * len(words))(*words), ctypes.byref(context), 0, 1)

    return execute
