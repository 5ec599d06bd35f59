"""Bit counts, products of bytes, and random numbers, against Python's integers."""

from itertools import product

import numpy as np

from ..case import KERNELS, Case, Output

ROTATIONS = (10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)
EDGES = [0, 1, -1, 0x80, 0x7F00, -(2**15), 2**31, 2**32, -(2**63), 2**63 - 1]

random = np.random.default_rng(0)
pairs = np.vstack([list(product(EDGES, EDGES)), random.integers(-(2**63), 2**63, (28, 2))])


def case(kernel, inputs, expected, ulps=0):
    return Case(
        source=KERNELS / "bits.py",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(len(expected), 1, 1),
        arguments=(*inputs, Output(expected)),
        ulps=ulps,
    )


def count(pair, dtype):
    (a, b), width = pair.astype(dtype).tolist(), np.iinfo(dtype).bits
    bits = f"{a % 2**width:0{width}b}"
    zeros = width - len(bits.lstrip("0")), width - len(bits.rstrip("0"))
    return bits.count("1"), *zeros, (a * b >> width) % 2**64


def counts():
    rows = [[count(pair, dtype) for dtype in "i1 u1 i2 u2 i4 u4 i8 u8".split()] for pair in pairs]
    return case("counts", [pairs], np.array(rows, np.uint64).view(np.int64))


def dots():
    edges = list(product([0x80808080, 0xFFFFFFFF, 0x7F7F7F7F], repeat=3))
    x = np.vstack([edges, random.integers(0, 2**32, (37, 3))]).astype(np.uint32).view(np.int32)
    lanes = [x.view(dtype).astype(np.int64) for dtype in (np.int8, np.uint8)]
    sums = [(a[:, :4] * b[:, 4:8]).sum(1) + x[:, 2] for a, b in product(lanes, lanes)]
    return case("dots", [x], np.stack(sums, 1).astype(np.int32))


def threefry(keys, counters):
    """Each row of four words is one key or one counter."""
    schedule = np.vstack([keys.T, np.bitwise_xor.reduce(keys, 1) ^ 0x1BD11BDA])
    x = counters.T + schedule[:4]
    for step in range(20):
        for left, right, by in zip(
            (0, 2), (3, 1) if step % 2 else (1, 3), ROTATIONS[step % 8], strict=True
        ):
            x[left] += x[right]
            x[right] = (x[right] << by | x[right] >> 32 - by) ^ x[left]
        if step % 4 == 3:
            injection = step // 4 + 1
            x += np.roll(schedule, -injection, 0)[:4]
            x[3] += injection
    return x.T.copy()


def words():
    keys, counters = random.integers(0, 2**32, (2, 32, 4), np.uint32)
    keys[0] = counters[0] = 0
    expected = threefry(keys, counters)
    # Random123's known answer.
    assert expected[0].tolist() == [0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8]
    return case("threefry", [keys, counters], expected)


def fractions(seeds, indices):
    key, counter = (
        np.pad(n.astype(np.int64).view(np.uint32).reshape(-1, 2), [(0, 0), (0, 2)])
        for n in (seeds, indices)
    )
    return (threefry(key, counter)[:, :2] >> 8).astype(np.float32) / 2**24


def draws():
    seeds, indices = pairs.T
    u, narrower = fractions(seeds, indices), fractions(seeds.astype("i4"), indices.astype("u4"))
    angle = np.float32(2 * np.pi) * u[:, 1]
    normal = np.sqrt(-2 * np.log(1 - u[:, 0].astype(np.float64))) * np.cos(angle.astype(np.float64))
    # NumPy's log and cos have other bits than ours, so one case checks the value and one the bits.
    return [
        case("uniform", [pairs], np.stack([u[:, 0], narrower[:, 0]], 1)),
        case("normal", [pairs], normal.astype(np.float32), ulps=4),
        case("normal_is_its_formula", [pairs, u], np.zeros(len(pairs), np.int32)),
    ]


CASES = [counts(), dots(), words(), *draws()]
