"""The forms of launch and the arguments that `torch.compile` takes."""

import dataclasses
from typing import NamedTuple

import numpy as np
import oven
import oven.language as ol
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from .kernels import copy
from .torch_support import (
    Double,
    agrees,
    apply,
    bump,
    every_form,
    halved,
    needs_gpu,
    negated,
    ramp,
    scale,
    scaled,
    slow,
    tracing,
)

pytestmark = tracing


def test_every_form_of_launch_compiles_once_for_all_sizes(backend, device):
    counter = CompileCounterWithBackend(backend)
    compiled = torch.compile(every_form, fullgraph=True, dynamic=True, backend=counter)
    for shape in (3, 5), (7, 40), (20, 9):
        x = ramp(*shape, device=device)
        assert_close(compiled(x), every_form(x))
    assert counter.frame_count == 1


def test_floats_need_no_new_graph(backend, device):
    counter = CompileCounterWithBackend(backend)

    @torch.compile(fullgraph=True, dynamic=True, backend=counter)
    def mean_times(x, a):
        return scaled(scaled(x, 1 / x.numel()), a)

    for n, a in (4, 0.5), (9, 0.1), (70, 3.5):
        assert_close(mean_times(ramp(n, device=device), a), ramp(n, device=device) * a / n)
    assert counter.frame_count == 1


def test_a_module_may_hold_kernels_and_launchers(backend, device):
    class Layer(torch.nn.Module):
        def __init__(self, threads):
            super().__init__()
            self.launcher, self.kernel = copy[1, threads], bump
            self.register_buffer("calls", torch.zeros(1))

        def forward(self, x):
            out = torch.zeros_like(x)
            self.launcher(x, out)
            self.kernel[1](self.calls, 1)
            return out

    for threads in 2, 3:
        layer = Layer(threads).to(device)
        out = torch.compile(layer, fullgraph=True, backend=backend)(torch.ones(4, device=device))
        assert (out.sum(), layer.calls) == (threads, 1)


@pytest.mark.parametrize("is_checkpointed", [False, pytest.param(True, marks=slow)])
def test_a_function_of_autograd_compiles(backend, device, is_checkpointed):
    def inner(x):
        return Double.apply(x * x).sin()

    @torch.compile(fullgraph=True, dynamic=True, backend=backend)
    def loss(x):
        return (checkpoint(inner, x, use_reentrant=False) if is_checkpointed else inner(x)).sum()

    for n in 5, 70:
        x = torch.linspace(0, 1, n, device=device, requires_grad=True)
        loss(x).backward()
        assert_close(x.grad, 4 * x * (2 * x * x).cos())


class Pair(NamedTuple):
    array: ol.array
    factor: float


@dataclasses.dataclass(frozen=True)
class Shift:
    by: float


@ol.kernel(block=1)
def mixed(
    out: ol.array,
    pair: Pair,
    shift: Shift,
    more: tuple,
    seed: ol.u64,
    flag: bool,
    T: ol.constexpr,
    MODE: ol.constexpr,
    SIZES: ol.constexpr,
):
    out[0] = pair.array[1] * pair.factor + shift.by
    out[1] = more[0][2] + more[1][0] + (7 if more[1][1] is None else 0)
    out[2] = ol.f32(seed >> 62) + (1 if flag else 0)
    out[3] = T(2.7)
    out[4] = (10 if MODE == "ten" else 20) + SIZES[0] + SIZES[1]


SHIFT = Shift(0.25)


