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


def add_product(total: ol.f32, factor: ol.ptr[ol.f16]):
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


def test_random_expressions_beside_a_meeting_keep_their_bits(tmp_path):
    """They share helpers, a table and a loop with those that meet an f64."""
    random, count = Random(2), 20
    lines = [
        f"        {name}[{count} * k + {i}] = {expression(random, 3)}"
        for i in range(count)
        for name in ("first", "second")
    ]
    source = tmp_path / "expressions.py"
    source.write_text(
        "import math\nimport oven.language as ol\nTABLE = 0.1, 0.2, 0.7\n"
        "def third(x: float):\n    return x / 3\n"
        "def values(first, second, n):\n    for k in range(8):\n" + "\n".join(lines) + "\n"
        "@ol.kernel\ndef kernel(T: ol.constexpr, a: 'ol.ptr[T]', b: ol.ptr, n: int):\n"
        "    values(a, b, n)\n"
    )
    module = runpy.run_path(str(source))
    kernel, (got, want, unused) = module["kernel"].with_options(fma=False), np.zeros((3, 8 * count))
    beside, alone, single = np.zeros((3, 8 * count), np.float32)
    kernel[1, 1](a=got, b=beside, n=7, T=ol.f64)
    kernel[1, 1](a=single, b=alone, n=7, T=ol.f32)
    module["values"](want, unused, 7)
    assert_array_equal(got, want)
    assert_array_equal(beside, alone)


def harmonic(n, start):
    total, other = start, 0.1
    for k in range(n):
        total += 1 / (k + 1)
        other = other * 1.1 if k % 2 else other / 3
    return total, other


def test_each_variable_and_each_turn_has_its_own_width():
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64], single: ol.ptr, n: int):
        for turn in ol.static_range(2):
            results = harmonic(n, 0.1)
            out[turn], single[turn] = results[turn], results[1 - turn]

    single = np.zeros(2, np.float32)
    assert_array_equal(launched(kernel, single, 50)[:2], harmonic(50, 0.1))
    total = other = SPELLED_TENTH
    for k in range(50):
        total += 1 / np.float32(k + 1)
        other = other * 1.1 if k % 2 else other / 3
    assert_array_equal(single, [other, total])


def steps(n):
    x, count = 0.0, 0
    while True:
        x += 1 / n
        if x >= 1:
            return count
        count += 1


def test_an_integer_that_meets_an_f64_is_computed_as_in_python():
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64]):
        out[ol.get_tid_x()] = steps(ol.get_tid_x() + 6)

    assert_array_equal(launched(kernel), [steps(k + 6) for k in range(8)])


def test_a_condition_around_a_meeting():
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64]):
        part = 1 / (ol.get_tid_x() + 3)
        if part > 0.1999999999:
            out[ol.get_tid_x()] = part

    assert_array_equal(launched(kernel), np.where(K < 3, 1 / (K + 3), 0))


def tenth(x: float = 0.1):
    return x


ANNOTATED: float = 0.1


def test_constants_keep_their_lack_of_a_width():
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64]):
        x: float = 0.1
        i, lanes = ol.get_tid_x(), ol.vec[float, 2](x)
        lanes[1] = 0.1
        out[0], out[1], out[2], out[3] = ol.warp_max(x), abs(-x), tenth(), ANNOTATED
        out[4], out[5], out[6] = lanes[i % 2], ((x, 0.1), (0.1, x))[i % 2][i // 4], ol.block_min(x)
        out[7] = ol.fma(x, 1, 0) + 0 * (i * 1e300 + out[0] * 0)

    kernel[1, 1](out := np.zeros(8))
    assert_array_equal(out, TENTH)


def test_float_as_an_element_type_is_f32():
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64]):
        part = ol.get_tid_x() / 7
        first, second = ol.local(1, float), ol.local(1, part.dtype)
        first[0] = second[0] = part
        out[ol.get_tid_x()] = ol.f64(first[0]) + second[0]

    assert_array_equal(launched(kernel), 2 * (np.float32(K) / 7))


@pytest.mark.parametrize("kind", [int, ol.i32, ol.i64])
def test_a_conversion_to_an_integer_rounds_unless_an_f64_depends_on_it(kind):
    @ol.kernel
    def kernel(out: ol.ptr[ol.f64], apart: ol.ptr[ol.i64], T: ol.constexpr):
        x = (ol.get_tid_x() + 2**24) / 1
        out[ol.get_tid_x()], apart[ol.get_tid_x()] = T(x), T(x)

    apart = np.zeros(8, np.int64)
    assert_array_equal(launched(kernel, apart, T=kind), K + 2**24)
    assert_array_equal(apart, np.float32(K + 2**24))
