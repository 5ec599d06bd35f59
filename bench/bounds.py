"""Times the CPU target with and without its bounds checks, for docs/performance.md."""

from statistics import geometric_mean

import numpy as np
from command import TURNS, time_oven
from workloads import SIZES, WORKLOADS, Sizes

# In the cache, no wait for memory hides the checks.
CACHED = Sizes(2**18 - 100, 500, 250, blocks=64)


def cost(name: str, sizes: Sizes, threads: int) -> float:
    work = WORKLOADS[name](sizes)
    turns = [
        [time_oven(name, work, threads, *flags) for flags in ([], ["--unchecked"])]
        for _ in range(2 * TURNS)
    ]
    checked, unchecked = np.min(turns, axis=0)
    return float(checked / unchecked)


def main() -> None:
    print("| Checked / unchecked | A | B | In the cache |\n|---|--:|--:|--:|")
    rows = []
    for name in WORKLOADS:
        rows.append([*(cost(name, sizes, 0) for sizes in SIZES), cost(name, CACHED, 1)])
        print(f"| {name} |", *(f"{ratio:.2f} |" for ratio in rows[-1]), flush=True)
    print("| geometric mean |", *(f"{geometric_mean(it):.2f} |" for it in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
