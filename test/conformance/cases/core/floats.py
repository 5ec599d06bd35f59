"""f32 and f64 operators, literals and the basic math functions."""

import math
from collections.abc import Iterator

import numpy as np
import oven.language as ol
from _operators import float_operators, float_results
from harness import Launch, Out, edges, integers, normal, pairs


@ol.kernel
def on_f32(a: ol.ptr, b: ol.ptr, out: ol.ptr):
    float_operators(a, b, out)


@ol.kernel
def on_f64(a: ol.ptr[ol.f64], b: ol.ptr[ol.f64], out: ol.ptr[ol.f64]):
    float_operators(a, b, out)


@ol.kernel
def remainders(a: ol.ptr, b: ol.ptr, rest: ol.ptr, quotient: ol.ptr[ol.f64]):
    t = ol.get_tid_x()
    rest[t], quotient[t] = a[t] % b[t], ol.f64(a[t]) // b[t]


@ol.kernel
def large_quotients(a: ol.ptr[ol.f64], b: ol.ptr[ol.f64], out: ol.ptr[ol.f64]):
    """Between 2**51 and 2**52, a quotient can still round to a half."""
    t = ol.get_tid_x()
    out[t] = a[t] // b[t]


@ol.kernel
def literals(a: ol.ptr, n: ol.ptr[int], out: ol.ptr[ol.f64]):
    t = ol.get_tid_x()
    x, k, row = a[t], n[t], out + 9 * t
    row[0], row[1], row[2] = x * 0.1, ol.f64(x) * math.pi, ol.f64(x) + 2e50
    row[3], row[4], row[5] = k / 7, k * 0.1, ol.i64(k) + x
    row[6], row[7], row[8] = ol.f64(math.pi), x + (-7 // 2 + 2**-1), float(k > 0)


@ol.kernel
def basic_math(a: ol.ptr, exact: ol.ptr, near: ol.ptr, loose: ol.ptr):
    t = ol.get_tid_x()
    x, row = a[t], near + 7 * t
    row[0], row[1], row[2], row[3] = ol.exp(x), ol.exp2(x), math.sin(x), ol.cos(x)
    row[4], row[5], row[6] = ol.log(abs(x)), ol.log2(abs(x)), ol.rsqrt(abs(x))
    exact[t], loose[2 * t], loose[2 * t + 1] = ol.sqrt(x), ol.tan(x), ol.sigmoid(x)


def cases() -> Iterator[Launch]:
    for kernel, dtype in ((on_f32, np.float32), (on_f64, np.float64)):
        a, b = pairs(edges(dtype))
        yield Launch(kernel, 1, 256, dict(a=a, b=b, out=Out(float_results(a, b))))
    a, b = pairs(np.float32([1e10, 3, -3, -1, 1, 0.1, 7.5, -7.5, 6, -1e-3]))
    results = dict(rest=Out(a % b), quotient=Out(np.float64(a) // b))
    yield Launch(remainders, 1, 100, dict(a=a, b=b, **results))
    b = normal(5, 256, np.float64)
    a = b * normal(6, 256, np.float64) * 2.0**52
    yield Launch(large_quotients, 1, 256, dict(a=a, b=b, out=Out(a // b)))
    a, n = normal(1, 64), integers(2, 64, -1000, 1000)
    d, k = np.float64(a), np.float32(n)
    columns = [
        a * 0.1,
        d * np.pi,
        d + 2e50,
        n / 7,
        n * 0.1,
        k + a,
        np.full(64, np.pi),
        a - 3.5,
        n > 0,
    ]
    yield Launch(literals, 1, 64, dict(a=a, n=n, out=Out(np.stack(columns, 1))))
    a = np.append(normal(4, 240) * 8, edges(np.float32))
    d = np.float64(a)
    near = [np.exp(d), np.exp2(d), np.sin(d), np.cos(d), np.log(abs(d)), np.log2(abs(d))]
    near = Out(np.float32(np.stack([*near, 1 / np.sqrt(abs(d))], 1)), ulps=2)
    loose = Out(np.float32(np.stack([np.tan(d), 1 / (1 + np.exp(-d))], 1)), ulps=4)
    yield Launch(basic_math, 1, 256, dict(a=a, exact=Out(np.sqrt(a)), near=near, loose=loose))
