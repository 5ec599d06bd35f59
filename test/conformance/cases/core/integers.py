"""Integer operators on every pair of edge values, in the 32- and 64-bit types."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from _operators import comparisons, integer_operators, integer_results
from harness import Launch, Out, edges, integers, pairs


@ol.kernel
def on_i32(a: ol.ptr[ol.i32], b: ol.ptr[ol.i32], out: ol.ptr[ol.i32]):
    integer_operators(a, b, out)


@ol.kernel
def on_u32(a: ol.ptr[ol.u32], b: ol.ptr[ol.u32], out: ol.ptr[ol.u32]):
    integer_operators(a, b, out)


@ol.kernel
def on_i64(a: ol.ptr[ol.i64], b: ol.ptr[ol.i64], out: ol.ptr[ol.i64]):
    integer_operators(a, b, out)


@ol.kernel
def on_u64(a: ol.ptr[ol.u64], b: ol.ptr[ol.u64], out: ol.ptr[ol.u64]):
    integer_operators(a, b, out)


@ol.kernel
def by_zero(a: ol.ptr[ol.i32], b: ol.ptr[ol.i32], out: ol.ptr[ol.i64]):
    t = ol.get_tid_x()
    out[3 * t], out[3 * t + 1], out[3 * t + 2] = a[t] // b[t], a[t] % b[t], ol.i64(a[t]) % b[t]


@ol.kernel
def mixed(a: ol.ptr[ol.i32], b: ol.ptr[ol.u32], out: ol.ptr[ol.i64]):
    t = ol.get_tid_x()
    x, y, row = a[t], b[t], out + 7 * t
    row[0], row[1], row[2], row[3] = x + y, comparisons(x, y), min(x, y), y
    row[4] = (x < 0) + (y > 5) * 2 - int(x == 1)
    row[5] = ol.i64(x) * 5_000_000_000 + (1 << 31)
    row[6] = a[ol.index(t) * 5_000_000_000 - ol.index(t) * 4_999_999_999]


@ol.kernel
def shifts(a: ol.ptr[ol.i32], b: ol.ptr[ol.i32], out: ol.ptr[ol.i64]):
    t = ol.get_tid_x()
    x, n, row = a[t], b[t], out + 8 * t
    row[0], row[1], row[2] = x << ol.i64(n), x >> ol.u64(n), ol.u32(x) >> n
    row[3], row[4], row[5] = 1 << n, 1 << ol.u32(n), 1 << ol.i64(n)
    row[6], row[7] = x << (ol.i64(n) << 32), (x < 0) << n


@ol.kernel
def against_u64(a: ol.ptr[ol.i64], b: ol.ptr[ol.u64], out: ol.ptr[int]):
    t = ol.get_tid_x()
    x, y = a[t], b[t]
    out[3 * t], out[3 * t + 1], out[3 * t + 2] = comparisons(x, y), comparisons(y, int(x)), ~(x < y)


@ol.kernel
def wrapped_offsets(a: ol.ptr[ol.i32], out: ol.ptr[ol.i32], n: int):
    """Every product overflows, but none reaches an offset directly."""
    t = ol.get_tid_x()
    joined, row = n * n + t, out + 3 * t
    if t % 2:
        joined = 0
    row[0], row[1], row[2] = a[(a[t] * 31) & 15], a[ol.i64(n * n + t)], a[joined]


def cases() -> Iterator[Launch]:
    for kernel, dtype in ((on_i32, "i4"), (on_u32, "u4"), (on_i64, "i8"), (on_u64, "u8")):
        a, b = pairs(edges(dtype))
        yield Launch(kernel, 1, 256, dict(a=a, b=b, out=Out(integer_results(a, b))))
    a, b = pairs(edges(np.int32))
    want = np.stack([a // b, a % b, np.int64(a) % b], 1)
    yield Launch(by_zero, 1, 256, dict(a=a, b=b, out=Out(want)), divides_by_zero=True)
    b = b.astype(np.uint32)
    flags = (a < 0) + (b > 5) * 2 - (a == 1)
    wide = np.int64(a) * 5_000_000_000 + 2**31
    want = np.stack([a + b, comparisons(a, b), np.minimum(a, b), b, flags, wide, a], 1)
    yield Launch(mixed, 1, 256, dict(a=a, b=b, out=Out(want)))
    a, n = pairs(edges(np.int32))
    wide, unsigned = np.int64(n), n.astype(np.uint32)
    columns = [a << n, a >> n, a.astype(np.uint32) >> unsigned, 1 << n, 1 << unsigned, 1 << wide]
    columns += [a * (n == 0), np.int32(a < 0) << n]
    yield Launch(shifts, 1, 256, dict(a=a, b=n, out=Out(np.stack(columns, 1))))
    a, b = pairs(edges(np.int64))
    b = b.astype(np.uint64)
    triples = zip(a.tolist(), a.astype(np.int32).tolist(), b.tolist(), strict=True)
    want = np.int32([(comparisons(x, y), comparisons(y, low), x >= y) for x, low, y in triples])
    yield Launch(against_u64, 1, 256, dict(a=a, b=b, out=Out(want)))
    a = integers(1, 16, 2**30, 2**31)
    want = np.stack([a[a * 31 & 15], a, np.where(np.arange(16) % 2, a[0], a)], 1)
    yield Launch(wrapped_offsets, 1, 16, dict(a=a, out=Out(want), n=65536))
