"""What a launch from Python costs, and what it gains by specialising, for docs/performance.md."""

import importlib.util
import sys
import timeit
from pathlib import Path
from statistics import geometric_mean
from types import SimpleNamespace
from typing import Any

import numpy as np
import oven
import oven.language as ol
from oven._kernel import Promises, Settings
from workloads import SIZES, WORKLOADS, Sizes, Workload

import ptxsim

SIMULATED = Sizes(2**12, 64, 64)
# The others have grids that would take the simulator long.
KERNELS = "vector_add", "stencil2d", "transpose", "matmul_naive", "softmax", "layernorm"


class General(oven.Kernel):
    """It has one version for every launch, like a kernel that was compiled beforehand."""

    def _instantiate(self, source: Any, values: dict[str, Any], description: object = None) -> Any:
        instance, *rest = super()._instantiate(source, values)
        signature = instance.signature

        def build(chip: str, *_: object) -> tuple[bytes, str]:
            return oven.compile(self, chip).code, signature["name"]

        return SimpleNamespace(signature=signature, build=build), *rest


def launch_cost() -> None:
    @ol.kernel
    def add(a: ol.ptr, b: ol.ptr, c: ol.ptr, n: int) -> None:
        if ol.get_tid_x() < n:
            c[ol.get_tid_x()] = a[ol.get_tid_x()] + b[ol.get_tid_x()]

    @ol.kernel
    def add_arrays(a: ol.array, b: ol.array, c: ol.array) -> None:
        (i,) = ol.position(1)
        c[i] = a[i] + b[i]

    a, b, c = np.ones((3, 1), np.float32)
    calls = (
        lambda: add[1, 32](a, b, c, 1),
        lambda: add_arrays.over(c.shape)(a, b, c),
        lambda: np.add(a, b),
    )
    turns = [[timeit.timeit(call, number=10_000) * 100 for call in calls] for _ in range(30)]
    ours, over, theirs = np.min(turns, axis=0)
    print(f"a launch takes {ours:.2f} us, {ours / theirs:.1f} times as long as numpy.add")
    print(f"one over a shape, with three arrays, takes {over:.2f} us")
    if importlib.util.find_spec("torch"):
        import torch

        x, y, z = torch.ones(3, 1)
        calls_on_tensors = lambda: add[1, 32](x, y, z, 1), lambda: add_arrays.over(1)(x, y, z)
        for when in "", ", once torch.compile has been called":
            ours, over = (
                min(timeit.repeat(it, number=1000, repeat=200)) for it in calls_on_tensors
            )
            print(f"on tensors they take {ours * 1000:.2f} us and {over * 1000:.2f} us{when}")
            torch.compile(abs)


def versions(name: str, work: Workload) -> list[oven.Kernel]:
    """Without the promises that the source makes: general, as launched, and with its sizes."""
    function = getattr(importlib.import_module(name), name).__wrapped__
    sizes = [name for name, value in work.arguments.items() if isinstance(value, np.integer)]
    general = General(function, Promises(None, False, ()), Settings())
    return [general, ol.kernel(function), ol.kernel(specialize=sizes)(function)]


def cpu_times(name: str) -> list[float]:
    work = WORKLOADS[name](SIZES[0])
    launches = [kernel[work.grid, work.block] for kernel in versions(name, work)]
    turns = [[launch._time(**work.arguments) or 0.0 for launch in launches] for _ in range(5)]
    return list(np.min(turns, axis=0))


def ptx_instructions(name: str) -> list[float]:
    work, counts = WORKLOADS[name](SIMULATED), []
    for kernel in versions(name, work):
        fixed = [(name, int(work.arguments[name])) for name in kernel._promises.specialize]
        arrays = [name for name, value in work.arguments.items() if value.ndim]
        instance, _, _ = kernel._instantiate(kernel._capture()[0], {})
        ptx, symbol = instance.build("sm_90", (*work.block, 1, 1)[:3], True, fixed, arrays)
        arguments = list(work.arguments.values())
        counts.append(float(ptxsim.launch(ptx.decode(), symbol, work.grid, work.block, arguments)))
        work.check(np.asarray(work.arguments[work.output]))
    return counts


def main() -> None:
    sys.path.append(str(Path(__file__).with_name("oven")))
    launch_cost()
    print("\n| Kernel | CPU | CPU, with sizes | PTX | PTX, with sizes |\n|---|--:|--:|--:|--:|")
    rows = []
    for name in KERNELS:
        costs = cpu_times(name), ptx_instructions(name)
        rows.append([general / other for general, *others in costs for other in others])
        print(f"| {name} |", *(f"{gain:.2f} |" for gain in rows[-1]), flush=True)
    means = map(geometric_mean, zip(*rows, strict=True))
    print("| geometric mean |", *(f"{gain:.2f} |" for gain in means))


if __name__ == "__main__":
    main()
