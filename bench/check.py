"""Times `oven check` beside Oclgrind, and prints the table of docs/performance.md.

It must itself run under `oclgrind --data-races`, which stands in for the OpenCL library.
"""

import subprocess
import warnings
from math import prod

import pyopencl as cl
from command import oven, peak_bytes
from peer import time_opencl
from workloads import WORKLOADS, Sizes, Workload

SIZES = Sizes(2**20, 0, 128)
# About ten times the work.
LARGER = Sizes(10 * 2**20, 0, 288)


def time_check(name: str, workload: Workload) -> float:
    with oven("check", name, workload) as (command, _):
        return float(subprocess.check_output([*command, "--repeat", "5"]).split()[-2])


def extra_memory(name: str, workload: Workload) -> float:
    """What a check takes beyond a run, for each byte of the buffers. All of those are touched."""
    peaks = []
    for action in ("check", "run"):
        with oven(action, name, workload) as (command, _):
            peaks.append(peak_bytes(command))
    return (peaks[0] - peaks[1]) / sum(value.nbytes for value in workload.arguments.values())


def main() -> None:
    # PyOpenCL's cache of programs does not work with Oclgrind.
    warnings.simplefilter("ignore")
    [platform] = [p for p in cl.get_platforms() if p.name == "Oclgrind"]
    queue = cl.CommandQueue(cl.Context(platform.get_devices()))
    print(f"{platform.version}\n")
    print("| Kernel | Oven, threads/s | Oclgrind, threads/s | Oven / Oclgrind |\n|---|--:|--:|--:|")
    notes = []
    for name, growth in (("vector_add", 10), ("matmul_tiled", (288 / 128) ** 3)):
        work, larger = WORKLOADS[name](SIZES), WORKLOADS[name](LARGER)
        ours, theirs = time_check(name, work), time_opencl(name, work, queue, launches=1)
        rates = [1000 * prod(work.grid) * prod(work.block) / time for time in (ours, theirs)]
        print(f"| {name} | {rates[0]:,.0f} | {rates[1]:,.0f} | {theirs / ours:.0f} |", flush=True)
        slowdown = time_check(name, larger) / ours
        notes.append(f"{name} takes {slowdown:.1f} times as long for {growth:.1f} times the work")
    for name, sizes in (
        ("vector_add", LARGER),
        ("saxpy", LARGER),
        ("matmul_tiled", Sizes(0, 0, 1024)),
    ):
        ratio = extra_memory(name, WORKLOADS[name](sizes))
        notes.append(f"{name} takes {ratio:.1f} times its buffers in extra memory")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
