"""Block reductions, votes and scans: awkward sizes, returned threads and the order of a sum."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out, integers, normal, tree_sum

SUMS = 8  # one sum may come out right in a wrong order; eight will not


@ol.kernel
def reductions(a: ol.ptr, n: ol.ptr[ol.i64], out: ol.ptr[ol.f64], turns: int):
    t = ol.get_tid_y() * ol.get_bdim_x() + ol.get_tid_x()
    total = ol.i64(0)
    for turn in range(turns):
        total += ol.block_sum(n[t] + turn)
    row = out + 4 * t
    row[0], row[1], row[2] = ol.block_sum(a[t]), ol.block_min(a[t]), ol.block_max(-a[t])
    row[3] = total


@ol.kernel
def sum_order(a: ol.ptr, live: ol.ptr[int], out: ol.ptr):
    t = ol.get_tid_x()
    if not live[t]:
        return
    for i in range(SUMS * t, SUMS * (t + 1)):
        out[2 * i], out[2 * i + 1] = ol.warp_sum(a[i]), ol.block_sum(a[i])


@ol.kernel
def scans(n: ol.ptr[ol.i64], a: ol.ptr, live: ol.ptr[int], exact: ol.ptr[ol.i64], near: ol.ptr):
    t = ol.get_tid_x()
    if not live[t]:
        return
    row = exact + 6 * t
    row[0], row[1] = ol.warp_scan(n[t]), ol.block_scan(n[t])
    row[2], row[3] = ol.block_any(t == 97), ol.block_any(t == 40)
    row[4], row[5] = ol.block_all(t != 97), ol.block_all(t != 40)
    near[2 * t], near[2 * t + 1] = ol.warp_scan(a[t]), ol.block_scan(a[t])


@ol.kernel
def store_then_return(rounds: ol.ptr[int], out: ol.ptr[int]):
    """A thread that stores on its way out has skipped no barrier."""
    t = ol.get_tid_x()
    total = 0
    for turn in range(4):
        if turn == rounds[t]:
            out[t] = total
            return
        if turn != 1:
            total += ol.block_sum(t)


def where_live(live: np.ndarray, want: np.ndarray, atol: float = 0.0) -> Out:
    """The rows of threads that have returned stay as they were."""
    start = np.full_like(want, 77)
    return Out(np.where(live, want.T, start.T).T, start, atol=atol)


def running_sums(values: np.ndarray) -> list[np.ndarray]:
    warps = np.split(values, range(32, len(values), 32))
    return [np.concatenate([np.cumsum(warp) for warp in warps]), np.cumsum(values)]


def cases() -> Iterator[Launch]:
    for block in (1, 33, (7, 11), 1000):
        size = int(np.prod(block))
        a, n = abs(normal(size, size)) + 1, integers(size, size, -(2**40), 2**40, np.int64)
        out = Out(np.tile(np.float64([tree_sum(a), a.min(), -a.min(), 2 * n.sum() + size]), size))
        yield Launch(reductions, 1, block, dict(a=a, n=n, out=out, turns=2))
    everyone, some = np.ones(200, np.int32), np.int32(integers(1, 200, 0, 4) > 0)
    some[32:64], some[97] = 0, 1
    for live in (everyone[:96], everyone[:100], some[:100], some):
        a = normal(2, (len(live), SUMS)) * np.exp(normal(3, (len(live), SUMS)))
        warp = np.arange(len(live)) // 32
        sums = [[(tree_sum(v, live * (warp == w)), tree_sum(v, live)) for v in a.T] for w in warp]
        out = where_live(live, np.float32(sums))
        yield Launch(sum_order, 1, len(live), dict(a=a, live=live, out=out))
    rounds, t = integers(6, 80, 0, 4), np.arange(80)
    totals = np.cumsum([0, t[rounds > 0].sum(), 0, t[rounds > 2].sum()], dtype=np.int32)
    yield Launch(store_then_return, 1, 80, dict(rounds=rounds, out=Out(totals[rounds])))
    n, a = integers(4, 100, -(2**40), 2**40, np.int64), normal(5, 100)
    for live in (everyone[:100], some[:100]):
        votes = [np.full(100, vote) for vote in (1, live[40], 0, 1 - live[40])]
        exact = where_live(live, np.stack([*running_sums(n * live), *votes], 1))
        near = where_live(live, np.float32(np.stack(running_sums(a * live), 1)), atol=2e-5)
        yield Launch(scans, 1, 100, dict(n=n, a=a, live=live, exact=exact, near=near))
