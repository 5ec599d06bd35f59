"""Repeats a launch on a real GPU, to hold the simulator against it."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_size_t, c_void_p
from functools import cache

import numpy as np
from numpy import ndarray as Array
from numpy.lib.array_utils import byte_bounds

from .arguments import Argument, arrays_in, owner, pack, span
from .errors import LaunchError

_MAX_DYNAMIC_SHARED_BYTES = 8


@cache
def _driver() -> ctypes.CDLL:
    cuda, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    if cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(byref(context), 0):
        raise LaunchError("CUDA has no GPU")
    cuda.cuCtxPushCurrent_v2(context)
    return cuda


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        raise LaunchError(f"on the GPU, {name} failed with status {status}")


@cache
def _module(ptx: str) -> c_void_p:
    _call("cuModuleLoadDataEx", byref(module := c_void_p()), ptx.encode(), 0, None, None)
    return module


class Mirror:
    """Copies of a launch's arrays on the GPU, which overlap and are aligned as those are."""

    def __init__(self, args: Sequence[Argument], frees: ExitStack) -> None:
        self.args, self.arrays = args, [array for array in arrays_in(args) if array.size]
        self._copies: dict[int, tuple[Array, c_void_p]] = {}
        for array in self.arrays:
            if id(whole := owner(array)) not in self._copies:
                data, copy = span(whole), c_void_p()
                _call("cuMemAlloc_v2", byref(copy), c_size_t(data.size))
                frees.callback(_driver().cuMemFree_v2, copy)
                _call("cuMemcpyHtoD_v2", copy, c_void_p(data.ctypes.data), c_size_t(data.size))
                self._copies[id(whole)] = data, copy

    def _locate(self, array: Array, name: str = "") -> int:
        if not array.size:
            return 0
        data, copy = self._copies[id(owner(array))]
        return int((copy.value or 0) + array.ctypes.data - data.ctypes.data)

    def launch(self, ptx: str, kernel: str, shapes: Sequence[int], shared_bytes: int) -> None:
        _call("cuModuleGetFunction", byref(function := c_void_p()), _module(ptx), kernel.encode())
        _call("cuFuncSetAttribute", function, _MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
        images = [pack(arg, "", self._locate)[0] for arg in self.args]
        pointers = (ctypes.c_char_p * len(images))(*images)
        _call("cuLaunchKernel", function, *shapes, shared_bytes, None, pointers, None)
        _call("cuCtxSynchronize")

    def fetch(self) -> list[str]:
        """Gives the arrays what the GPU has, and describes each that this changes."""
        written = [array for array in self.arrays if array.flags.writeable]
        simulated = [array.copy() for array in written]
        for array in written:
            data = span(array)
            lowest = c_void_p(self._locate(array) + byte_bounds(array)[0] - array.ctypes.data)
            _call("cuMemcpyDtoH_v2", c_void_p(data.ctypes.data), lowest, c_size_t(data.size))
        return list(filter(None, map(_difference, simulated, written)))


def _difference(simulated: Array, real: Array) -> str | None:
    """Any NaN matches any other."""
    simulated, real = simulated.ravel(), real.flatten()
    bits = [array.view(f"V{array.itemsize}") for array in (simulated, real)]
    places = np.flatnonzero((bits[0] != bits[1]) & ((simulated == simulated) | (real == real)))
    shown = (f"[{i}] is {real[i]!s}, not {simulated[i]!s}" for i in places[:3])
    return f"{places.size} of {real.size} {real.dtype}: {'; '.join(shown)}" if places.size else None


@contextmanager
def beside_gpu(
    ptx: str, kernel: str, shapes: Sequence[int], args: Sequence[Argument], shared_bytes: int
) -> Iterator[None]:
    """Goes around a simulation. Only a launch that the simulator accepts reaches the GPU."""
    if not (log := os.environ.get("PTXSIM_BESIDE_GPU")):
        yield
        return
    with ExitStack() as frees:
        mirror = Mirror(args, frees)
        yield
        mirror.launch(ptx, kernel, shapes, shared_bytes)
        record = {"kernel": kernel, "test": os.environ.get("PYTEST_CURRENT_TEST")}
        with open(log, "a") as file:
            file.write(json.dumps(record | {"differences": mirror.fetch()}) + "\n")
