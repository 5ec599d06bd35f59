"""Every math function in every float type, at the accuracy that the manual gives it."""

# ruff: noqa: F821
from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import BF16, Launch, Out, edges, normal, pairs


@ol.kernel
def evaluate(
    T: ol.constexpr, a: ol.ptr[T], b: ol.ptr[T], near: ol.ptr[T], loose: ol.ptr[T], exact: ol.ptr[T]
):
    t = ol.get_tid_x()
    x, y, row = a[t], b[t], near + 13 * t
    row[0], row[1], row[2], row[3] = ol.exp(x), ol.exp2(x), ol.expm1(x), ol.log(x)
    row[4], row[5], row[6], row[7] = ol.log2(x), ol.log10(x), ol.log1p(x), ol.sin(x)
    row[8], row[9], row[10], row[11] = ol.cos(x), ol.atan(x), ol.tanh(x), ol.erf(x)
    row[12] = ol.rsqrt(x)
    row = loose + 5 * t
    row[0], row[1], row[2] = ol.tan(x), ol.sigmoid(x), ol.atan2(x, y)
    row[3], row[4] = ol.pow(x, y), x**2
    row = exact + 10 * t
    row[0], row[1], row[2], row[3] = ol.floor(x), ol.ceil(x), ol.trunc(x), ol.rint(x)
    row[4], row[5], row[6] = ol.sqrt(x), ol.abs(x), ol.isnan(x) + 2 * ol.isinf(x)
    row[7], row[8], row[9] = (
        ol.copysign(x, 1.0 if y != y else y),
        abs(ol.fmin(x, y)),
        abs(ol.fmax(x, y)),
    )


@ol.kernel
def forced_fma(a: ol.ptr, b: ol.ptr, c: ol.ptr, out: ol.ptr):
    t = ol.get_tid_x()
    out[t] = ol.fma(a[t], b[t], c[t])


@ol.kernel
def approximations(a: ol.ptr, b: ol.ptr, out: ol.ptr):
    t = ol.get_tid_x()
    x, y, row = a[t], b[t], out + 6 * t
    row[0], row[1], row[2] = ol.fast.exp(x), ol.fast.exp2(x), ol.fast.log2(y)
    row[3], row[4], row[5] = ol.fast.rsqrt(y), ol.fast.tanh(x), ol.fast.div(x, y)


def erf(x: np.ndarray) -> np.ndarray:
    """By the series of positive terms, in `x`'s precision. Beyond 7 the result rounds to 1."""
    x = np.clip(x, -7, 7)
    terms = np.cumprod([x, *(2 * x * x / (2 * n + 1) for n in range(1, 200))], axis=0)
    return terms.sum(0) * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


def results(a: np.ndarray, b: np.ndarray) -> dict[str, Out]:
    """Computed in extended precision, so that NumPy's own error does not use up the tolerance."""
    x, y = (v.astype("f8").astype(np.longdouble) for v in (a, b))
    unary = (np.exp, np.exp2, np.expm1, np.log, np.log2, np.log10, np.log1p, np.sin, np.cos)
    near = [*(f(x) for f in (*unary, np.arctan, np.tanh, erf)), 1 / np.sqrt(x)]
    loose = [np.tan(x), 1 / (1 + np.exp(-x)), np.arctan2(x, y), np.power(x, y), x * x]
    x, y = a.astype("f8"), b.astype("f8")
    exact = [f(x) for f in (np.floor, np.ceil, np.trunc, np.rint, np.sqrt, np.abs)]
    exact += [np.isnan(x) + 2 * np.isinf(x), np.copysign(x, np.where(y != y, 1, y))]
    exact += [abs(np.fmin(x, y)), abs(np.fmax(x, y))]
    near, loose, exact = (np.stack(c, 1).astype("f8").astype(a.dtype) for c in (near, loose, exact))
    tight, wide = (1, 1) if a.itemsize == 2 else (2, 4)
    return dict(near=Out(near, ulps=tight), loose=Out(loose, ulps=wide), exact=Out(exact))


def cases() -> Iterator[Launch]:
    hard = [1e22, 1e6, 355, np.pi, np.pi / 2, 88.7, 89, -87.5, -80, 709.7, -700, 1e-5, -1e-9]
    spread = np.concatenate([hard, [1.5, 2.5], normal(1, 113, "f8") * np.exp(normal(2, 113, "f8"))])
    for kind, dtype in ((ol.f16, "f2"), (ol.bf16, BF16), (ol.f32, "f4"), (ol.f64, "f8")):
        first, second = pairs(edges(dtype))
        a, b = np.append(first, spread.astype(dtype)), np.append(second, normal(3, 128, dtype))
        yield Launch(evaluate, 1, 384, dict(results(a, b), a=a, b=b), defines=dict(T=kind))
    a, b = normal(4, 64), normal(5, 64)
    error = np.float32(np.float64(a) * b - a * b)
    yield Launch(forced_fma, 1, 64, dict(a=a, b=b, c=-(a * b), out=Out(error)), no_fma=True)
    b = abs(b) + 0.5
    want = np.stack([np.exp(a), np.exp2(a), np.log2(b), 1 / np.sqrt(b), np.tanh(a), a / b], 1)
    yield Launch(approximations, 1, 64, dict(a=a, b=b, out=Out(want, atol=1e-3, same_bits=False)))
