"""What `int` makes of a 64-bit number stays whole in a kernel where it meets a 64-bit type."""

import math
from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out

REALS = np.array([5e9, -5e9 - 0.5, 2.5, -7.75, 2.0**31, 2.0**53 + 2, 123456789012.6, 0])
LONGS = np.array([5 * 10**9, -(2**40) - 3, 7, -1, 2**31, 2**32, 2**55 + 1, 0])


def after(i: int) -> int:
    return i + 1


def is_below(a: int, b: int):
    return a < b


def difference(a: float, b: float):
    return a - b


@ol.kernel
def from_floats(a: ol.ptr[ol.f64], out: ol.ptr[ol.i64], clamped: ol.ptr[int]):
    t = ol.get_tid_x()
    x, row = a[t], out + 8 * t
    row[0], row[1], row[2], row[3] = int(x), round(x), math.floor(x), math.ceil(x)
    row[4], row[5], row[6] = math.trunc(x) // 7 + t, ol.i32(x), int(ol.vector(x, x))[1]
    row[7] = ol.shuffle_xor(max(int(x), 0) if t % 2 else t, 1)
    clamped[t] = max(int(x), -(2**31))


@ol.kernel
def from_integers(a: ol.ptr[ol.i64], out: ol.ptr[ol.i64], low: ol.ptr[int], bits: ol.ptr):
    t = ol.get_tid_x()
    x, row, total = a[t], out + 9 * t, 0
    for k in range(int(x), int(x) + 3):
        total += k
    row[0], row[1], row[2], row[3] = int(x), int(ol.u64(x)), after(x), total
    row[4], row[5], row[6] = -int(x) >> 3, ol.i32(x), (int(x), t)[t % 2]
    row[7], row[8] = ol.vector(x, x + 1)[int(x) & 1], ol.clz(int(x))
    low[t], bits[t] = int(x), ol.bitcast(int(x & 0xFFFF), ol.f32)


@ol.kernel
def only_32_bits_are_met(a: ol.ptr[ol.i64], x: ol.ptr[ol.f64], out: ol.ptr[int]):
    t = ol.get_tid_x()
    out[t], out[8 + t], out[16 + t] = int(a[t]) * 40503 % 1000, int(x[t]), int(ol.u64(a[t])) < 0


@ol.kernel
def integer_annotation(a: ol.ptr[ol.i64], out: ol.ptr[int]):
    out[ol.get_tid_x()] = is_below(a[ol.get_tid_x()], 8)


@ol.kernel
def float_annotation(a: ol.ptr[ol.f64], out: ol.ptr, scale: float):
    x = a[ol.get_tid_x()]
    out[ol.get_tid_x()] = difference(x + 4, x) * scale


def cases() -> Iterator[Launch]:
    t, limits = np.arange(8), (-(2**31), 2**31 - 1)
    whole, clamped = np.int64(REALS), np.int32(np.clip(REALS, *limits))
    columns = [whole, *(np.int64(f(REALS)) for f in (np.rint, np.floor, np.ceil)), whole // 7 + t]
    columns += [clamped, whole, np.where(t % 2, np.maximum(whole, 0), t)[t ^ 1]]
    results = dict(out=Out(np.stack(columns, 1)), clamped=Out(clamped))
    yield Launch(from_floats, 1, 8, dict(results, a=REALS))

    x, low = LONGS, LONGS.astype("i4")
    columns = [x, x, x + 1, 3 * x + 3, -x >> 3, low, np.where(t % 2, t, x), x + (x & 1)]
    columns += [[32 - (k % 2**32).bit_length() for k in x.tolist()]]
    results = dict(out=Out(np.stack(columns, 1)), low=Out(low), bits=Out((low & 0xFFFF).view("f4")))
    yield Launch(from_integers, 1, 8, dict(results, a=x))

    want = np.stack([low * 40503 % 1000, clamped, low < 0])
    yield Launch(only_32_bits_are_met, 1, 8, dict(a=x, x=REALS, out=Out(want)))
    yield Launch(integer_annotation, 1, 8, dict(a=x, out=Out(np.int32(x < 8))))
    yield Launch(float_annotation, 1, 8, dict(a=REALS, out=Out(np.full(8, 2, "f4")), scale=0.5))
