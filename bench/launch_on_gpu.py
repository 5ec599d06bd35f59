"""Times launches from the Python package on an NVIDIA GPU, beside Triton's and CuPy's.

python3 launch_on_gpu.py
"""

import importlib
import os
import sys
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any

import cupy
import torch
import triton_twins
from stopwatch import Launch, milliseconds
from workloads import WORKLOADS, Sizes, Workload

HERE = Path(__file__).parent
LARGE, SMALL = Sizes(2**26, 8192, 3072), Sizes(1024, 64, 64)
CALLS = 2000


def on_gpu(work: Workload) -> dict[str, Any]:
    return {
        name: torch.tensor(value, device="cuda") if value.ndim else value.item()
        for name, value in work.arguments.items()
    }


def kernel_of(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def in_triton(name: str, arguments: dict[str, Any]) -> Launch:
    kernel, grid, tile = triton_twins.plan(name, arguments)
    return partial(kernel[grid], *arguments.values(), tile)


def seconds(launch: Launch, count: int = 1) -> float:
    """By the host's clock."""
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(count):
        launch()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / count


def first_launches(name: str) -> list[float]:
    """From source to result, in milliseconds."""
    work = WORKLOADS[name](SMALL)
    arguments = on_gpu(work)
    own = partial(kernel_of(name, name)[work.grid, work.block], **arguments)
    twin = cupy.RawKernel((HERE / f"cuda/{name}.cu").read_text(), name)
    values = tuple(cupy.asarray(it) if it.ndim else it for it in work.arguments.values())
    launches = own, partial(twin, work.grid, work.block, values), in_triton(name, arguments)
    return [1000 * seconds(launch) for launch in launches]


def forms(name: str) -> list[float]:
    """The times on arrays and with `fast_math`, over the plain one on pointers."""
    work = WORKLOADS[name](LARGE)
    arguments, shape, kernel = on_gpu(work), (work.grid, work.block), kernel_of(name, name)
    without_sizes = (it for it in arguments.values() if not isinstance(it, int))
    launches = [
        partial(kernel[shape], **arguments),
        partial(kernel_of("_on_arrays", name)[shape], *without_sizes),
        partial(kernel.with_options(fast_math=True)[shape], **arguments),
    ]
    out, expected = arguments[work.output], torch.tensor(work.expected, device="cuda").double()
    before = out.clone()
    for launch, slack in zip(launches, (1, 1, 100), strict=True):
        out.copy_(before)
        launch()
        limit = slack * work.tolerance
        torch.testing.assert_close(out.double(), expected, rtol=limit, atol=limit)
    plain, *others = milliseconds(launches)
    return [other / plain for other in others]


def table(heads: str, rows: dict[str, list[float]]) -> None:
    rows["geometric mean"] = list(map(geometric_mean, zip(*rows.values(), strict=True)))
    print(f"\n| {heads} |\n|---|{'--:|' * heads.count('|')}")
    for name, row in rows.items():
        print(f"| {name} |", *(f"{cell:.2f} |" for cell in row))


def later_launches() -> None:
    work = WORKLOADS["vector_add"](SMALL)
    a, b, c, n = (arguments := on_gpu(work)).values()
    own, (twin, grid, tile) = (
        kernel_of("vector_add", "vector_add"),
        triton_twins.plan("vector_add", arguments),
    )
    launches: dict[str, Launch] = {
        "Oven": lambda: own[1, 256](a, b, c, n),
        "Triton": lambda: twin[grid](a, b, c, n, tile),
        "`torch.add`": lambda: torch.add(a, b, out=c),
    }
    print("\n| A later launch | us |\n|---|--:|")
    for name, launch in launches.items():
        print(f"| {name} | {1e6 * median(seconds(launch, CALLS) for _ in range(7)):.1f} |")


def main() -> None:
    sys.path.insert(0, str(HERE / "oven"))
    with TemporaryDirectory() as folder:
        for library in "OVEN", "TRITON", "CUPY":
            os.environ[f"{library}_CACHE_DIR"] = f"{folder}/{library}"
        os.environ["CUDA_CACHE_DISABLE"] = "1"
        # The first kernel also starts each library, so it is left out.
        _, *rest = ((name, first_launches(name)) for name in WORKLOADS)
        table("First launch, ms | Oven | CuPy | Triton", dict(rest))
        later_launches()
        table("Time over pointers' | Arrays | `fast_math`", {it: forms(it) for it in WORKLOADS})


if __name__ == "__main__":
    main()
