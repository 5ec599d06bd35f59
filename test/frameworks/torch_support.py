"""What the tests of tracing by PyTorch share."""

import numpy as np
import oven
import oven.language as ol
import pytest
import torch
from torch.testing import assert_close

# PyTorch warns of its own doings.
tracing = [
    pytest.mark.filterwarnings(f"ignore::{kind}")
    for kind in ("DeprecationWarning", "FutureWarning", "UserWarning")
] + [pytest.mark.usefixtures("fresh_dynamo")]
slow = pytest.mark.slow
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
Matrix = ol.array[ol.f32, 2]


@ol.kernel
def scale(x: ol.ptr, out: ol.ptr, a: float, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        out[i] = a * x[i]


@ol.kernel(block=32)
def bump(x: ol.ptr, n: int, by: float = 1.0):
    i = ol.get_bid_x() * 32 + ol.get_tid_x()
    if i < n:
        x[i] += by


@ol.kernel
def add_to(x: Matrix, out: Matrix, bias: ol.array | None = None):
    i, j = ol.position(2)
    out[i, j] += x[i, j]
    if bias is not None:
        out[i, j] += bias[j]


@oven.autotune([oven.Config(STEPS=1, block=32), oven.Config(STEPS=4, block=32)], key=["n"])
@ol.kernel
def tuned_triple(x: ol.ptr, n: int, STEPS: ol.constexpr):
    for step in ol.static_range(STEPS):
        i = (ol.get_bid_x() * STEPS + step) * 32 + ol.get_tid_x()
        if i < n:
            x[i] *= 3


@ol.kernel
def apply(x: ol.array, out: ol.array, f: ol.constexpr):
    (i,) = ol.position(1)
    out[i] = f(x[i])


mlir_copy = oven.MlirKernel("""
!any = memref<?xf32, strided<[?]>>
func.func @copy(%from: !any, %to: !any) attributes {oven.kernel} {
  %thread = oven.thread_id x : i32
  %i = arith.index_cast %thread : i32 to index
  %value = memref.load %from[%i] : !any
  memref.store %value, %to[%i] : !any
  return
}
""")
saved = bump[1]
saved_tuned = tuned_triple[lambda given: -(-given["n"] // (32 * given["STEPS"]))]


def scaled(x, a):
    out = torch.empty_like(x)
    scale[(x.numel() + 63) // 64, 64](x, out, a, x.numel())
    return out


def ramp(*shape, device="cpu"):
    return torch.arange(float(np.prod(shape)), device=device).view(shape)


def agrees(function, make, backend, **options):
    """Compiled, it gives what it gives eagerly, and leaves its arguments as it does then."""
    ours, theirs = make(), make()
    compiled = torch.compile(function, fullgraph=True, backend=backend, **options)
    assert_close(compiled(*ours), function(*theirs))
    assert_close(ours, theirs)


def every_form(x):
    n, y = x.numel(), scaled(x + 1, 2.0)
    bump[(n + 31) // 32](y, n)
    bump[(1, 1),](n=3, x=y, by=0.5)
    bump.with_options(fast_math=True)[1](y, 2)
    saved(y, 4)
    tuned_triple[lambda given: (n + 32 * given["STEPS"] - 1) // (32 * given["STEPS"])](y, n)
    tuned_triple.with_options(fma=False)[n](y, n=n)
    saved_tuned(y, n)
    add_to.over(x.shape, block=(8, 4))(x, y, x[0])
    mlir_copy[1, 2](x[1], y[:, 1])
    return y - 1


class Double(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return scaled(x, 2.0)

    @staticmethod
    def setup_context(context, inputs, output):
        pass

    @staticmethod
    def backward(context, gradient):
        with torch.no_grad():
            return scaled(gradient.contiguous(), 2.0)


@ol.device
def negated(x):
    return -x


class Settings:
    writes_first, value = True, 1.0


settings = Settings()


@ol.kernel(block=1)
def configured(a: ol.ptr[ol.f32], b: ol.ptr[ol.f32]):
    if settings.writes_first:
        a[0] = settings.value
    else:
        b[0] = settings.value


LEVEL = 1.0


def assign_level(value):
    global LEVEL
    LEVEL = value


@ol.kernel(block=1)
def fill_level(x: ol.ptr):
    x[0] = LEVEL


def both(x):
    a, b = x + 0, x + 0
    configured[1](a, b)
    return torch.cat([a, b])


class Model(torch.nn.Module):
    def __init__(self, function=every_form):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def halved(x):
    return x / 2
