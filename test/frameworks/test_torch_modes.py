"""Launches under `torch.export`, `make_fx`, `torch.func` and PyTorch's modes."""

import io

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from .kernels import copy
from .torch_support import (
    Double,
    Model,
    add_to,
    bump,
    every_form,
    ramp,
    scaled,
    slow,
    tracing,
    tuned_triple,
)

pytestmark = tracing


@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=slow)])
def test_export(strict, device):
    sizes = {"x": (torch.export.Dim.DYNAMIC, torch.export.Dim.DYNAMIC)}
    example, x = ramp(3, 5, device=device), ramp(9, 40, device=device)
    program = torch.export.export(Model(), (example,), dynamic_shapes=sizes, strict=strict)
    torch.export.save(program, stored := io.BytesIO())
    program = torch.export.load(io.BytesIO(stored.getvalue()))
    assert_close(program.module()(x), every_form(x))
    assert_close(program.run_decompositions().module()(x), every_form(x))


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic", "before dispatch"])
def test_make_fx(mode, device):
    options = {"pre_dispatch": True} if mode == "before dispatch" else {"tracing_mode": mode}
    graph = make_fx(every_form, **options)(torch.zeros(3, 5, device=device))
    x = ramp(*(8, 33) if mode == "symbolic" else (3, 5), device=device)
    assert_close(graph(x), every_form(x))


@pytest.mark.parametrize("kind", ["meta", "fake"])
def test_a_launch_without_memory_checks_its_arguments(kind):
    def make(*shape, dtype=torch.float32):
        real = torch.empty(shape, dtype=dtype)
        return real.to("meta") if kind == "meta" else mode.from_tensor(real)

    mode = FakeTensorMode()
    assert every_form(make(3, 5)).shape == (3, 5)
    with pytest.raises(TypeError, match="`x` must be an array of f32, not of f64"):
        bump[1](make(3, dtype=torch.float64), 3)
    with pytest.raises(ValueError, match="`x` must be contiguous"):
        tuned_triple[1](make(3, 2).T, 3)
    with pytest.raises(TypeError, match="lacks the argument `n`"):
        bump[1](make(3))
    with pytest.raises(ValueError, match="its elements overlap"):
        add_to.over((2, 2))(make(2, 2), make(2).expand(2, 2))


def test_a_mode_sees_the_launch_and_it_runs_once(device):
    class Log(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), named=None):
            seen.append(str(operator))
            return operator(*arguments, **named or {})

    seen, x, array = [], ramp(3, device=device), np.zeros(1, np.float32)
    with Log():
        bump[1](x, 3)
        bump[1](array, 1)
        with pytest.raises(TypeError, match="only if all its arrays are tensors"):
            copy[1, 1](x, array)
    with torch.device(device):
        bump[1](x, 3)
    assert (seen, x.tolist(), array[0]) == (["oven.run.default"], [2, 3, 4], 1)


def test_transforms(device):
    x = ramp(3, 4, device=device)
    assert_close(torch.vmap(lambda row: scaled(row, 2.0))(x), 2 * x)
    compiled = torch.compile(torch.vmap(scaled, (0, None)), fullgraph=True, backend="aot_eager")
    assert_close(compiled(x, 2.0), 2 * x)
    assert_close(torch.vmap(torch.func.grad(lambda row: Double.apply(row * row).sum()))(x), 4 * x)
    with pytest.raises(RuntimeError, match="writes a tensor that has no batch"):
        torch.vmap(lambda row: copy[1, 4](row, torch.empty(4, device=device)) or row)(x)
    with pytest.raises(RuntimeError, match="cannot differentiate scale"):
        torch.func.grad(lambda x: scaled(x, 2.0).sum())(x)
    with pytest.raises(RuntimeError, match="cannot differentiate scale"):
        torch.func.jvp(lambda x: scaled(x, 2.0), (x,), (x,))
    with pytest.raises(RuntimeError, match="torch.jit.trace cannot record"):
        torch.jit.trace(lambda x: scaled(x, 2.0), x)
    with pytest.raises(RuntimeError, match="functionalize cannot take scale"):
        torch.func.functionalize(scaled)(x, 2.0)


def test_a_custom_operator_passes_opcheck(device):
    @torch.library.custom_op("oven_tests::double", mutates_args=())
    def double(x: torch.Tensor) -> torch.Tensor:
        return scaled(x.contiguous(), 2.0)

    @torch.library.custom_op("oven_tests::bump", mutates_args=["x"])
    def bump_(x: torch.Tensor) -> None:
        bump[1](x, x.numel())

    double.register_fake(lambda x: scaled(x.contiguous(), 2.0))
    double.register_autograd(lambda context, gradient: double(gradient))
    for operator, x in (double, ramp(5).requires_grad_()), (bump_, ramp(5)):
        x = x.detach().to(device).requires_grad_(x.requires_grad)
        assert set(torch.library.opcheck(operator, (x,)).values()) == {"SUCCESS"}
