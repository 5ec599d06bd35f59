"""Passes arrays to memref parameters, for the executors that launch code by themselves."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from .case import Case
from .toolchain import attempt

_NUMBERS = r"-?\d+|\?"


@cache
def parameters(source: Path, kernel: str) -> list[tuple[str, str]]:
    """Names and types, from the signature that a launch without arguments is shown."""
    if source.suffix == ".py" and "ol.array" in source.read_text():
        return _annotated(source, kernel)
    message = attempt("oven", "run", source, "--kernel", kernel, "--grid", "1").stderr
    signature = message.split("the kernel is ")[1]
    return re.findall(r"(\w+): (.+?)(?:, (?=\w+: )(?!offset: [-?\d])|\)$)", signature, re.M)


def _annotated(source: Path, kernel: str) -> list[tuple[str, str]]:
    """A kernel of arrays has a signature only once it has arguments, so this reads its text."""
    functions = (it for it in ast.parse(source.read_text()).body if isinstance(it, ast.FunctionDef))
    found = []
    for parameter in next(it for it in functions if it.name == kernel).args.args:
        ty = ast.unparse(parameter.annotation or ast.Name("int"))
        if array := re.fullmatch(r"ol\.array\[ol\.(\w+), (\d)\]", ty):
            ty = f"memref<{'?x' * int(array[2])}{array[1]}>"
        found.append((parameter.arg, "ol.ptr[ol.f32]" if ty == "ol.ptr" else ty))
    return found


@dataclass(frozen=True)
class Placed:
    """An array in a buffer that is laid out as its type says."""

    buffer: np.ndarray
    view: np.ndarray
    """The array's elements in the buffer."""
    numbers: list[np.int64]
    """The offset, the sizes and the strides."""


def memref_types(case: Case) -> Sequence[str | None]:
    """The type of each parameter that is a memref."""
    if not re.search(r"memref<|ol\.array", case.source.read_text()):
        return [None] * len(case.arguments)
    types = (ty for _, ty in parameters(case.source, case.kernel))
    return [ty if ty.startswith("memref<") else None for ty in types]


def place(array: np.ndarray, ty: str) -> Placed:
    """An array of vectors has their lanes as its last dimension."""
    sizes, lanes = (array.shape[:-1], array.shape[-1:]) if "vector<" in ty else (array.shape, ())
    room = 1 << (lanes[0] - 1).bit_length() if lanes else 1
    wanted = re.findall(_NUMBERS, ty.partition("strided<")[2]) or ["?"] * len(sizes)
    fixed = [0 if number == "?" else int(number) for number in [*wanted, "0"]]
    strides, offset = fixed[: len(sizes)], fixed[len(sizes)]
    step = 1 + sum(abs(stride) * (size - 1) for size, stride in zip(sizes, strides, strict=True))
    for at in reversed(range(len(sizes))):
        if wanted[at] == "?":
            strides[at], step = step, step * sizes[at]
    buffer = np.zeros((offset + step) * room, array.dtype)
    steps = [stride * room * array.itemsize for stride in strides] + [array.itemsize] * len(lanes)
    view = np.ndarray(array.shape, array.dtype, buffer, offset * room * array.itemsize, steps)
    view[...] = array
    return Placed(buffer, view, [np.int64(number) for number in (offset, *sizes, *strides)])
