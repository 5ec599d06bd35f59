"""Tiles in control flow, swizzled arrays, and the orders that all targets share."""

import numpy as np
from ml_dtypes import bfloat16

from ..case import KERNELS, Case, Output

random = np.random.default_rng(0)


def case(kernel, *arguments):
    shapes = dict(grid=(1, 1, 1), block=(64, 1, 1))
    return Case(source=KERNELS / "tiles.py", kernel=kernel, arguments=arguments, **shapes)


def through_helpers(a):
    second = (2 * a.T @ a + a @ a) * (np.arange(32) > 0)[:, None]
    expected = np.float32(6 * a @ a - 4 * second)
    return case("through_helpers", np.float16(a), Output(expected), np.int32(5))


def own_accesses(a):
    changed = a + np.eye(32)
    outputs = Output(np.float32(changed @ a)), Output((changed.T + a).astype(bfloat16))
    return case("own_accesses", a.astype(bfloat16), *outputs)


def fused_in_order(row, column):
    """The factors have 20 bits, so each exact sum fits an f64 and is rounded only once."""
    total = np.float32(0)
    for x, y in zip(row, column, strict=True):
        total = np.float32(float(x) * float(y) + float(total))
    return total


def by_halves(rows):
    rows = np.pad(rows, ((0, 0), (0, 32 - rows.shape[1])))
    while rows.shape[1] > 1:
        rows = np.add(*np.hsplit(rows, 2))
    return rows


def fixed_order():
    a, b = (np.float32(random.integers(-(2**20), 2**20, shape)) for shape in [(32, 16), (16, 21)])
    product = np.float32([[fused_in_order(row, column) for column in b.T] for row in a])
    return case("fixed_order", a, b, Output(product), Output(by_halves(product)))


CASES = [
    through_helpers(random.integers(-4, 5, (32, 32))),
    own_accesses(random.integers(-4, 5, (32, 32))),
    fixed_order(),
]
