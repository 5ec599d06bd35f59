"""Conversions between all kinds of scalar, fp8 storage and bit casts."""

import math
from collections.abc import Iterator

import ml_dtypes
import numpy as np
import oven.language as ol
from harness import BF16, Launch, Out, edges, normal


@ol.kernel
def saturating(a: ol.ptr, out: ol.ptr[ol.i64]):
    t = ol.get_tid_x()
    x, row = a[t], out + 13 * t
    row[0], row[1], row[2], row[3] = ol.i8(x), ol.u8(x), ol.i16(x), ol.u16(x)
    row[4], row[5], row[6], row[7] = int(x), ol.u32(x), ol.i64(x), ol.i64(ol.u64(x))
    row[8], row[9], row[10] = int(ol.f64(x)), bool(x), round(x)
    row[11], row[12] = math.floor(x), math.ceil(ol.f64(x))


@ol.kernel
def from_integers(a: ol.ptr[ol.i64], out: ol.ptr[ol.f64], low: ol.ptr[ol.i8]):
    t = ol.get_tid_x()
    x, row = a[t], out + 7 * t
    row[0], row[1], row[2], row[3] = ol.bf16(x), ol.f16(x), ol.f32(x), ol.f64(ol.u64(x))
    row[4], row[5], row[6], low[t] = ol.f32(ol.u8(x)), ol.f32(ol.u32(x)), ol.bf16(int(x)), x


@ol.kernel
def narrowing(
    a: ol.ptr[ol.f64], half: ol.ptr[ol.f16], brain: ol.ptr[ol.bf16], bits: ol.ptr[ol.u32]
):
    t = ol.get_tid_x()
    half[t], brain[t], bits[t] = a[t], ol.bf16(a[t]), ol.bitcast(float(a[t]), ol.u32)


@ol.kernel
def fp8_loads(a: ol.ptr[ol.f8e4m3], b: ol.ptr[ol.f8e5m2], out: ol.ptr):
    t = ol.get_tid_x()
    out[t], out[256 + t] = a[t], b[t]


@ol.kernel
def fp8_stores(x: ol.ptr, a: ol.ptr[ol.f8e4m3], b: ol.ptr[ol.f8e5m2]):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    a[i], b[i] = x[i], x[i]


def clamp(x: float, dtype: str) -> int:
    return 0 if math.isnan(x) else int(min(max(x, np.iinfo(dtype).min), np.iinfo(dtype).max))


def bf16_of(x: float) -> float:
    """One rounding to 8 bits, for an integer or a float in the normal range."""
    if isinstance(x, float):
        return bf16_of(int(x * 2**80)) / 2**80
    unit = 1 << max(abs(x).bit_length() - 8, 0)
    count, rest = divmod(x, unit)
    return float((count + (2 * rest + count % 2 > unit)) * unit)


def cases() -> Iterator[Launch]:
    more = [
        -2.7,
        2.5,
        3.5,
        127.9,
        -129,
        255.5,
        7e4,
        2**31,
        -(2**31),
        3e9,
        2**32,
        2**63,
        -1e19,
        2**64,
    ]
    a = np.concatenate([edges(np.float32), np.float32(more)])
    kinds = ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "i4")
    rows = [
        [*(clamp(x, k) for k in kinds), x != 0]
        + [clamp(float(rounded(x)), "i4") for rounded in (np.rint, np.floor, np.ceil)]
        for x in a.tolist()
    ]
    want = np.array([[v % 2**64 for v in row] for row in rows], np.uint64).view(np.int64)
    yield Launch(saturating, 1, len(a), dict(a=a, out=Out(want)))
    more = [200, 257, 259, 2049, 2051, 65519, 65520, 2**24 + 1, 2**60 + 2**36 + 1]
    a = np.concatenate([edges(np.int64), np.int64(more)])
    brain = [[bf16_of(x) for x in v.tolist()] for v in (a, a.astype("i4"))]
    columns = [
        brain[0],
        a.astype("f2"),
        a.astype("f4"),
        a.astype("u8").astype("f8"),
        a.astype("u1"),
    ]
    want = np.stack([*columns, a.astype("u4").astype("f4"), brain[1]], 1)
    yield Launch(from_integers, 1, len(a), dict(a=a, out=Out(want), low=Out(a.astype("i1"))))
    ties = [1 + 2.0**-p + d for p in (11, 24) for d in (0, 2.0**-40, -(2.0**-40))]
    a = np.concatenate(
        [
            ties,
            [1 + 2**-8, 1 + 3 * 2**-8, 1.004, 65519.99, 65520, 2.0**-25, 3e-8, -6e-6],
            normal(1, 50, np.float64),
        ]
    )
    results = dict(half=Out(a.astype("f2")), bits=Out(np.float32(a).view("u4")))
    brain = Out(np.array([bf16_of(x) for x in a.tolist()]).astype(BF16))
    yield Launch(narrowing, 1, 64, dict(a=a, brain=brain, **results))
    formats = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
    a, b = (np.arange(256, dtype=np.uint8).view(f) for f in formats)
    values = np.stack([a.astype("f4"), b.astype("f4")])
    yield Launch(fp8_loads, 1, 256, dict(a=a, b=b, out=Out(values)))
    ties = (values + np.roll(values, 1, axis=1)) / 2
    x = np.concatenate([values, ties, np.nextafter(ties, np.inf), values * 1.2]).ravel()
    a, b = (
        Out(np.clip(x, -top, top).astype(f)) for f, top in zip(formats, (448, 57344), strict=True)
    )
    yield Launch(fp8_stores, 8, 256, dict(x=x, a=a, b=b))
