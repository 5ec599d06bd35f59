"""Part of a warp, or a whole one, goes round a barrier and then stores."""

from collections.abc import Iterator

import oven.language as ol
from harness import Launch, normal


@ol.kernel
def flagged(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    if t < n:
        ol.barrier()  # hazard
    p[t] = 1.0


def cases() -> Iterator[Launch]:
    for n in (20, 32):
        yield Launch(flagged, 1, 64, dict(p=normal(1, 128), n=n))
