"""Complex numbers, `cmath` and the less common functions of `math`, against CPython."""

import cmath
import math

import numpy as np
import oven.language as ol
import pytest
from numpy.testing import assert_allclose, assert_array_equal

Z, W = np.random.default_rng(0).normal(0, 2, (2, 80)).view(np.complex128)
Z[:4], W[:4] = [-4, complex(-4, -0.0), 1e-9j + 1, 3j], [2, -3, 0.5, 0]
W[3] = 1j


@ol.kernel
def apply(z: ol.array, w: ol.array, out: ol.array, function: ol.constexpr):
    (i,) = ol.position(1)
    for at, result in enumerate(function(z[i], w[i])):
        out[i, at] = result


def both(function, z, w, dtype):
    z, w = z.astype(dtype), w.astype(dtype)
    expected = np.array([function(*pair) for pair in zip(z.tolist(), w.tolist(), strict=True)])
    out = np.zeros(expected.shape, dtype)
    apply.over(len(z))(z, w, out, function)
    return out, expected.astype(dtype)


def arithmetic(z, w):
    total = 0
    for k in range(int(abs(w.real))):
        total += z * k
    tests = z == w, z != z.real, bool(z - z), cmath.isfinite(z), cmath.isnan(w)
    powers = z**2, z**-3, z**0, (1 + 2j) ** 2 / 3j, z ** round(w.real)
    return z + w, 1 - z, z * w, -z / w, 2 / z, z / w.real**0, total, z.conjugate(), *tests, *powers


def test_arithmetic_has_cpythons_values():
    assert_array_equal(*both(arithmetic, Z, W, np.complex128))


def functions(z, w):
    powers = cmath.exp(z), cmath.log(z), cmath.log10(z), cmath.sqrt(z), z**w, 2**z, z**0.5
    waves = cmath.sin(z), cmath.cos(z), cmath.tan(z), cmath.sinh(z), cmath.cosh(z), cmath.tanh(z)
    return *powers, *waves, abs(z), cmath.rect(*cmath.polar(z)), cmath.exp(1j * cmath.pi / 3)


@pytest.mark.parametrize(("dtype", "error"), [(np.complex64, 4e-6), (np.complex128, 1e-14)])
def test_functions_are_near_cpythons(dtype, error):
    assert_allclose(*both(functions, Z, W, dtype), rtol=error)


def test_unspelled_parts_have_the_width_that_is_needed():
    @ol.kernel
    def roots(out: ol.array, scale: ol.c64):
        (k,) = ol.position(1)
        out[k] = cmath.exp(2j * math.pi * k / len(out))
        out.imag[k] += (ol.warp_sum(scale) / len(out)).imag

    for dtype, error in (np.complex64, 1e-6), (np.complex128, 1e-15):
        out = np.zeros(8, dtype)
        roots.over(8)(out, 1 + 2j)
        assert_allclose(out, np.exp(2j * np.pi * np.arange(8) / 8) + 2j, rtol=error)


def test_print(capfd):
    @ol.kernel
    def show(z: complex):
        print(z, f"{z:.2f}", 2j, 1.5 - 1j)

    show[1, 1](np.complex64(1 - 0.5j))
    assert capfd.readouterr().out == "(1-0.5j) 1.00-0.50j 2j (1.5-1j)\n"


def inexact(x, y):
    inside, above = x / (abs(x) + 1), abs(x) + 1
    inverse = math.asin(inside), math.acos(inside), math.asinh(x), math.acosh(above)
    others = math.sinh(x), math.cosh(x), math.cbrt(x), math.erfc(x), math.lgamma(above + 2)
    return *inverse, *others, math.hypot(x, y), math.hypot(x, y, 1), math.degrees(x), math.lgamma(5)


def exact(x, y):
    scaled = math.ldexp(x, int(y * 40) % 200 - 180)
    return math.fmod(x, y), scaled, *math.frexp(x), math.isfinite(x), *math.frexp(0.3)[1:]


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-5), (np.float64, 1e-14)])
def test_the_rest_of_math(dtype, error):
    x, y = Z.real[4:].copy(), W.real[4:]
    assert_allclose(*both(inexact, x, y, dtype), rtol=error)
    x[:4] = 0, np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal * 5, -np.finfo(dtype).tiny
    y = np.where(np.arange(len(y)) < 4, 4.0, y)
    assert_array_equal(*both(exact, x, y, dtype))


def test_the_host_has_them_too():
    assert (ol.hypot(3, 4), ol.ldexp(3.0, 2), ol.frexp(8.0)) == (5, 12, (0.5, 4))
    assert ol.c64(0.1, 2) == np.complex64(0.1 + 2j) and type(ol.c128(1j)) is np.complex128
