"""Warp and block operations, for warps that are full, partly filled, or have lost threads.

A list has one item for each thread of a warp or a block, and None for a thread that is not live.
"""

from functools import reduce
from math import prod
from operator import add

import numpy as np
from ml_dtypes import bfloat16

from ..case import KERNELS, Case, Output, poison

random = np.random.default_rng(0)


def present(items):
    return [item for item in items if item is not None]


def tree(items):
    """Neighbours first, then pairs of pairs."""
    while len(items) > 1:
        pairs = (present(items[i : i + 2]) for i in range(0, len(items), 2))
        items = [reduce(add, pair) if pair else None for pair in pairs]
    return items[0] if items else None


def warp_of(block, t):
    return block[t // 32 * 32 :][:32]


def warp_scan(block, t):
    starts = [(t & -2 * size, size) for size in (1, 2, 4, 8, 16) if t & size]
    return reduce(add, present([block[t], *(tree(block[i : i + size]) for i, size in starts)]))


def block_scan(block, t):
    return reduce(add, present([warp_scan(block, t), tree(block[: t // 32 * 32])]))


def shuffle(block, t, lane):
    warp = warp_of(block, t)
    return warp[lane] if 0 <= lane < len(warp) and warp[lane] is not None else block[t]


def reals(x, n, t):
    lane, k = t % 32, n[t]
    moved = [shuffle(x, t, source) for source in (k, lane ^ 5, lane - 3, lane + k)]
    return *moved, tree(warp_of(x, t)), warp_scan(x, t), tree(x), block_scan(x, t)


def integers(n, t):
    lane, warp = t % 32, present(warp_of(n, t))
    combined = min(warp), max(warp, key=lambda k: k % 2**32), max(present(n)), 39 in n
    return lane, t // 32, *combined, shuffle(n, t, lane + 9), shuffle(n, t, lane ^ n[t]) % 256


def votes(n, t):
    warp = {lane: k for lane, k in enumerate(warp_of(n, t)) if k is not None}
    ballot = sum(k % 2 << lane for lane, k in warp.items())
    first = t // 32 * 32 + min(warp)
    return ballot, max(warp.values()) > 36, min(warp.values()) > -3, 39 not in n, first


def of_live(live, values):
    return [value if is_live else None for is_live, value in zip(live, values, strict=True)]


def rows(live, row, dtype):
    written = np.array([row(t) for t in np.flatnonzero(live).tolist()], dtype)
    table = poison(live.size * written.shape[1], dtype).reshape(live.size, -1)
    table[live] = written
    return Output(table)


def case(source, kernel, block, arguments, blocks=1):
    return Case(
        source=KERNELS / source,
        kernel=kernel,
        variant="x".join(map(str, block)),
        grid=(blocks, 1, 1),
        block=(*block, 1),
        arguments=arguments,
        needs_chip=source == "gaps.py",
    )


def cooperate(live):
    x = random.standard_normal(live.size, np.float32)
    n = random.integers(-4, 40, live.size, np.int32)
    xs, ns = of_live(live, x), of_live(live, n.tolist())
    expected = rows(live, lambda t: reals(xs, ns, t), "f4")
    return x, n, expected, rows(live, lambda t: integers(ns, t), "i4")


def everyone(kernel, block, blocks=1):
    return case("collectives.py", kernel, block, cooperate(np.ones(prod(block), bool)), blocks)


def survivors(block):
    """Warp 0 has gaps, warp 1 is gone, warp 2 is whole and warp 3 has one lane."""
    live = random.random(prod(block)) < 0.6
    live[:2], live[32:64], live[64:96], live[96:128] = False, False, True, np.arange(32) == 21
    return live


def with_gaps(kernel, block):
    live = survivors(block)
    return case("gaps.py", kernel, block, (live, *cooperate(live)))


def voting(block):
    live, n = survivors(block), random.integers(-4, 40, prod(block), np.int32)
    n[n == 39], n[0] = 0, 39  # Only a thread that has gone objects.
    ns = of_live(live, n.tolist())
    return case("gaps.py", "votes", block, (live, n, rows(live, lambda t: votes(ns, t), "u4")))


def other_types():
    x, live = random.standard_normal(45, np.float32), np.ones(45, bool)
    thirds, wide = list(x.astype(np.float64) / 3), (x * 2**40).astype(np.int64)
    outputs = (
        rows(live, lambda t: [tree(list(x.astype(bfloat16)))], bfloat16),
        rows(live, lambda t: [warp_scan(thirds, t)], "f8"),
        rows(live, lambda t: [min(warp_of(wide, t)), min(warp_of(-wide, t))], "i8"),
    )
    return case("collectives.py", "other_types", (45, 1), (x, *outputs))


CASES = [
    *(everyone("any_block", block) for block in [(1024, 1), (19, 5), (1, 1)]),
    everyone("full_warps", (32, 10), blocks=2),
    everyone("partial_warp", (11, 7)),
    other_types(),
    with_gaps("any_block", (43, 7)),
    with_gaps("fixed", (32, 5)),
    voting((30, 5)),
]
