"""Floats that nobody gave a width have 64 bits where an `f64` depends on them."""

import math
from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out, fused, normal

WEIGHTS = (0.1, 0.2, 0.7)


def ratio(a, b):
    return a / b


def third(x: float) -> float:
    return x / 3


@ol.kernel
def expressions(a: ol.ptr[ol.f64], out: ol.ptr[ol.f64], n: int):
    t = ol.get_tid_x()
    x, row = a[t], out + 16 * t
    row[0], row[1], row[2], row[3] = t / n, t * 0.1, ol.sqrt(t), float(t + 2**24)
    row[4], row[5], row[6], row[7] = ratio(t, n) * x, third(t), third(x), float(x)
    row[8], row[9] = WEIGHTS[t % 3], ol.where(t < 5, 0.1, 0.3)
    row[10], row[11] = ol.vector(0.1, t / n)[t % 2], ol.vec[float, 2](0.1)[1]
    row[12], row[13], row[14] = t * 0.1 + x, ol.f64(t) / 10 == t / 10, t * 1e300
    row[15] = ol.shuffle_xor(min(t / n, 0.9), 1)


@ol.kernel
def twiddles(out: ol.ptr[ol.f64], n: int):
    k = ol.get_tid_x()
    out[k] = ol.cos(2 * math.pi * k / n)


@ol.kernel
def control(out: ol.ptr[ol.f64], n: int):
    t = ol.get_tid_x()
    step, total = 0.1, 0
    if t % 2:
        step = 0.3
    for k in range(n):
        total += step / (k + 1)
    # Its comparisons must have 64 bits too.
    low, high = 0.0, 8.0
    for _ in range(60):
        middle = (low + high) / 2
        if middle * middle > t:
            high = middle
        else:
            low = middle
    out[2 * t] = total
    ol.atomic_add(out, 2 * t + 1, low)


@ol.kernel
def spelled(a: ol.ptr, out: ol.ptr[ol.f64], bits: ol.ptr[int], n: int, c: ol.f32, d: float):
    t = ol.get_tid_x()
    x, row = a[t], out + 7 * t
    row[0], row[1], row[2], row[3] = t / n, ol.f32(t / n), x * (t / n), third(x)
    row[4], row[5], row[6] = c * t, x * d, ol.f32(d)
    bits[t] = ol.bitcast(t / n, int)


@ol.kernel
def only_loaded_floats_widen(a: ol.ptr, out: ol.ptr[ol.f64], single: ol.ptr, d: float):
    t = ol.get_tid_x()
    out[t], single[t] = a[t], t / 7 / 11 * d


@ol.kernel
def unrelated_lines(out: ol.ptr[ol.f64], single: ol.ptr, whole: ol.ptr[int], alpha: float, n: int):
    t = ol.get_tid_x()
    single[t] = alpha * (t / n / 11)
    whole[t] = int(t / n * n)
    out[t] = 0.1 if t % 2 else 1 / n


@ol.kernel
def steered(out: ol.ptr[ol.f64], n: int):
    """The bounds do not flow into the root."""
    t = ol.get_tid_x()
    low, high, root, step = 0.0, 8.0, 0.0, 4.0
    for _ in range(50):
        middle = (low + high) / 2
        if middle * middle > t / n:
            high = middle
        else:
            low = middle
            root += step
        step /= 2
    out[t] = root


@ol.kernel
def through_builtins(a: ol.ptr[ol.f64], out: ol.ptr[ol.f64]):
    t = ol.get_tid_x()
    row = out + 5 * t
    row[0], row[1], row[2] = ol.warp_sum(0.1), ol.block_max(0.1), ol.warp_min(0.1)
    row[3] = ol.shuffle(ol.warp_scan(0.1), 1)
    row[4] = a[t] * math.floor((t + 2**24 + 1) / 1)


def _root(square: int) -> float:
    low, high = 0.0, 8.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if middle * middle > square else (middle, high)
    return low


def cases() -> Iterator[Launch]:
    t, x, n = np.arange(32), normal(1, 32, np.float64), 7
    columns = [t / n, t * 0.1, np.sqrt(t), t + 2**24, t / n * x, t / 3, x / 3, x]
    columns += [np.take(WEIGHTS, t % 3), np.where(t < 5, 0.1, 0.3), np.where(t % 2, t / n, 0.1)]
    columns += [0.1, fused(t * 1.0, 0.1, x), 1, t * 1e300, np.minimum((t ^ 1) / n, 0.9)]
    want = np.stack(np.broadcast_arrays(*columns), 1)
    yield Launch(expressions, 1, 32, dict(a=x, out=Out(want), n=n))
    yield Launch(twiddles, 1, 32, dict(out=Out(np.cos(2 * np.pi * t / n), atol=1e-15), n=n))

    total = sum(np.where(t % 2, 0.3, 0.1) / (k + 1) for k in range(n))
    want = np.stack([total, list(map(_root, t))], 1)
    yield Launch(control, 1, 32, dict(out=Out(want, start=np.zeros_like(want)), n=n))

    want = Out(np.sqrt(t / n), atol=1e-14)
    yield Launch(steered, 1, 32, dict(out=want, n=n))
    columns = np.broadcast_arrays(3.2, 0.1, 0.1, 0.2, x * (t + 2**24 + 1))
    yield Launch(through_builtins, 1, 32, dict(a=x, out=Out(np.stack(columns, 1))))
    part = np.float32(t) / 41
    results = dict(single=Out(np.float32(0.3) * (part / 11)), whole=Out(np.int32(part * 41)))
    results["out"] = Out(np.where(t % 2, 0.1, 1 / 41))
    yield Launch(unrelated_lines, 1, 32, dict(results, alpha=0.3, n=41))

    x, part, c = np.float32(x), np.float32(t / n), np.float32(0.1)
    columns = [t / n, part, x * part, x / 3, c * np.float32(t), x * c, c]
    results = dict(out=Out(np.stack(np.broadcast_arrays(*columns), 1)), bits=Out(part.view("i4")))
    yield Launch(spelled, 1, 32, dict(results, a=x, n=n, c=0.1, d=0.1))
    results = dict(out=Out(np.float64(x)), single=Out(np.float32(t) / 7 / 11 * c))
    yield Launch(only_loaded_floats_widen, 1, 32, dict(results, a=x, d=0.1))
