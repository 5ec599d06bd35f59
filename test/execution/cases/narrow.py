"""The floats of 16 and 8 bits: conversions on both sides of every tie, and arithmetic."""

from fractions import Fraction
from itertools import product

import numpy as np
from ml_dtypes import bfloat16, finfo, float8_e4m3fn, float8_e5m2

from ..case import KERNELS, Case, Output
from ..rounding import every, nearest, ties

HALVES = np.float16, bfloat16
QUARTERS = float8_e4m3fn, float8_e5m2
SPECIALS = [0, np.inf, np.nan, 1e-45, 3.4e38]


def case(kernel, threads, inputs, outputs):
    block = min(threads, 1024)
    assert threads % block == 0
    return Case(
        source=KERNELS / "narrow.py",
        kernel=kernel,
        grid=(threads // block, 1, 1),
        block=(block, 1, 1),
        arguments=(*inputs, *map(Output, outputs)),
    )


def around(points, dtype, count):
    """The points and their two neighbours, in both signs, repeated up to `count`."""
    points = np.asarray(points, dtype)
    x = np.concatenate([SPECIALS, points, np.nextafter(points, 0), np.nextafter(points, np.inf)])
    assert 2 * x.size <= count
    return np.resize(np.concatenate([x, -x]), count).astype(dtype)


def from_halves():
    h, b = map(every, HALVES)
    wide = np.stack([h.astype(np.float32), b.astype(np.float32)], 1)
    whole = np.nan_to_num(wide).clip(-(2**15), 2**15 - 1).astype(np.int16)
    swapped = wide[:, 0].astype(bfloat16), wide[:, 1].astype(np.float16)
    return case("from_halves", h.size, [h, b], [wide, whole, *swapped])


def from_f32():
    inputs = [around(ties(half), np.float32, 3 * 2**16) for half in HALVES]
    return case("from_f32", 3 * 2**14, inputs, map(np.ndarray.astype, inputs, HALVES))


def from_f64():
    # Counting from the top keeps the tie that overflows. An odd step gives ties of both kinds.
    points = [*(ties(half)[::-301] for half in HALVES), *map(ties, QUARTERS), [2.0**-25, 1e300]]
    x = around(np.concatenate([*points, [2.0**-134, 1e-300]]), np.float64, 3072)
    return case("from_f64", x.size, [x], [nearest(x, dtype) for dtype in HALVES + QUARTERS])


def from_integers():
    points = [tie << shift for tie in (257, 259, 511) for shift in (0, 9, 16, 22, 23, 45, 54, 55)]
    points += [1, 2049, 2051, 65520, 2**31, 2**63]
    near = [sign * (point + step) for point in points for step in (-1, 0, 1) for sign in (1, -1)]
    x = np.array([n % 2**64 for n in near], np.uint64).view(np.int64)
    exact = np.stack([x.astype(dtype).astype(object) for dtype in ("i8", "u8", "i4", "u4")], 1)
    return case("from_integers", x.size, [x], [nearest(exact, half) for half in HALVES])


def load_fp8():
    inputs = list(map(every, QUARTERS))
    return case("load_fp8", 256, inputs, [np.stack([x.astype(np.float32) for x in inputs] * 2)])


def store_fp8():
    x = around(np.concatenate(list(map(ties, QUARTERS))), np.float32, 1536)
    return case("store_fp8", x.size // 4, [x], [nearest(x, dtype) for dtype in QUARTERS])


def operands(half):
    limits = finfo(half)
    tiny, step = float(limits.smallest_subnormal), float(limits.eps)
    edges = [0, -0.0, tiny, -3 * tiny, limits.smallest_normal, 0.5, -1, limits.max, np.inf, np.nan]
    rows = [(a, b, -0.0) for a, b in product(edges, edges)]
    # Each product is a tie, and an addend that a wider float would lose decides it.
    rows += product([1 + step, 1 + 3 * step, -1 - step], [1536], [tiny, -tiny, 0])
    ordinary = np.random.default_rng(0).standard_normal((256 - len(rows), 3))
    return np.vstack([np.array(rows, np.float64), ordinary]).astype(half)


def exact_fma(a, b, c):
    rough = a * b + c
    return Fraction(a) * Fraction(b) + Fraction(c) if rough and np.isfinite(rough) else rough


def operators(x):
    # A float64 has so many more bits that one operator in it, rounded again, is still exact.
    a, b, c = x.astype(np.float64).T
    ab, ac, bc = (nearest(it, x.dtype).astype(np.float64) for it in (a * b, a * c, b * c))
    fused = a * b + c
    finite = np.isfinite(fused)
    fused[finite] = nearest(np.frompyfunc(exact_fma, 3, 1)(a, b, c)[finite], x.dtype)
    least = np.where((a == b) & np.signbit(a), a, np.where(a == b, b, np.minimum(a, b)))
    scalars = a + b, a - b, a * b, a / b, ab + c, fused, np.sqrt(a), least
    return nearest(np.stack([*scalars, ac - a, bc - b, fused, fused], 1), x.dtype)


def arithmetic():
    inputs = list(map(operands, HALVES))
    return case("arithmetic", 256, inputs, map(operators, inputs))


with np.errstate(all="ignore"):
    CASES = [from_halves(), from_f32(), from_f64(), from_integers()]
    CASES += [load_fp8(), store_fp8(), arithmetic()]
