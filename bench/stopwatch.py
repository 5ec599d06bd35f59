"""Times launches on the device that the command line names, by that device's own events."""

import sys
import time
from collections.abc import Callable, Iterable
from statistics import median

import torch

DEVICE = torch.device(sys.argv[1] if sys.argv[1:] else "cuda")
ON_GPU = DEVICE.type == "cuda"
TURNS, TURN_MILLISECONDS = 7, 5
BUSY_CYCLES = 10_000_000

Launch = Callable[[], object]


def _batch(launch: Launch, count: int) -> float:
    if not ON_GPU:
        began = time.perf_counter()
        for _ in range(count):
            launch()
        return (time.perf_counter() - began) * 1000 / count
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The host fills the queue meanwhile, so its time to launch stays out.
    torch.cuda._sleep(BUSY_CYCLES)
    launch()
    start.record()
    for _ in range(count):
        launch()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / count


def milliseconds(launches: Iterable[Launch]) -> list[float]:
    """The median time of each, after a warm-up. They take turns, as the clock rate drifts."""
    batches = [(launch, int(TURN_MILLISECONDS / _batch(launch, 2)) + 1) for launch in launches]
    turns = [[_batch(*batch) for batch in batches] for _ in range(TURNS)]
    return list(map(median, zip(*turns, strict=True)))
