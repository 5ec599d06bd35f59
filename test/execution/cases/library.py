"""The math functions that scalar_table.py leaves out, against NumPy's extended precision."""

import math
from itertools import product

import numpy as np
from ml_dtypes import bfloat16

from ..case import KERNELS, Case, Output
from ..rounding import every, nearest
from .scalar_table import any_bits, both_signs, specials

COUNT = 256
# Where results overflow, turn subnormal or saturate, and angles next to multiples of a right one.
HARD = [709.78, 709.79, 708.4, 745.1, 745.2, 1023.9, 1074, 88.72, 88.73, 19.1, 9.1, 5.9, 3.9]
HARD += [0.5, 1.5, 2.5, 2**52 - 0.5, 1 - 2**-53, 1 + 2**-52, 1e-9, 1000, 1e22, np.pi, np.pi / 2]
HARD += [6381956970095103 * 2.0**797]
EDGES = [0, -0.0, 1, -1, 0.5, -3, 2, 1e-310, 1e300, np.inf, -np.inf, np.nan]


def erf(x):
    return np.vectorize(math.erf)(x.astype(np.float64))


IN_BOTH_WIDTHS = [np.expm1, np.log10, np.log1p, np.arctan, np.tanh, erf]
OLDER = [np.exp, np.exp2, np.log, np.log2, np.sin, np.cos, lambda x: 1 / np.sqrt(x)]


def case(kernel, ulps, inputs, outputs):
    return Case(
        source=KERNELS / "library.py",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(len(inputs[0]), 1, 1),
        arguments=(*inputs, *map(Output, outputs)),
        ulps=ulps,
    )


def singles(dtype):
    chosen = both_signs([*specials(dtype), *HARD], dtype)
    ordinary = np.random.default_rng(0).normal(0, 3, COUNT // 2).astype(dtype)
    return np.concatenate([chosen, any_bits(COUNT - chosen.size - ordinary.size, dtype), ordinary])


def table(functions, x):
    return np.stack([function(x.astype(np.longdouble)) for function in functions]).astype(x.dtype)


def two_ulps():
    x32, x64 = singles(np.float32), singles(np.float64)
    expected = table(IN_BOTH_WIDTHS, x32), table(IN_BOTH_WIDTHS + OLDER, x64)
    return case("two_ulps", 2, [x32, x64], expected)


def four_ulps():
    others = np.stack([singles(np.float64), np.random.default_rng(1).normal(0, 9, COUNT)], 1)
    x64 = np.vstack([list(product(EDGES, EDGES)), others])
    x32, (x, y) = x64.astype(np.float32), x64.astype(np.longdouble).T
    wide = np.stack([np.arctan2(x, y), x**y, np.tan(x), 1 / (1 + np.exp(-x))])
    expected = np.arctan2(*x32.astype(np.float64).T).astype(np.float32), wide.astype(np.float64)
    return case("four_ulps", 4, [x32, x64], expected)


def one_ulp():
    h, b = every(np.float16)[::64], every(bfloat16)[::64]
    exact = np.tanh(h.astype(np.float64)), np.exp(b.astype(np.float64))
    return case("one_ulp", 1, [h, b], map(nearest, exact, (h.dtype, b.dtype)))


def exact():
    x = singles(np.float64)
    rounded = np.floor(x), np.ceil(x), np.trunc(x), np.rint(x), x.astype(np.float32)
    return case("exact", 0, [x], [np.stack([np.sqrt(x), 1 / x, *rounded])])


with np.errstate(all="ignore"):
    CASES = [two_ulps(), four_ulps(), one_ulp(), exact()]
