# RUN: %{refused}

import oven.language as ol


def scaled(x, by):
    # CHECK: error: the `float` parameter `factor` has only 32 bits, but meets an f64 here
    # CHECK-NEXT: float_parameters.py:[[@LINE+3]]:16
    # CHECK: help: annotate `factor` as `ol.f64`, or as `ol.f32` if 24 bits of it are enough
    # CHECK: note: `factor` is declared here
    return x * by


def through_a_helper(p: ol.ptr[ol.f64], unused: float, factor: float):
    p[0] = scaled(p[0], ol.sqrt(factor) + 1)


def at_each_kind_of_meeting(p: ol.ptr[ol.f64], a: float, b: float, c: float, d: float, n: int):
    # CHECK: error: the `float` parameter `a`
    p[0] = ol.f64(a)
    # CHECK: error: the `float` parameter `b`
    p[1] = p[0] < b
    # CHECK: error: the `float` parameter `c`
    ol.atomic_add(p, 0, c)
    # CHECK: error: the `float` parameter `d`
    for i in range(n):
        d = p[i]
    p[2] = d


def is_below(x, limit):
    # CHECK: error: the `float` parameter `limit` has only 32 bits,
    # CHECK-SAME: but meets a float that is computed in f64 here
    # CHECK-NEXT: float_parameters.py:[[@LINE+4]]:12
    # CHECK: float_parameters.py:[[@LINE+8]]:11
    # CHECK: note: that float comes of one that meets an f64 here
    # CHECK-NEXT: float_parameters.py:[[@LINE+8]]:5
    return x < limit


def beside_a_widened_float(p: ol.ptr[ol.f64], limit: float, n: int):
    x = 1 / n
    while is_below(x, limit):
        x *= 1.1
    p[0] = x


def apart_from_f64(p: ol.ptr[ol.f64], q: ol.ptr, a: float, n: int):
    q[0] = a * n
    p[0], p[1], p[2], p[3] = 1 / n, int(a), ol.f32(a), 0.1 if a > 0 else 0.2
    step = 1 / n
    p[4], q[1] = step, a * step if step < a else 0
    ol.atomic_add(p, 5, 1.0 if a * (2 / n) > 1 else 0.0)
