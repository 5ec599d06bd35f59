"""Launches of 10 to 100 us on one thread and on all, alone and between PyTorch's operators."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import oven.language as ol

SIZES = 2**13, 2**15, 2**16, 2**17, 2**18
RUNS, CALLS = 60, 20


@ol.kernel
def swish(x: ol.ptr, y: ol.ptr, n: int) -> None:
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        y[i] = x[i] * ol.sigmoid(x[i])


def microseconds(*calls: Callable[[], object]) -> float:
    """The first decile of many short runs, which passes over moments when a core is taken."""
    runs = []
    for _ in range(RUNS):
        start = time.perf_counter()
        for call in calls * CALLS:
            call()
        runs.append(time.perf_counter() - start)
    return float(np.quantile(runs, 0.1)) / CALLS * 1e6


def launch(x: object, y: object, n: int) -> Callable[[], object]:
    return partial(swish[n // 256, 256], x, y, n)


def alone() -> list[float]:
    x, y = np.ones((2, max(SIZES)), np.float32)
    times = [microseconds(launch(x, y, n)) for n in SIZES]
    start = time.process_time()
    time.sleep(0.3)
    return [*times, (time.process_time() - start) * 1e3]


def beside_torch() -> list[list[float]]:
    import torch

    rows = []
    for n in SIZES:
        x, y, z = torch.ones(3, n)
        operator = partial(torch.add, y, x, out=z)
        rows.append([microseconds(operator), microseconds(launch(x, y, n), operator)])
    return rows


def in_child(part: str, **variables: str) -> list[Any]:
    command = sys.executable, __file__, part
    return list(json.loads(subprocess.check_output(command, env=os.environ | variables)))


def main() -> None:
    one, every = in_child("alone", RAYON_NUM_THREADS="1"), in_child("alone")
    print("| Elements | One thread | All | `torch.add` | Both in turn |\n|--:|--:|--:|--:|--:|")
    for n, *ours, theirs in zip(SIZES, one, every, in_child("beside_torch"), strict=False):
        print(f"| {n:,} |", *(f"{us:.1f} us |" for us in (*ours, *theirs)))
    print(f"\nidle threads then use {every[-1]:.2f} ms of CPU time")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps({"alone": alone, "beside_torch": beside_torch}[sys.argv[1]]()))
    else:
        main()
