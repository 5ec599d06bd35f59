"""Times the CPU target beside PoCL, and prints the tables of docs/performance.md."""

import argparse
import os
import subprocess
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
import pyopencl as cl
from command import RELEASE, oven, peak_bytes
from peer import time_opencl
from workloads import SIZES, WORKLOADS, Workload

LAUNCHES = 15
# The peers take turns, and each keeps its best median, so that a busy moment harms neither.
TURNS = 3


def time_oven(name: str, workload: Workload, threads: int = 0) -> float:
    with oven("run", name, workload) as (command, folder):
        command += ["--repeat", str(LAUNCHES), "--save", str(folder / "saved")]
        environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
        printed = subprocess.check_output(command, env=environment)
        workload.check(np.load(folder / "saved" / f"{workload.output}.npy"))
    return float(printed.split()[-2])


def beside_pocl(names: list[str]) -> None:
    [platform] = [p for p in cl.get_platforms() if "PoCL" in p.version]
    queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    print(f"{platform.version}\n{queue.device.name}, {queue.device.max_compute_units} threads")
    for sizes in SIZES:
        print(f"\n{sizes}\n\n| Kernel | Oven, ms | PoCL, ms | PoCL / Oven |\n|---|--:|--:|--:|")
        ratios = []
        for name in names:
            work = WORKLOADS[name](sizes)
            turns = [
                (time_oven(name, work), time_opencl(name, work, queue, LAUNCHES))
                for _ in range(TURNS)
            ]
            ours, theirs = np.min(turns, axis=0)
            ratios.append(theirs / ours)
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ratios[-1]:.2f} |", flush=True)
        print(f"| geometric mean | | | {geometric_mean(ratios):.2f} |")


def beside_rust() -> None:
    work = WORKLOADS["vector_add"](SIZES[0])
    loop = [str(RELEASE / "examples" / "plain_loop"), str(SIZES[0].elements), str(LAUNCHES)]
    turns = [
        (time_oven("vector_add", work), float(subprocess.check_output(loop))) for _ in range(TURNS)
    ]
    ours, theirs = np.min(turns, axis=0)
    print(f"vector_add has {theirs / ours:.0%} of the bandwidth of a Rust loop")


def scaling(name: str) -> None:
    work = WORKLOADS[name](SIZES[0])
    turns = [[time_oven(name, work, threads) for threads in (1, 2)] for _ in range(TURNS)]
    one, two = np.min(turns, axis=0)
    print(f"{name} is {one / two:.2f} times as fast on two cores as on one")


def memory() -> None:
    work, peaks = WORKLOADS["saxpy"](SIZES[0]), []
    for blocks in (4_000, 4_000_000):
        with oven("run", "saxpy", replace(work, grid=(blocks,))) as (command, _):
            peaks.append(peak_bytes(command))
    print(f"saxpy takes {peaks[1] / peaks[0]:.3f} times the memory on 1,000 times the blocks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help="time only these, and only beside PoCL")
    chosen = parser.parse_args().kernels
    beside_pocl(chosen or list(WORKLOADS))
    if not chosen:
        print()
        beside_rust()
        scaling("matmul_naive")
        scaling("matmul_tiled")
        memory()


if __name__ == "__main__":
    main()
