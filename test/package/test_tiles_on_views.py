"""Tiles take any view that NumPy makes."""

import runpy

import numpy as np
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from execution.toolchain import ROOT


def test_the_example_multiplies_transposed_reversed_and_stepped_views():
    matmul = runpy.run_path(str(ROOT / "examples/matmul_arrays.py"))["matmul"]
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 70, 70)).astype(np.float16)
    a, b, c = a[:35].T[::-1], b[:24].T[::2], np.zeros((24, 70), np.float32).T
    matmul[(1, 2)](a, b, c)
    assert_array_equal(c, a.astype(np.float32) @ b)


def test_a_tile_of_indices_is_checked():
    @ol.kernel(block=32)
    def fill(a: ol.array, start: int):
        a[start + ol.arange(5)] = 1

    a = np.zeros(6, np.float32)
    fill[1](a, 1)
    assert_array_equal(a, [0, 1, 1, 1, 1, 1])
    for start in 2, -1:
        with pytest.raises(Exception, match="an index of `a` is out of bounds"):
            fill[1](a, start)
