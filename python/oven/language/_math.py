"""Math, bits and random numbers. All work on host numbers and arrays too, with the same bits."""

import builtins
from typing import Any

import numpy as np

from ._host import each, on_floats, on_integers, on_vectors


def exp(x: Any) -> Any:
    """e to the power `x`."""
    return on_floats(exp, x)


def exp2(x: Any) -> Any:
    """2 to the power `x`."""
    return on_floats(exp2, x)


def expm1(x: Any) -> Any:
    """`exp(x) - 1`, accurate near 0."""
    return on_floats(expm1, x)


def log(x: Any) -> Any:
    """The natural logarithm."""
    return on_floats(log, x)


def log2(x: Any) -> Any:
    """The logarithm to base 2."""
    return on_floats(log2, x)


def log10(x: Any) -> Any:
    """The logarithm to base 10."""
    return on_floats(log10, x)


def log1p(x: Any) -> Any:
    """`log(1 + x)`, accurate near 0."""
    return on_floats(log1p, x)


def sin(x: Any) -> Any:
    """The sine, of radians."""
    return on_floats(sin, x)


def cos(x: Any) -> Any:
    """The cosine, of radians."""
    return on_floats(cos, x)


def tan(x: Any) -> Any:
    """The tangent, of radians."""
    return on_floats(tan, x)


def atan(x: Any) -> Any:
    """The arctangent."""
    return on_floats(atan, x)


def tanh(x: Any) -> Any:
    """The hyperbolic tangent."""
    return on_floats(tanh, x)


def erf(x: Any) -> Any:
    """The error function."""
    return on_floats(erf, x)


def sigmoid(x: Any) -> Any:
    """`1 / (1 + exp(-x))`."""
    return on_floats(sigmoid, x)


def sqrt(x: Any) -> Any:
    """The square root, correctly rounded."""
    return on_floats(sqrt, x)


def rsqrt(x: Any) -> Any:
    """`1 / sqrt(x)`."""
    return on_floats(rsqrt, x)


def floor(x: Any) -> Any:
    """The nearest whole float below."""
    return on_floats(floor, x)


def ceil(x: Any) -> Any:
    """The nearest whole float above."""
    return on_floats(ceil, x)


def trunc(x: Any) -> Any:
    """The nearest whole float towards 0."""
    return on_floats(trunc, x)


def rint(x: Any) -> Any:
    """The nearest whole float, with ties to even."""
    return on_floats(rint, x)


def asin(x: Any) -> Any:
    """The arcsine."""
    return on_floats(asin, x)


def acos(x: Any) -> Any:
    """The arccosine."""
    return on_floats(acos, x)


def sinh(x: Any) -> Any:
    """The hyperbolic sine."""
    return on_floats(sinh, x)


def cosh(x: Any) -> Any:
    """The hyperbolic cosine."""
    return on_floats(cosh, x)


def asinh(x: Any) -> Any:
    """The inverse hyperbolic sine."""
    return on_floats(asinh, x)


def acosh(x: Any) -> Any:
    """The inverse hyperbolic cosine."""
    return on_floats(acosh, x)


def atanh(x: Any) -> Any:
    """The inverse hyperbolic tangent."""
    return on_floats(atanh, x)


def cbrt(x: Any) -> Any:
    """The cube root."""
    return on_floats(cbrt, x)


def erfc(x: Any) -> Any:
    """`1 - erf(x)`, accurate where that is small."""
    return on_floats(erfc, x)


def lgamma(x: Any) -> Any:
    """The natural logarithm of the gamma function's magnitude."""
    return on_floats(lgamma, x)


def hypot(x: Any, y: Any) -> Any:
    """`sqrt(x * x + y * y)`, which overflows only if the result does."""
    return on_floats(hypot, x, y)


def fmod(x: Any, y: Any) -> Any:
    """The remainder that has the sign of `x`."""
    return on_floats(fmod, x, y)


def isfinite(x: Any) -> Any:
    """Whether it is neither infinite nor a NaN."""
    return on_floats(isfinite, x, result=bool)


def ldexp(x: Any, i: Any) -> Any:
    """`x * 2**i` for an integer `i`, rounded once."""
    floats = on_floats(_itself, x)
    scaled = each(ldexp, floats, i)
    return scaled.item() if type(floats) is float and type(i) is int else scaled


def frexp(x: Any) -> tuple[Any, Any]:
    """`m` and the integer `e` for which `x` is `m * 2**e`, with `0.5 <= abs(m) < 1`."""
    return on_floats(_fraction, x), on_floats(_exponent, x, result=np.int32)


def _itself(x: Any) -> Any:
    return x


def _fraction(x: Any) -> Any:
    return frexp(x)[0]


def _exponent(x: Any) -> Any:
    return frexp(x)[1]


def atan2(y: Any, x: Any) -> Any:
    """The angle of the point (x, y)."""
    return on_floats(atan2, y, x)


def pow(x: Any, y: Any) -> Any:
    """`x` to the power `y`, in floats."""
    return on_floats(pow, x, y)


def copysign(x: Any, y: Any) -> Any:
    """`x` with the sign of `y`."""
    return on_floats(copysign, x, y)


def fmin(x: Any, y: Any) -> Any:
    """The smaller one. A NaN is passed over."""
    return on_floats(fmin, x, y)


def fmax(x: Any, y: Any) -> Any:
    """The larger one. A NaN is passed over."""
    return on_floats(fmax, x, y)


def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    return on_floats(fma, a, b, c)


def isnan(x: Any) -> Any:
    """Whether it is a NaN."""
    return on_floats(isnan, x, result=bool)


def isinf(x: Any) -> Any:
    """Whether it is infinite."""
    return on_floats(isinf, x, result=bool)


def abs(x: Any) -> Any:
    """The magnitude."""
    return builtins.abs(x)


def popcount(x: Any) -> Any:
    """The number of bits that are set."""
    return on_integers(popcount, x)


def clz(x: Any) -> Any:
    """The zeros above the highest set bit, or the width for 0."""
    return on_integers(clz, x)


def ctz(x: Any) -> Any:
    """The zeros below the lowest set bit, or the width for 0."""
    return on_integers(ctz, x)


def mulhi(a: Any, b: Any) -> Any:
    """The upper half of the exact product."""
    return on_integers(mulhi, a, b)


def dot4(a: Any, b: Any, acc: Any) -> Any:
    """`acc` plus the products of two vectors of four `i8` or `u8`, as an `i32`."""
    return on_vectors(dot4, a, b, np.int32(acc), result=np.int32, shape=())


def threefry(key: Any, counter: Any) -> Any:
    """Threefry-4x32 with 20 rounds, on vectors of four `u32`."""
    return on_vectors(threefry, np.uint32(key), np.uint32(counter), result=np.uint32, shape=(4,))


def rand(seed: Any, i: Any) -> Any:
    """An `f32` in [0, 1) that depends only on the two integers."""
    return each(rand, seed, i, result=np.float32)


def randn(seed: Any, i: Any) -> Any:
    """Like `rand`, from the standard normal distribution."""
    return each(randn, seed, i, result=np.float32)