@pytest.mark.parametrize("dynamic", [pytest.param(False, marks=slow), True])
def test_arguments_of_every_kind(backend, device, dynamic):
    def function(x):
        out, n = x.new_zeros(7, 5), x.shape[0]
        mixed[1](out[0], Pair(x, 2.0), SHIFT, (x, (n, None)), 2**63, True, ol.i32, "ten", (n, 1))
        mixed[1](out[1], Pair(x, n), Shift(1.5), (x, (0.5, 1)), 1, n > 9, x.dtype, "", [2, 3])
        apply.over(5)(x, out[2], negated)
        apply.over(5)(x, out[3], f=halved)
        apply.over(5)(x, out[4], abs)
        apply.over(5)(x, out[5], ol.sqrt)
        scale[1, 5](x, out[6], x[3], 5)
        return (
            out,
            scaled(x, np.float32(1.5)),
            scaled(x, 1 / np.sqrt(4)),
            scaled(x, float("inf"))[1:],
        )

    agrees(function, lambda: [ramp(5, device=device)], backend, dynamic=dynamic)


@pytest.mark.skipif(torch.__version__ < "2.13", reason="Dynamo gives no such function away")
def test_a_lambda_may_be_written_in_the_launch():
    def function(x, a):
        apply.over(x.shape)(x, x, lambda v: v * a)

    for a in 2, 3:
        agrees(function, lambda a=a: [ramp(5), a], "aot_eager", dynamic=False)


@ol.kernel
def fill(x: ol.array, T: ol.constexpr, f: ol.constexpr, SKIP: ol.constexpr = 0):
    (i,) = ol.position(1)
    x[i] = f(T(2.5))


def test_a_grids_function_sees_all_the_arguments():
    tuned = oven.autotune([{"T": ol.i32, "f": negated}])(fill)

    def shape(given):
        return given["x"].shape[0] - given["SKIP"] - (1 if given["T"] is ol.i32 else 0)

    agrees(lambda x: tuned.over(shape)(x), lambda: [ramp(5)], "aot_eager", dynamic=True)


def test_a_launch_that_prints_or_only_asserts_is_kept(backend, capfd):
    @ol.kernel(block=1)
    def say(n: int):
        print("say", n)

    @ol.kernel(block=1)
    def write_and_say(x: ol.ptr):
        x[0] = 1
        print("wrote")

    @ol.kernel(block=1)
    def positive(x: ol.ptr):
        assert x[0] > 0

    @torch.compile(fullgraph=True, backend=backend)
    def function(x):
        say[1](1)
        write_and_say[1](torch.empty(1))
        say[1](2)
        positive[1](x * 2)
        return x * x

    function(torch.ones(1, requires_grad=True)).backward()
    assert capfd.readouterr().out.splitlines() == ["say 1", "wrote", "say 2"]
    with pytest.raises(oven.KernelError):
        function(torch.zeros(1, requires_grad=True))


def branches(x):
    return torch.cond(x.sum() > 0, lambda x: scaled(x, 2.0), lambda x: scaled(x, 3.0), (x,))


def test_a_branch_of_cond_may_launch(backend, device):
    for sign in 1, -1:
        agrees(branches, lambda sign=sign: [sign * ramp(4, device=device)], backend)


def test_a_size_may_depend_on_data(backend, device):
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        agrees(lambda x: scaled(x[x > 2], 2.0), lambda: [ramp(9, device=device)], backend)


def test_a_launcher_outlives_a_graph_break():
    @torch.compile(backend="aot_eager")
    def function(x):
        launcher, y = bump.with_options(fma=False)[1], x + 1
        torch._dynamo.graph_break()
        launcher(y, 3)
        bump.check[1](y, 3)
        return y, launcher

    y, launcher = function(ramp(3))
    launcher(y, 1)
    assert y.tolist() == [3, 3, 4]


def test_a_wrong_argument_is_refused_while_compiling():
    with pytest.raises(Exception, match="`x` must be contiguous"):
        torch.compile(lambda x: bump[1](x[::2], 2), fullgraph=True, backend="eager")(ramp(4))


@needs_gpu
@pytest.mark.parametrize("dynamic", [False, True])
def test_cuda_graphs_replay_launches(dynamic):
    compiled = torch.compile(every_form, fullgraph=True, dynamic=dynamic, mode="reduce-overhead")
    for shape in [(3, 5)] * 4 + [(9, 40)] * 4:
        x = torch.randn(shape, device="cuda")
        assert_close(compiled(x), every_form(x))
