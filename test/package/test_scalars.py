"""A number arrives as it is, or rounded if it is a float, or is refused."""

import enum
from decimal import Decimal
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np
import oven
import oven.language as ol
import pytest


class Size(enum.IntEnum):
    LARGE = 7


class Index:
    def __index__(self):
        return 7


@cache
def keeper(dtype):
    @ol.kernel(block=1)
    def keep(out: ol.ptr[ol.f64], a: dtype):
        out[0] = a

    return keep


def passed(kernel, *value):
    out = np.zeros(1)
    kernel[1](out, *value)
    return out[0]


@pytest.mark.parametrize(
    ("dtype", "values", "expected"),
    [
        (bool, [True, 1, np.True_, np.uint8(1), np.array(True)], 1),
        (ol.u8, [7, np.int64(7), np.array(7), Size.LARGE, Index()], 7),
        (ol.f16, [0.5, np.longdouble(0.5), ml_dtypes.bfloat16(0.5), np.array(0.5)], 0.5),
        (ol.f16, [np.inf, np.float32("inf"), np.longdouble("inf")], np.inf),
        (ol.f32, [2**127, 2**127 + 1], 2.0**127),
        (ol.f64, [-(10**300)], -1e300),
        (ol.f8e4m3, [448, 447.0], 448),
    ],
)
def test_a_number_that_fits_arrives(dtype, values, expected):
    assert [passed(keeper(dtype), value) for value in values] == [expected] * len(values)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (bool, [2, -1, np.int8(2), 2**200]),
        (ol.u8, [-1, 256, np.int8(-1), np.array(256), 2**64, 2**200, -(10**5000)]),
        (ol.f16, [70000, 70000.0, np.float32(-70000)]),
        (ol.f32, [1e39, 10**39, np.float64(1e39), np.array(1e39)]),
        (ol.f64, [10**400, np.longdouble("1e400")]),
        (ol.f8e4m3, [1000, -1000.0, np.inf]),
    ],
    ids=lambda it: getattr(it, "__name__", ""),
)
def test_a_number_out_of_range_overflows(dtype, values):
    for value in values:
        with pytest.raises(OverflowError, match="`a` is .* does not fit"):
            passed(keeper(dtype), value)


@pytest.mark.parametrize("dtype", [bool, ol.u8])
def test_a_float_is_no_integer(dtype):
    for value in 1.0, 0.5, np.float32(1), ml_dtypes.bfloat16(1), np.array(1.0), np.nan:
        with pytest.raises(TypeError, match="`a` must be a number of type"):
            passed(keeper(dtype), value)


@ol.kernel(block=1)
def constant(out: ol.ptr[ol.f64], a: ol.constexpr):
    out[0] = a % 1000


@pytest.mark.parametrize("kind", [Decimal, Fraction])
def test_an_exact_fraction_counts_as_a_float(kind):
    assert passed(keeper(ol.f64), kind("0.1")) == 0.1
    with pytest.raises(TypeError, match="`a` must be a number of type u8"):
        passed(keeper(ol.u8), kind(1))
    with pytest.raises(OverflowError, match="does not fit"):
        passed(keeper(ol.f64), kind("1e400"))


NO_NUMBERS = [
    *(1 + 0j, np.complex64(1), np.complex128(1), np.array(1j)),
    *("1", b"1", np.str_("1"), np.array("1"), np.array("1", object), None, [1], np.ones(1, int)),
    *(np.timedelta64(1, "ns"), np.array(1, "m8[ns]"), np.datetime64(1, "ns"), np.ma.masked),
]


@pytest.mark.parametrize("value", NO_NUMBERS, ids=repr)
def test_what_is_no_real_number_is_refused(value):
    for kernel in keeper(bool), keeper(ol.u8), keeper(ol.f64):
        with pytest.raises(TypeError, match="`a` must be a number"):
            passed(kernel, value)
    # A `constexpr` may be one of these, but `%` takes none.
    is_constexpr = isinstance(value, str | list | complex | np.complex64 | None)
    with pytest.raises(oven.CompilationError if is_constexpr else TypeError, match="number"):
        passed(constant, value)
    with pytest.raises(oven.CompilationError if is_constexpr else TypeError, match="number"):
        oven.compile(constant, "sm_90", defines={"a": value})


def test_huge_constexprs_are_told_apart():
    values = 2**200, 2**200 + 1, 2**2000
    assert [passed(constant, a) for a in values] == [a % 1000 for a in values]
    with pytest.raises(OverflowError, match="`a` is over the limit"):
        passed(constant, 2**5000)


@pytest.mark.parametrize(("value", "error"), [(1.5, TypeError), (256, OverflowError)])
def test_defaults_and_specialised_values_are_no_exception(value, error):
    @ol.kernel(block=1, specialize=("a",))
    def keep(out: ol.ptr[ol.f64], a: ol.u8 = value):
        out[0] = a

    for given in (), (value,):
        with pytest.raises(error, match="`a`"):
            passed(keep, *given)


@pytest.mark.parametrize(
    "size",
    [1.0, -1, 2**32 + 1, np.float32(1), np.array(1.0), Fraction(1), "1", np.timedelta64(1, "ns")],
    ids=repr,
)
def test_a_launch_takes_only_whole_numbers(size):
    for launch in size, ((1, size),), (1, size), (1, 1, size):
        with pytest.raises(ValueError, match="the (grid|block|shared memory) must be"):
            constant[launch]
