"""Closures, generators and their kin compute what CPython does. A function may be a `constexpr`."""

import math
import operator
from pathlib import Path

import ml_dtypes
import numpy as np
import oven
import oven.language as ol
import pytest

from . import python_forms
from .python_forms import FORMS, every_form

DATA = np.random.default_rng(0).integers(-4, 8, 32, np.int32)
BLOCK = 12, 5
OFFSET = 1
SETTINGS = {"scale": 2, "unused": object()}


def in_cpython():
    def result(form, a, b):
        line = DATA[a + b : a + b + 6].astype(np.int64)
        return form(a, b, line[: a % 6], line.reshape(3, 2))

    places = [(a, b) for b in range(BLOCK[1]) for a in range(BLOCK[0])]
    return {form.__name__: [int(result(form, *place)) for place in places] for form in FORMS}


def by_form(out):
    rows = out.reshape(len(FORMS), -1).tolist()
    return {form.__name__: row for form, row in zip(FORMS, rows, strict=True)}


def test_live_functions_agree_with_cpython():
    out = np.zeros(len(FORMS) * math.prod(BLOCK), np.int64)
    every_form[1, BLOCK](DATA, out)
    assert by_form(out) == in_cpython()


def test_a_file_gives_the_same_code():
    live = oven.compile(every_form).mlir
    assert oven.compile(Path(python_forms.__file__)).mlir == live


@ol.kernel
def combine(out: ol.ptr[ol.f64], op: ol.constexpr):
    out[0] = op(out[0], out[1])


def combined(op):
    out = np.array([3.0, 4.0])
    combine[1, 1](out, op)
    return out[0]


@pytest.fixture
def compilations(monkeypatch):
    made, instantiate = [], oven.Kernel._instantiate
    monkeypatch.setattr(
        oven.Kernel, "_instantiate", lambda *given: made.append(1) or instantiate(*given)
    )
    return made


def test_any_function_is_a_constexpr():
    def nested(a, b, c=10):
        return a * b + c

    pair = lambda a, b: a - b, lambda a, b: (lambda c: c / a)(b * 6)  # fmt: skip
    for op in max, operator.mul, math.copysign, nested, *pair:
        assert combined(op) == op(3.0, 4.0)


def test_a_function_is_compiled_again_only_if_it_differs(compilations, monkeypatch):
    for scale in 2, 5, 2, 5, 2.0:
        assert combined(lambda a, b: a * scale + OFFSET) == 3 * scale + 1  # noqa: B023
    assert len(compilations) == 3

    def offset():
        return combined(lambda a, b: a + OFFSET * SETTINGS["scale"])

    assert offset() == offset() == 5
    monkeypatch.setitem(globals(), "OFFSET", 10)
    assert offset() == 23
    monkeypatch.setitem(SETTINGS, "scale", 3)
    assert offset() == offset() == 33
    assert len(compilations) == 6


def test_a_changed_dictionary_is_seen(monkeypatch):
    @ol.kernel
    def total(out: ol.ptr[int]):
        out[0] = SETTINGS["scale"] + SETTINGS.get("extra", 0)

    out = np.zeros(1, np.int32)
    for name, expected in ("scale", 7), ("extra", 14):
        monkeypatch.setitem(SETTINGS, name, 7)
        total[1, 1](out)
        assert out[0] == expected


def test_strings_tuples_and_dtypes_are_constexprs():
    @ol.kernel
    def pick(out: ol.ptr[ol.f64], mode: ol.constexpr, taps: ol.constexpr, T: ol.constexpr):
        out[0] = T(sum(taps) if mode == "sum" else max(taps) if mode is not None else 0.1)

    out = np.zeros(1)
    for mode, taps, dtype, expected in (
        ("sum", (1, 2), np.dtype("f4"), 3),
        ("max", (1, 2), np.dtype("f4"), 2),
        ("max", (1, 2.5), np.float32, 2.5),
        (None, (), np.dtype("f2"), np.float16(0.1)),
        (None, (), ml_dtypes.bfloat16, ml_dtypes.bfloat16(0.1)),
    ):
        pick[1, 1](out, mode, taps, dtype)
        assert out[0] == float(expected)


def test_a_sum_has_the_type_of_its_items_in_a_loop_too():
    @ol.kernel
    def sums(x: ol.ptr[ol.u8], out: ol.ptr[int], n: int):
        out[0], out[1] = sum(x[k] for k in range(4)), sum(x[k] for k in range(n))
        lanes = sum(ol.vector(k, 1) for k in range(n))
        out[2], out[3] = lanes

    x, out = np.full(4, 100, np.uint8), np.zeros(4, np.int32)
    sums[1, 1](x, out, 4)
    assert out.tolist() == [144, 144, 6, 4]


def test_a_closure_changes_the_tiles_and_vectors_that_it_captures():
    @ol.kernel(block=32)
    def products(out: ol.ptr, n: int):
        ones, v = ol.smem((16, 16), ol.f16), ol.vector(0.0, 0.0)
        for k in range(ol.get_tid_x(), 256, 32):
            ol.store(1, ones, k)
        ol.barrier()
        acc = ol.accumulator((16, 16))

        def step():
            ol.mma(acc, ones, ones)
            v[1] += 1

        for _ in range(n):
            step()
        ol.store_tile((lambda: acc + n)(), out, 0, 16)
        out[256] = v[1]

    out = np.zeros(257, np.float32)
    products[1, 32](out, 3)
    assert out.tolist() == [51] * 256 + [3]


def test_an_unspelled_float_keeps_its_width_through_generators_and_closures():
    @ol.kernel
    def series(out: ol.ptr[ol.f64], n: int):
        third = 1 / n
        out[0] = sum(1 / k for k in range(1, n + 1))
        out[1] = sum(map(lambda k: third / k, (1, 2, n)))

    out = np.zeros(2)
    series[1, 1](out, 3)
    assert out.tolist() == [1 + 1 / 2 + 1 / 3, 1 / 3 + 1 / 3 / 2 + 1 / 3 / 3]


@pytest.mark.parametrize(
    "form, message",
    [
        (lambda n: max(k for k in range(n)), "the iterable is not empty"),
        (lambda n: {1: 2, 3: 4}[n], "the dictionary has the key"),
        (lambda n: sum(a for a, _ in zip(range(n), (1,), strict=True)), "have one length"),
    ],
)
def test_what_python_raises_fails_the_launch(form, message):
    @ol.kernel
    def call(out: ol.ptr[int]):
        out[0] = form(out[0])

    with pytest.raises(oven.KernelError, match=message):
        call[1, 1](np.zeros(1, np.int32))
