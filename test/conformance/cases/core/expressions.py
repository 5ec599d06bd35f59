"""Evaluation order, short circuits, assignments and the types of joined variables."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out, normal


def count(calls, t, result):
    calls[t] += 1
    return result


@ol.kernel
def short_circuit(a: ol.ptr, where: ol.ptr[int], out: ol.ptr[int], calls: ol.ptr[int], n):
    t = ol.get_tid_x()
    i, row = where[t], out + 5 * t
    row[0], row[1] = i < n and ol.load(a, i) > 0, i >= n or not a[i] > 0
    row[2] = 1 if (a[i] if i < n else -1.0) > 0 else 2
    row[3] = 0 < count(calls, t, a[t]) < 1 < count(calls, t, 2.0)
    row[4] = (t % 3 and i) or 9


@ol.kernel
def constant_conditions(out: ol.ptr[int], calls: ol.ptr[int]):
    """Each call has a constant result, and must still be made."""
    t = ol.get_tid_x()
    total = 0
    if count(calls, 5 * t, True):
        total += 1
    if count(calls, 5 * t + 1, t > 3) and False:
        total += 2
    total += 4 if count(calls, 5 * t + 2, False) else 8
    while count(calls, 5 * t + 3, False):
        total += 16
    out[t] = count(calls, 5 * t + 4, abs)(total - t)


@ol.kernel
def assignments(x: ol.ptr[int], out: ol.ptr[int], calls: ol.ptr[int]):
    t = ol.get_tid_x()
    a, b = x[t], 1
    a, b = b, a + b
    a = b = a + b
    wide: ol.i64 = a
    out[count(calls, t, t)] += b + int((wide << 32) >> 31)


@ol.kernel
def joined(x: ol.ptr[ol.f64], out: ol.ptr[ol.f64], n: int):
    t = ol.get_tid_x()
    quarters, total, wraps = 0, 0.0, 2**31 - 2
    for k in range(n):
        quarters += 0.25
        total += x[t + k]
        wraps += 1
    either = t + 2**30
    if t % 2:
        either = ol.i64(t)
    out[4 * t], out[4 * t + 1], out[4 * t + 2], out[4 * t + 3] = quarters, total, wraps, either * 8


def cases() -> Iterator[Launch]:
    t, a = np.arange(64, dtype=np.int32), normal(1, 64)
    where = np.where(t % 4 == 1, 2_000_000_000, t).astype(np.int32)
    hit, unit = (where < 64) & (a > 0), (a > 0) & (a < 1)
    want = np.int32(np.stack([hit, ~hit, 2 - hit, unit, np.where(t % 3, where, 9)], 1))
    calls = Out(np.int32(1 + unit), start=t * 0)
    yield Launch(short_circuit, 1, 64, dict(a=a, where=where, out=Out(want), calls=calls, n=64))
    calls = Out(np.ones(320, np.int32), start=np.zeros(320, np.int32))
    yield Launch(constant_conditions, 1, 64, dict(out=Out(abs(9 - t)), calls=calls))
    results = dict(out=Out(t + 3 * (t - 18), start=t), calls=Out(t * 0 + 1, start=t * 0))
    yield Launch(assignments, 1, 64, dict(x=t - 20, **results))
    x = normal(2, 67, np.float64)
    total, either = x[:64] + x[1:65] + x[2:66] + x[3:], np.where(t % 2, t, t + 2.0**30)
    want = np.stack([np.ones(64), total, np.full(64, 2.0 - 2**31), either * 8], 1)
    yield Launch(joined, 1, 64, dict(x=x, out=Out(want), n=4))
