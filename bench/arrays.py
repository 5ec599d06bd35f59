"""The kernels on arrays beside their twins on pointers, for docs/performance.md."""

import importlib
import re
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from types import SimpleNamespace
from typing import Any

import numpy as np
import oven
from bounds import CACHED, LAUNCH_TURNS, ratio
from gpu_code import workload
from workloads import SIZES, WORKLOADS, Argument, Sizes, Workload

import ptxsim


class WithPtx(oven.Kernel):
    """It keeps the PTX that its last new launch would get on a GPU."""

    ptx: str

    def _instantiate(self, *source: Any) -> Any:
        instance, *rest = super()._instantiate(*source)

        def build(chip: str, block: Any, is_apart: bool, fixed: Any, aligned: Any) -> Any:
            arrays = [it["name"] for it in instance.signature["parameters"] if it["is_pointer"]]
            self.ptx = instance.build("sm_90", block, is_apart, fixed, arrays)[0].decode()
            return instance.build(chip, block, is_apart, fixed, aligned)

        def build_for_views(request: tuple[Any, ...], layouts: Any, *more: Any) -> Any:
            on_gpu = "sm_90", *request[1:-1], [name for name, *_ in layouts]
            self.ptx = instance.build_for_views(on_gpu, layouts, *more)[0].decode()
            return instance.build_for_views(request, layouts, *more)

        return SimpleNamespace(
            signature=instance.signature, build=build, build_for_views=build_for_views
        ), *rest


def twin(name: str, has_arrays: bool) -> WithPtx:
    kernel = getattr(importlib.import_module("_on_arrays" if has_arrays else name), name)
    return WithPtx(kernel.__wrapped__, kernel._promises, kernel._options)


def arguments(work: Workload, has_arrays: bool) -> list[Argument]:
    return [it for it in work.arguments.values() if not (has_arrays and isinstance(it, np.integer))]


def cpu_time(name: str, sizes: Sizes) -> float:
    work = WORKLOADS[name](sizes)
    launches = {
        it: partial(twin(name, it)[work.grid, work.block], *arguments(work, it))
        for it in (True, False)
    }
    launches[True]()
    work.check(np.asarray(work.arguments[work.output]))
    return ratio(lambda has_arrays: launches[has_arrays](), LAUNCH_TURNS)


def instructions(name: str, has_arrays: bool) -> tuple[int, int]:
    """Those in the PTX, and those that the simulator issues."""
    kernel, work = twin(name, has_arrays), workload(name)
    kernel[work.grid, work.block](*(it.copy() for it in arguments(work, has_arrays)))
    words: list[Argument] = []
    for it in arguments(work, has_arrays):
        numbers = map(np.int64, (0, *it.shape, *(step // it.itemsize for step in it.strides)))
        words += [np.uint64(0), it, *numbers] if has_arrays and it.ndim else [it]
    issued = ptxsim.launch(kernel.ptx, name, work.grid, work.block, words)
    work.check(np.asarray(work.arguments[work.output]))
    return len(re.findall(r"^\s+[@a-z].*;$", kernel.ptx, re.MULTILINE)), issued


def main() -> None:
    sys.path.insert(0, str(Path(__file__).with_name("oven")))
    print("| Arrays / pointers | CPU, A | CPU, in the cache | PTX instructions | Issued |")
    print("|---|--:|--:|--:|--:|")
    rows = []
    for name in WORKLOADS:
        counts = np.divide(instructions(name, True), instructions(name, False))
        rows.append([cpu_time(name, SIZES[0]), cpu_time(name, CACHED), *counts])
        print(f"| {name} |", *(f"{it:.2f} |" for it in rows[-1]), flush=True)
    print("| geometric mean |", *(f"{geometric_mean(it):.2f} |" for it in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
