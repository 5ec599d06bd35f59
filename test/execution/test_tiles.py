"""Products of random shapes, types and blocks give NumPy's result, and pass the checker.

The factors are small integers, so every order of summing gives the same bits.
"""

import os
import random
from string import Template

import numpy as np
import pytest
from ml_dtypes import bfloat16

from .case import Case, Output, poison
from .check import check
from .cpu import on_cpu
from .routes import oven, oven_binary
from .simulator import simulate
from .toolchain import attempt

SEEDS = range(*map(int, os.environ.get("OVEN_SEEDS", "0:3").split(":")))
# A factor's type and the sum's, in `ol` and in NumPy.
HALVES = [("f16", np.float16, "f32", np.float32), ("bf16", bfloat16, "f32", np.float32)]
OTHERS = [
    ("f32", np.float32, "f32", np.float32),
    ("f64", np.float64, "f64", np.float64),
    ("i8", np.int8, "i32", np.int32),
    ("u8", np.uint8, "i64", np.int64),
]
BLOCKS = [(32, 1, 1), (64, 1, 1), (16, 8, 1), (96, 1, 1), (8, 8, 4), (50, 1, 1)]

KERNEL = Template("""
import oven.language as ol

T, S = ol.$factor, ol.$sum

@ol.kernel(block=$block)
def product(a: ol.ptr[T], b: ol.ptr[T], c: ol.ptr[S], out: ol.ptr[S], narrow: ol.ptr[T],
            by_row: ol.ptr[S], skip: int, stride: int, rows: int, cols: int):
    right = ol.smem((2, *$right), dtype=T)
    ol.copy_tile(right[1], b, skip, stride)
    if $in_registers:
        left = ol.load_tile($left, a, skip, stride)
    else:
        left = ol.smem($left, dtype=T)
        ol.copy_tile(left, a, skip, stride)
    ol.commit_copies()
    ol.wait_copies()
    ol.barrier()
    total = ol.load_tile($shape, c, skip, stride, rows, cols)
    ol.mma(total, left, right[1], trans_a=$trans_a, trans_b=$trans_b, tf32=$tf32)
    total += 100 * ol.row_index(total) - ol.col_index(total)
    ol.store_tile(total, out, skip, stride, rows, cols)
    ol.store_tile(T(int(total) & 63), narrow, skip, stride, rows, cols)
    if $reduces:
        ol.store_tile(ol.row_sum(total - ol.row_min(total)) + ol.row_max(total), by_row, 0, 1)
""")


def random_case(seed, folder):
    pick, numbers = random.Random(seed).choice, np.random.default_rng(seed)
    factor, factor_type, total, total_type = pick(HALVES * 3 + OTHERS + OTHERS[:1])
    is_regular = pick([True, True, False])
    m, n = (pick([8, 16, 24, 32, 48, 64] if is_regular else [1, 5, 17, 32, 40]) for _ in "mn")
    k = pick([16, 32, 48] if is_regular else [1, 7, 16, 24])
    flags = {
        name: pick([False, True]) for name in "trans_a trans_b tf32 in_registers reduces".split()
    }
    skip, stride = pick([(0, 64), (16, 80), (0, 72), (1, 64), (0, 67), (2, 66)])
    rows, cols = pick([(m, n), (m + 3, n + 100), (m - 3, n - 1), (m, n // 2)])
    block = pick(BLOCKS)
    left, right = (k, m) if flags["trans_a"] else (m, k), (n, k) if flags["trans_b"] else (k, n)
    source = folder / "product.py"
    shapes = dict(block=block, shape=(m, n), left=left, right=right)
    source.write_text(KERNEL.substitute(flags, factor=factor, sum=total, **shapes))

    def window(buffer, height, width):
        return buffer[skip:].reshape(64, stride)[: max(height, 0), : max(width, 0)]

    size, low = skip + 64 * stride, 0 if factor == "u8" else -4
    a, b, c = numbers.integers(low, 200 if factor == "u8" else 5, (3, size))
    inside = min(rows, m), min(cols, n)
    x, y = window(a, *left), window(b, *right)
    want = (x.T if flags["trans_a"] else x) @ (y.T if flags["trans_b"] else y)
    window_of = np.s_[: max(inside[0], 0), : max(inside[1], 0)]
    want[window_of] += window(c, *inside)
    want += 100 * np.arange(m)[:, None] - np.arange(n)
    out, narrow, by_row = poison(size, total_type), poison(size, factor_type), poison(m, total_type)
    window(out, *inside)[:], window(narrow, *inside)[:] = want[window_of], want[window_of] % 64
    if flags["reduces"]:
        by_row[:] = (want - want.min(1, keepdims=True)).sum(1) + want.max(1)
    inputs = a.astype(factor_type), b.astype(factor_type), c.astype(total_type)
    outputs = map(Output, (out, narrow, by_row))
    arguments = *inputs, *outputs, *np.int32([skip, stride, rows, cols])
    return Case(source=source, kernel="product", grid=(1, 1, 1), block=block, arguments=arguments)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_product(seed, tmp_path):
    case = random_case(seed, tmp_path)
    check(case, on_cpu("cpu"))
    check(case, simulate(oven(case.source, "sm_90" if seed % 4 else "sm_75")))
    assert oven_binary(case.source, ("gfx942", "gfx1100", "gfx1201")[seed % 3], "hsaco")

    size = case.arguments[0].size
    buffers = [f"{name}=zeros:{size}" for name in "a b c out narrow by_row".split()]
    sizes = map("{}={}".format, "skip stride rows cols".split(), case.arguments[6:])
    done = attempt("oven", "check", case.source, "--grid", "1", *buffers, *sizes)
    assert done.returncode == 0, done.stderr
