"""A `return` before a barrier ends only the helper, and the thread goes on to store."""

from collections.abc import Iterator

import oven.language as ol
from harness import Launch, normal


def wait_if(wanted):
    if not wanted:
        return
    ol.barrier()  # hazard


@ol.kernel
def flagged(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    wait_if(t < n)
    p[t] = 1.0


def cases() -> Iterator[Launch]:
    for n in (20, 32):
        yield Launch(flagged, 1, 64, dict(p=normal(1, 128), n=n))
