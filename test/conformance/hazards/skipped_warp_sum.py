"""Some lanes of a warp go round a warp operation and then store."""

from collections.abc import Iterator

import oven.language as ol
from harness import Launch, normal


@ol.kernel
def flagged(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    p[t] = ol.warp_sum(t) if t < n else 0  # hazard


def cases() -> Iterator[Launch]:
    for n in (20, 40):
        yield Launch(flagged, 1, 64, dict(p=normal(1, 128), n=n))
