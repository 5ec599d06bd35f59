"""Bit counting, high products, integer powers and random numbers."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out, edges, pairs


def count_bits(a, b, out):
    t = ol.get_tid_x()
    x, y, row = a[t], b[t], out + 6 * t
    row[0], row[1], row[2] = ol.popcount(x), ol.clz(x), ol.ctz(x)
    row[3], row[4], row[5] = ol.mulhi(x, y), x ** (y & 7), x**y


@ol.kernel
def on_i32(a: ol.ptr[ol.i32], b: ol.ptr[ol.i32], out: ol.ptr[ol.i32]):
    count_bits(a, b, out)


@ol.kernel
def on_u64(a: ol.ptr[ol.u64], b: ol.ptr[ol.u64], out: ol.ptr[ol.u64]):
    count_bits(a, b, out)


@ol.kernel
def known_answers(key: ol.ptr[ol.u32], counter: ol.ptr[ol.u32], out: ol.ptr[ol.u32]):
    i = 4 * ol.get_tid_x()
    ol.vstore(ol.threefry(ol.vload(key, i), ol.vload(counter, i)), out, i)


@ol.kernel
def draws(uniform: ol.ptr, bell: ol.ptr, seed: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    uniform[i], bell[i] = ol.rand(seed, i), ol.randn(seed, i)


def cases() -> Iterator[Launch]:
    for kernel, dtype, bits in ((on_i32, "i4", 32), (on_u64, "u8", 64)):
        a, b = pairs(edges(dtype))
        rows = []
        for x, y in zip(a.tolist(), b.tolist(), strict=True):
            counts = (x % 2**bits).bit_count(), bits - (x % 2**bits).bit_length()
            lowest = (x & -x).bit_length() - 1 if x else bits
            powers = x ** (y & 7), pow(x, abs(y), 2**bits) if y >= 0 or abs(x) == 1 else 0
            rows.append([v % 2**bits for v in (*counts, lowest, x * y >> bits, *powers)])
        yield Launch(kernel, 1, 256, dict(a=a, b=b, out=Out(np.uint64(rows).astype(dtype))))
    # The three known answers that Random123 publishes for Threefry-4x32 with 20 rounds.
    plain = [[0] * 4, [0xFFFFFFFF] * 4]
    counter = np.uint32([*plain, [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344]])
    key = np.uint32([*plain, [0xA4093822, 0x299F31D0, 0x082EFA98, 0xEC4E6C89]])
    want = [
        [0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8],
        [0x2A881696, 0x57012287, 0xF6C7446E, 0xA16A6732],
        [0x59CD1DBB, 0xB8879579, 0x86B5D00C, 0xAC8B6D84],
    ]
    yield Launch(known_answers, 1, 3, dict(key=key, counter=counter, out=Out(np.uint32(want))))
    # The bits of rand and randn are open, so only moments and range are checked, at 5 sigma.
    blank = np.full(2048, np.nan, np.float32)
    uniform = Out(
        np.float32([0.5, 12**-0.5, 1]),
        blank,
        atol=0.032,
        view=lambda v: np.float32([v.mean(), v.std(), ((v >= 0) & (v < 1)).all()]),
    )
    bell = Out(np.float32([0, 1]), blank, atol=0.11, view=lambda v: np.float32([v.mean(), v.std()]))
    yield Launch(draws, 8, 256, dict(uniform=uniform, bell=bell, seed=12345))
