"""Some threads leave a loop with a barrier a round early, and then store."""

from collections.abc import Iterator

import oven.language as ol
from harness import Launch, normal


@ol.kernel
def flagged(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    for _ in range(t, n, 64):
        ol.barrier()  # hazard
    p[t] = 1.0


def cases() -> Iterator[Launch]:
    for n in (84, 96):
        yield Launch(flagged, 1, 64, dict(p=normal(1, 128), n=n))
