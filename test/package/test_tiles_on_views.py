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


def test_a_sum_of_tiles_in_a_loop_starts_from_zero():
    @ol.kernel(block=32)
    def add_rows(a: ol.array, out: ol.array):
        out[:] = sum(ol.load_tile((8,), row) for row in a)

    a, out = np.arange(24, dtype=np.float32).reshape(3, 8), np.ones(8, np.float32)
    for rows in a, a[:0]:
        add_rows[1](rows, out)
        assert_array_equal(out, rows.sum(axis=0))
