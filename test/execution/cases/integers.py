"""Integer operators on every pair of awkward values, against Python's unbounded integers."""

from itertools import product

import numpy as np

from ..case import KERNELS, Case, Output

SOURCE = KERNELS / "integers.py"


def operators(name, dtype, out_dtype=np.int64):
    info = np.iinfo(dtype)

    def wrap(value):
        return (value - info.min) % 2**info.bits + info.min

    def results(x, y):
        count = y if 0 <= y < info.bits else info.bits
        quotient, remainder = divmod(x, y) if y else (0, 0)
        power = pow(x, abs(y), 2**info.bits) if y >= 0 or abs(x) == 1 else 0
        values = quotient, remainder, x << count, x >> count, power, wrap(x * y + x) // 3
        return [wrap(value) for value in values]

    edges = info.min, -7, -1, 0, 1, 2, info.bits - 1, info.bits, info.max
    pairs = list(product(sorted(set(map(wrap, edges))), repeat=2))
    a, b = np.array(pairs, dtype).T
    return Case(
        source=SOURCE,
        kernel=name,
        grid=(1, 1, 1),
        block=(len(pairs), 1, 1),
        arguments=(a, b, Output(np.array([results(*pair) for pair in pairs], out_dtype))),
    )


def saturated(value, dtype, rounding=int):
    info = np.iinfo(dtype)
    return 0 if np.isnan(value) else rounding(min(max(value, info.min), info.max))


def saturate():
    sizes = [0.9, 2.5, 3.5, 255.9, 256, 32768, 2**31, 2**32, 2**63, np.inf, np.nan]
    x = np.array([*sizes, *np.negative(sizes)], np.float32)
    types = np.uint8, np.int16, np.int32, np.uint32, np.int64
    rows = [[*(saturated(v, t) for t in types), saturated(v, np.int32, round)] for v in x.tolist()]
    return Case(
        source=SOURCE,
        kernel="saturate",
        grid=(1, 1, 1),
        block=(x.size, 1, 1),
        arguments=(x, Output(np.array(rows, np.int64))),
    )


CASES = [
    operators("of_i8", np.int8),
    operators("of_u16", np.uint16),
    operators("of_i32", np.int32),
    operators("of_u64", np.uint64, np.uint64),
    saturate(),
]
