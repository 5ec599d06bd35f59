"""Times the benchmark's kernels beside nvcc's and Triton's. It runs from the GPU bundle.

python3 on_gpu.py [DEVICE]      # "cuda" by default; "cpu" runs small sizes, without those peers
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import geometric_mean
from typing import Any

import on_tensor_cores
import torch
from prebuilt import Prebuilt
from stopwatch import DEVICE, ON_GPU, Launch, milliseconds
from workloads import WORKLOADS, Sizes, Workload

# On a GPU, each workload is larger than an H100's cache.
SIZES = Sizes(2**26, 8192, 3072) if ON_GPU else Sizes(2**16, 256, 64)
BUILDS = {"Oven": "", "Oven, specialised": "_specialised"}
BUILDS |= {"nvcc": "_nvcc"} if ON_GPU and torch.version.cuda else {}
# The arrays that each of these reads or writes, once and in order.
STREAMS = {"vector_add": 3, "saxpy": 3}
FAILED: list[str] = []

if ON_GPU:
    import triton_twins


def contenders(name: str, work: Workload, arguments: dict[str, Any]) -> dict[str, Launch]:
    launches: dict[str, Launch] = {
        title: partial(Prebuilt(name + suffix)[work.grid, work.block], **arguments)
        for title, suffix in BUILDS.items()
    }
    if ON_GPU:
        kernel, grid, tile = triton_twins.plan(name, arguments)
        launches["Triton"] = partial(kernel[grid], **arguments, TILE=tile)
    return launches


def times(name: str) -> dict[str, float]:
    work = WORKLOADS[name](SIZES)
    arguments: dict[str, Any] = {
        parameter: torch.tensor(value, device=DEVICE) if value.ndim else value.item()
        for parameter, value in work.arguments.items()
    }
    out, launches = arguments[work.output], contenders(name, work, arguments)
    before, expected = out.clone(), torch.tensor(work.expected, device=DEVICE).double()
    limits = dict(rtol=work.tolerance, atol=work.tolerance)
    for title, launch in launches.items():
        out.copy_(before)
        launch()
        report = f"{title}: {{}}".format
        torch.testing.assert_close(out.double(), expected, **limits, msg=report)
    return dict(zip(launches, milliseconds(launches.values()), strict=True))


@contextmanager
def going_on(name: str) -> Iterator[None]:
    """Time on a GPU is scarce, so one failure does not cost the other figures."""
    try:
        yield
    except Exception:
        FAILED.append(name)
        print(f"FAIL {name}: {traceback.format_exc()}")


def kernels() -> None:
    heads = [*BUILDS, *["Triton"] * ON_GPU]
    peers = heads[2:]
    heads += [f"{peer} / Oven" for peer in peers]
    print(f"\n{SIZES}, in ms\n\n| Kernel | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    table = {}
    for name in WORKLOADS:
        with going_on(name):
            row = table[name] = times(name)
            ratios = (f"{row[peer] / row['Oven']:.2f} |" for peer in peers)
            print(f"| {name} |", *(f"{time:.4f} |" for time in row.values()), *ratios, flush=True)
    means = (geometric_mean(row[peer] / row["Oven"] for row in table.values()) for peer in peers)
    blanks = "|" * (len(heads) - len(peers))
    print("| geometric mean |", *blanks, *(f"{mean:.2f} |" for mean in means))

    source, copy = torch.randn(2, SIZES.elements, device=DEVICE)
    [copying] = milliseconds([partial(copy.copy_, source)])
    print(f"\nA copy moves {2 * source.nbytes / copying / 1e6:.0f} GB/s.")
    for name, arrays in STREAMS.items():
        print(f"{name} has {arrays / table[name]['Oven'] / (2 / copying):.0%} of that.")


if __name__ == "__main__":
    print(torch.cuda.get_device_name() if ON_GPU else "CPU", "with PyTorch", torch.__version__)
    for part in kernels, on_tensor_cores.matmul, on_tensor_cores.attention:
        with going_on(part.__name__):
            part()
    sys.exit(f"failed: {' '.join(FAILED)}" if FAILED else 0)
