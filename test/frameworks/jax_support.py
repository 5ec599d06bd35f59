"""What the tests of `oven.jax` share."""

import jax
import oven.jax
import oven.language as ol
import pytest


@pytest.fixture(autouse=True)
def on_device(device):
    with jax.default_device(jax.devices(device)[0]):
        yield


def like(x):
    return jax.ShapeDtypeStruct(x.shape, x.dtype)


@ol.kernel
def axpy(a: float, x: ol.ptr, y: ol.ptr, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        y[i] += a * x[i]


def add_scaled(a, x, y):
    return oven.jax.call(axpy[2, 32], a, x, y, x.size)[0]


@ol.kernel
def reverse(x: ol.array, out: ol.array):
    (i,) = ol.position(1)
    out[i] = x[x.shape[0] - 1 - i]


def reversed_of(x):
    return oven.jax.call(reverse.over(x.shape), x, like(x))[0]


@oven.autotune([oven.Config(STEPS=1, block=32), oven.Config(STEPS=4, block=8)], key=["n"])
@ol.kernel
def multiply(x: ol.ptr, by: float, n: int, STEPS: ol.constexpr):
    for step in ol.static_range(STEPS):
        i = (ol.get_bid_x() * STEPS + step) * ol.get_bdim_x() + ol.get_tid_x()
        if i < n:
            x[i] *= by


def tuned_product(x, by):
    return oven.jax.call(multiply[lambda given: -(-given["x"].size // 32)], x, by, x.size)[0]
