"""Ranges, early exits, loop `else`, and names that outlive a loop."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out


@ol.kernel
def ranges(bounds: ol.ptr[int], out: ol.ptr[int]):
    t = ol.get_tid_x()
    i, trips = 7, 0
    for i in range(bounds[3 * t], bounds[3 * t + 1], bounds[3 * t + 2]):  # noqa: B007
        trips += 1
    out[2 * t], out[2 * t + 1] = trips, i


def first_factor(n):
    for d in range(2, n):
        if n % d == 0:
            return d
    return -1


def wander(n):
    """Plain Python, so the host computes the expected value by calling it."""
    total = 0
    for i in range(n % 6):
        if i == 1:
            continue
        j = 0
        while j < n % 5:
            j += 1
            if i * j == 6:
                break
        else:
            total += 100
            continue
        total += j
        if n % 2:
            break
    else:
        total += 1000
    for i in (3, 1, 4, 1, 5):
        if i == n % 8:
            break
        total = total * 2 + i
    for i in range(n % 4, -1, -1):
        i *= 10
        total += i
    while True:
        n //= 2
        if n < 3:
            return total + n


@ol.kernel
def exits(a: ol.ptr[int], out: ol.ptr[int]):
    t = ol.get_tid_x()
    n, steps = a[t], 0
    for k in ol.static_range(5):
        if n == k + 60:
            break
        steps += 1
    for k in ol.range(n, unroll=4):
        steps += 8 * k
    out[3 * t], out[3 * t + 1], out[3 * t + 2] = wander(n), first_factor(n), steps


def cases() -> Iterator[Launch]:
    top = 2**31 - 1
    bounds = [(88, -1, -8), (5, 10, -3), (0, 3, 1), (0, 0, 1), (0, 9, 0), (9, 0, 0), (-5, 6, 4)]
    bounds += [(top - 5, top, 4), (-top + 3, -top - 1, -3), (-top, top, 2**30), (top, -top, ~top)]
    walks = [list(range(*b)) if b[2] else [] for b in bounds]
    want = np.int32([(len(w), w[-1] if w else 7) for w in walks])
    yield Launch(ranges, 1, len(bounds), dict(bounds=np.int32(bounds), out=Out(want)))
    steps = [(n - 60 if 60 <= n < 65 else 5) + 4 * n * (n - 1) for n in range(120)]
    want = np.int32([(wander(n), first_factor(n), steps[n]) for n in range(120)])
    yield Launch(exits, 1, 120, dict(a=np.arange(120, dtype=np.int32), out=Out(want)))
