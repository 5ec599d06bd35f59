"""Floats that nobody gave a width, as a launch from Python spells them."""

import runpy
from random import Random

import numpy as np
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

TENTH, SPELLED_TENTH = 0.1, np.float32(0.1)
K = np.arange(8)


def launched(kernel, *arguments, **constexprs):
    out = np.zeros(8)
    kernel[1, 8](out, *arguments, **constexprs)
    return out


@pytest.mark.parametrize(
    ("kind", "want"), [(float, K / 7), (ol.f32, np.float32(K) / 7), (np.float32, np.float32(K) / 7)]
)
def test_float_is_kept_apart_from_f32(kind, want):
    @ol.kernel
    def given(out: ol.ptr[ol.f64], T: ol.constexpr):
        out[ol.get_tid_x()] = T(ol.get_tid_x()) / 7

    @ol.kernel
    def captured(out: ol.ptr[ol.f64]):
        out[ol.get_tid_x()] = ol.vec[kind, 2](ol.get_tid_x())[0] / 7

    assert_array_equal(launched(given, T=kind), want)
    assert_array_equal(launched(captured), want)


def test_a_numpy_scalar_is_spelled():
    @ol.kernel
    def scaled(out: ol.ptr[ol.f64], by: ol.constexpr):
        out[ol.get_tid_x()] = ol.get_tid_x() * by

    assert_array_equal(launched(scaled, by=TENTH), K * TENTH)
    assert_array_equal(launched(scaled, by=SPELLED_TENTH), np.float32(K) * SPELLED_TENTH)


def test_dtype_hands_on_the_lack_of_a_width():
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64]):
        part = ol.get_tid_x() / 7
        assert part.dtype == ol.f32
        out[ol.get_tid_x()] = part + part.dtype(ol.get_tid_x()) / 3

    assert_array_equal(launched(kernel), K / 7 + K / 3)


def add_product(total: ol.f32, factor):
    ol.mma(total, factor, factor)


def test_tiles():
    @ol.kernel(block=32)
    def kernel(half: ol.ptr[ol.f16], out: ol.ptr[ol.f64]):
        tile, total, factor = (
            ol.accumulator((16, 16)),
            ol.accumulator((16, 16)),
            ol.smem((16, 16), ol.f16),
        )
        tile += ol.row_index(tile) / 7
        ol.store_tile(ol.row_max(tile) + tile, out, 0, 16)
        ol.store_tile(ol.load_tile((16, 16), half, 0, 16), factor, 0, 16)
        ol.barrier()
        add_product(total, factor)
        for _ in range(2):
            ol.mma(total, factor, factor)
        ol.store_tile(total, out, 256, 16)

    half, out = np.float16(np.arange(256).reshape(16, 16) % 5), np.zeros((2, 16, 16))
    kernel[1](half, out)
    assert_array_equal(out[0], np.broadcast_to(2 * (np.arange(16)[:, None] / 7), (16, 16)))
    assert_array_equal(out[1], 3 * np.float64(half) @ half)


def expression(random, depth):
    """Python gives it a positive value, and the same bits as a kernel."""
    if depth == 0:
        return random.choice(["(k + 1) / n", "0.1", "float(n)", "TABLE[k % 3]", "(k + 0.3)"])
    forms = "({} + {})", "({} * {})", "({}) / ({})", "max({}, {})", "math.sqrt({})", "third({})"
    form = random.choice([*forms, "({} if {} < {} else 0.7)"])
    return form.format(*(expression(random, depth - 1) for _ in range(3)))


def test_random_expressions_have_pythons_values(tmp_path):
    random, count = Random(1), 40
    lines = [f"    out[{count} * k + {i}] = {expression(random, 3)}" for i in range(count)]
    source = tmp_path / "expressions.py"
    source.write_text(
        "import math\nimport oven.language as ol\nTABLE = 0.1, 0.2, 0.7\n"
        "def third(x: float):\n    return x / 3\n"
        "def values(out, k, n):\n" + "\n".join(lines) + "\n"
        "@ol.kernel\ndef kernel(out: ol.ptr[ol.f64], n: int):\n    values(out, ol.get_tid_x(), n)\n"
    )
    module, (got, want) = runpy.run_path(str(source)), np.zeros((2, 8 * count))
    module["kernel"].with_options(fma=False)[1, 8](got, 7)
    for k in range(8):
        module["values"](want, k, 7)
    assert_array_equal(got, want)
