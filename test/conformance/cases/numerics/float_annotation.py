"""An `f64` under the annotation `float` keeps its 64 bits."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out

REALS = np.array([5e9, -5e9 - 0.5, 2.5, -7.75, 2.0**31, 2.0**53 + 2, 123456789012.6, 0])


def difference(a: float, b: float):
    return a - b


@ol.kernel
def close_numbers(a: ol.ptr[ol.f64], out: ol.ptr, scale: float):
    x = a[ol.get_tid_x()]
    out[ol.get_tid_x()] = difference(x + 4, x) * scale


def cases() -> Iterator[Launch]:
    yield Launch(close_numbers, 1, 8, dict(a=REALS, out=Out(np.full(8, 2, "f4")), scale=0.5))
