"""Graphs follow the values that a kernel and its arguments capture."""

from typing import NamedTuple

import oven
import oven.language as ol
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

from . import torch_support
from .torch_support import (
    Model,
    apply,
    both,
    configured,
    halved,
    needs_gpu,
    ramp,
    scaled,
    settings,
    tracing,
)

pytestmark = tracing


def test_closures_that_differ_get_graphs_of_their_own():
    @torch.compile(fullgraph=True, backend="aot_eager")
    def mapped(x, kernel, f):
        out = torch.empty_like(x)
        kernel.over(x.shape)(x, out, f)
        return out

    def times(a):
        return lambda v: v * a

    for a in 2, 3:
        assert_close(mapped(ramp(3), apply, times(a)), ramp(3) * a)

    @ol.kernel
    def other(x: ol.array, out: ol.array, f: ol.constexpr):
        out[ol.position(1)[0]] = f(1.0)

    assert_close(mapped(ramp(3), other, halved), torch.full([3], 0.5))


def test_a_graph_follows_what_a_kernel_captures(backend, device, monkeypatch):
    compiled = torch.compile(both, fullgraph=True, backend=backend)
    x = torch.zeros(1, device=device)
    assert compiled(x).tolist() == [1, 0]
    traced = make_fx(both)(x)
    monkeypatch.setattr(settings, "value", 2.0)
    assert compiled(x).tolist() == traced(x).tolist() == [2, 0]
    monkeypatch.setattr(settings, "writes_first", False)
    assert compiled(x).tolist() == [0, 2]
    with pytest.raises(RuntimeError, match="configured has changed since it was traced"):
        traced(x)


@needs_gpu
def test_cuda_graphs_keep_no_old_number(monkeypatch):
    @torch.compile(fullgraph=True, mode="reduce-overhead")
    def function(x, a):
        return scaled(scaled(both(x), a), x[0])

    for step in range(1, 9):
        monkeypatch.setattr(settings, "value", 1.0 + step // 5)
        x = torch.full([1], float(step), device="cuda")
        assert_close(function(x, step / 2), both(x) * step * step / 2)


FACTOR = 1.0
table = {"shift": 0.0}


def times_factor(x):
    return x * FACTOR + table["shift"]


class Scaler(NamedTuple):
    by: float

    def of(self, x):
        return x * self.by * FACTOR


@ol.kernel(block=1)
def use_method(x: ol.ptr, scaler: Scaler):
    x[0] = scaler.of(x[0])


tuned_apply = oven.autotune([{"f": times_factor}])(apply)


@pytest.mark.parametrize(
    "launch",
    [
        lambda x: apply.over(1)(x, x, times_factor),
        lambda x: tuned_apply.over(1)(x, x),
        lambda x: use_method[1](x, Scaler(1.0)),
    ],
    ids=["constexpr", "configuration", "method"],
)
def test_what_only_an_argument_captures_gets_a_graph_too(launch, monkeypatch):
    """A CUDA graph holds the code, so it must not be replayed."""
    counter = CompileCounterWithBackend("eager")
    compiled, x = torch.compile(launch, fullgraph=True, backend=counter), torch.ones(1)
    for factor in 2.0, 2.0, 3.0:
        monkeypatch.setitem(globals(), "FACTOR", factor)
        compiled(x)
    assert (x.item(), counter.frame_count) == (12, 2)


def assigns_a_global(x):
    global FACTOR
    FACTOR = 5.0
    apply.over(1)(x, x, times_factor)


def assigns_an_item(x):
    table["shift"] = 4.0
    apply.over(1)(x, x, times_factor)


def assigns_an_attribute_for_a_while(x):
    old, settings.value = settings.value, 5.0
    configured[1](x, x)
    settings.value = old


def assigns_in_another_module(x):
    torch_support.assign_level(5.0)
    torch_support.fill_level[1](x)


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.stored = 1.0

        @ol.kernel(block=1)
        def fill(x: ol.ptr):
            x[0] = self.level

        self.fill = fill

    @property
    def level(self):
        return self.stored

    def forward(self, x):
        self.stored = 5.0
        self.fill[1](x)


def with_a_cell():
    value = 1.0

    @ol.kernel(block=1)
    def fill(x: ol.ptr):
        x[0] = value

    def assigns_a_cell(x):
        nonlocal value
        value += 4.0
        fill[1](x)

    return assigns_a_cell


@pytest.mark.parametrize(
    "function",
    [
        assigns_a_global,
        assigns_an_item,
        assigns_an_attribute_for_a_while,
        assigns_in_another_module,
        Layer(),
        with_a_cell(),
    ],
)
def test_a_launch_sees_what_the_compiled_function_has_assigned(function, monkeypatch):
    monkeypatch.setitem(globals(), "FACTOR", 1.0)
    monkeypatch.setitem(table, "shift", 0.0)
    x = torch.ones(1)
    with pytest.raises(Exception, match="captures a value that the compiled code has assigned"):
        torch.compile(function, fullgraph=True, backend="eager")(x)
    torch.compile(function, backend="eager")(x)
    assert x.item() == 5


TRACERS = pytest.mark.parametrize(
    "trace",
    [lambda f, x: make_fx(f)(x), lambda f, x: torch.export.export(Model(f), (x,)).module()],
    ids=["make_fx", "export"],
)


@TRACERS
def test_a_lambda_keeps_the_variable_of_its_loop(trace):
    def function(x):
        y = x + 0
        for factor in 2.0, 3.0:
            apply.over(1)(y, y, lambda v: v * factor)  # noqa: B023
        return y

    assert trace(function, torch.zeros(1))(torch.ones(1)) == 6


@TRACERS
def test_a_graph_cannot_hold_two_values_of_a_global(trace, monkeypatch):
    def function(x):
        y = x + 0
        for factor in 2.0, 3.0:
            monkeypatch.setitem(globals(), "FACTOR", factor)
            apply.over(1)(y, y, times_factor)
        return y

    with pytest.raises(RuntimeError, match="apply captures has changed between two launches"):
        trace(function, torch.zeros(1))


def test_other_assignments_break_no_graph(monkeypatch):
    @torch.compile(fullgraph=True, backend="eager")
    def function(x):
        settings.unused = 1
        result = both(x)
        settings.value = 7.0
        return result

    monkeypatch.setattr(settings, "value", 2.0)
    assert [function(torch.zeros(1))[0] for _ in range(2)] == [2, 7]


@needs_gpu
def test_cuda_graphs_follow_what_a_constexpr_captures(monkeypatch):
    @torch.compile(fullgraph=True, mode="reduce-overhead")
    def function(x):
        out = torch.empty_like(x)
        apply.over(1)(x, out, times_factor)
        return out

    for factor in [2.0] * 4 + [3.0] * 4:
        monkeypatch.setitem(globals(), "FACTOR", factor)
        assert function(torch.ones(1, device="cuda")).item() == factor
