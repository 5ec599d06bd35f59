"""A run-time index past a tuple of run-time values."""

from collections.abc import Iterator

import oven.language as ol
from harness import Launch, normal


@ol.kernel
def flagged(p: ol.ptr, n: int):
    t = ol.get_tid_x()
    own = p[t], p[t + 32], p[t + 64], p[t + 96]
    p[t] = own[t % n]  # hazard


def cases() -> Iterator[Launch]:
    yield Launch(flagged, 1, 32, dict(p=normal(1, 128), n=5))
