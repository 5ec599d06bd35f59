"""What the CPU target's bounds checks cost, for docs/performance.md."""

import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

import oven
from workloads import SIZES, WORKLOADS, Sizes

# In the cache, no wait for memory hides the checks.
CACHED = Sizes(2**18 - 100, 500, 250, blocks=64)
LAUNCH_TURNS, COMPILE_TURNS = 101, 7


def ratio(work: Callable[[bool], object], turns: int) -> float:
    """Checked over unchecked, by the median of turns in which each goes first every other time."""

    def seconds(checked: bool) -> float:
        start = time.perf_counter()
        work(checked)
        return time.perf_counter() - start

    orders = [(True, False), (False, True)]
    times = [{it: seconds(it) for it in orders[turn % 2]} for turn in range(turns)]
    return median(turn[True] / turn[False] for turn in times)


def launching(kernel: oven.Kernel, name: str, sizes: Sizes) -> float:
    work = WORKLOADS[name](sizes)
    versions = {it: kernel.with_options(checked=it)[work.grid, work.block] for it in (True, False)}
    versions[True](**work.arguments)
    work.check(work.arguments[work.output])  # type: ignore[arg-type]
    return ratio(lambda checked: versions[checked](**work.arguments), LAUNCH_TURNS)


def compiling(kernel: oven.Kernel, name: str) -> float:
    work = WORKLOADS[name](Sizes(1024, 32, 32))

    def first_launch(checked: bool) -> None:
        kernel.with_options(checked=checked, cache=False)[work.grid, work.block](**work.arguments)

    return ratio(first_launch, COMPILE_TURNS)


def main() -> None:
    sys.path.insert(0, str(Path(__file__).with_name("oven")))
    print("| Checked / unchecked | A | B | In the cache | First launch |\n|---|--:|--:|--:|--:|")
    rows = []
    for name in WORKLOADS:
        kernel = getattr(importlib.import_module(name), name)
        runs = [launching(kernel, name, sizes) for sizes in (*SIZES, CACHED)]
        rows.append([*runs, compiling(kernel, name)])
        print(f"| {name} |", *(f"{it:.2f} |" for it in rows[-1]), flush=True)
    print("| geometric mean |", *(f"{geometric_mean(it):.2f} |" for it in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
