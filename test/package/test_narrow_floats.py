"""An integer that a 16-bit float holds gives the bits that it gives as such a float."""

import numpy as np
import oven.language as ol
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_array_equal

COLUMNS = 10


def operations(x, n, row):
    row[0], row[1], row[2], row[3], row[4] = x + n, n - x, x * n, x / n, n / x
    row[5], row[6], row[7], row[8], row[9] = x // n, x % n, x**n, ol.atan2(x, n), ol.fma(x, n, x)


@ol.kernel
def both_ways(T: ol.constexpr, a: "ol.ptr[T]", n: int, out: "ol.ptr[T]"):  # noqa: F821
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    operations(a[i], n, out + i * COLUMNS)
    operations(a[i], T(n), out + (2**16 + i) * COLUMNS)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_every_float_with_integers_that_it_holds(dtype):
    every, out = np.arange(2**16, dtype=np.uint16).view(dtype), np.zeros(2**17 * COLUMNS, dtype)
    for n in 0, 1, 3, -7, 255, 1000, -49152:
        both_ways[256, 256](dtype, every, n, out)
        assert_array_equal(*np.split(np.float32(out), 2))
