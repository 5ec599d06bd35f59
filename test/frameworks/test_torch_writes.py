"""Traced launches write where eager ones do, through views and aliases too."""

import oven.language as ol
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

from .torch_support import (
    Matrix,
    Model,
    add_to,
    agrees,
    apply,
    bump,
    negated,
    ramp,
    scale,
    scaled,
    slow,
    tracing,
)

pytestmark = tracing


@ol.kernel(block=1)
def write_then_read(a: ol.array, b: ol.array, out: ol.array):
    a[1] = 100
    out[0] = b[0] + b[1]


@ol.kernel(block=1)
def strides_of(x: Matrix, out: ol.array):
    out[0], out[1] = x.strides[0], x.strides[1]


def views_of_an_input(x):
    add_to.over((2, 4))(x[:2] * 2, x[2:])
    add_to.over((4, 2))(x[:, :2] + 1, x.T[:, ::2])
    bump[1](x[1], 4)
    return x + 1


def views_of_an_intermediate(x):
    y = x * 2
    before, row = y + 0, y[1]
    add_to.over((4, 2))(y[:, :2], y[:, 2:])
    bump[1](y.view(-1)[3:], 4)
    return before, row * 1, y


def the_same_tensor_twice(x):
    y, out = x[0] + 1, x.new_zeros(1)
    write_then_read[1](y, y, out)
    scale[1, 16](x, x, 2.0, 16)
    return y, out


def views_that_overlap(x):
    y, out = x.flatten() + 1, x.new_zeros(3)
    kept = y.clone()
    write_then_read[1](y, y[1:], out)
    write_then_read[1](x[1], x[:, 1], out[1:])
    write_then_read[1](kept[2:], kept.detach()[3:], out[2:])
    return y, out


def strides_that_inductor_would_change(x):
    y, out = (x.T + 1).contiguous().T.sin(), x.new_zeros(3, 2)
    strides_of[1](y, out[0])
    strides_of[1]((x[0] + 1).expand(4, 4), out[1])
    strides_of[1]((x + 1)[::2, 1:], out[2])
    add_to.over(y.shape)(x, y)
    return out, y, scaled((x.T * 2).contiguous(), 2.0)


def buffers_that_start_alike(x):
    a, b = torch.zeros_like(x), torch.zeros_like(x)
    bump[1](a, 16)
    bump[1](b, 8, 2.0)
    c = x.clone()
    bump[1](c, 16)
    d = torch.tensor([1.0], device=x.device)
    bump[1](d, 1)
    return a, b, c, d + 1


def bits_of_another_type(x):
    y = x @ x
    copy_bits[1, 4](x.view(torch.int32)[0], y.view(torch.int32)[1])
    write_then_read[1](y.view(torch.int32)[2], y[2], y[3])
    return y


@ol.kernel
def copy_bits(source: ol.ptr[ol.i32], target: ol.ptr[ol.i32]):
    target[ol.get_tid_x()] = source[ol.get_tid_x()]


def complex_numbers(x):
    z = torch.complex(x, x + 1)
    out = torch.zeros_like(z)
    apply.over(4)(z[0], out[:, 1], negated)
    apply.over(4)(z[1], z[2], negated)
    return out, z


WRITES = [
    complex_numbers,
    views_of_an_input,
    views_of_an_intermediate,
    the_same_tensor_twice,
    views_that_overlap,
    strides_that_inductor_would_change,
    buffers_that_start_alike,
    bits_of_another_type,
]


@pytest.mark.parametrize("function", WRITES)
def test_writes_land_where_they_do_eagerly(function, backend, device):
    agrees(function, lambda: [ramp(4, 4, device=device)], backend)


@slow
@pytest.mark.parametrize("function", WRITES)
def test_so_they_do_in_an_input_that_is_a_view(function, backend, device):
    with torch.inference_mode():
        agrees(function, lambda: [ramp(6, 4, device=device)[1:5]], backend)
    agrees(function, lambda: [ramp(6, 4, device=device)[1:5]], backend)


def test_an_input_may_start_anywhere(backend, device):
    compiled = torch.compile(lambda x: bump[1](x[1:], 2), fullgraph=True, backend=backend)
    whole = torch.zeros(9, device=device)
    for start in 1, 5:
        compiled(whole[start : start + 3])
    assert whole.tolist() == [0, 0, 1, 1, 0, 0, 1, 1, 0]


def test_inputs_may_alias(backend, device):
    def make():
        x = ramp(6, device=device)
        return x[1:], x[2:], torch.zeros(1, device=device)

    agrees(lambda *arguments: write_then_read[1](*arguments), make, backend)


def test_a_parameter_may_be_written(backend, device):
    def step(weight):
        bump[1](weight, 4)
        return (weight * weight).sum()

    weight = torch.nn.Parameter(ramp(4, device=device))
    torch.compile(step, fullgraph=True, backend=backend)(weight).backward()
    assert (weight.tolist(), weight.grad.tolist()) == ([1, 2, 3, 4], [2, 4, 6, 8])
    assert torch._functorch.config.donated_buffer


@slow
@pytest.mark.parametrize("function", WRITES)
def test_export_keeps_writes_in_place(function):
    program = torch.export.export(Model(function), (ramp(4, 4),))
    for each in program, program.run_decompositions():
        ours, theirs = ramp(4, 4), ramp(4, 4)
        assert_close((each.module()(ours), ours), (function(theirs), theirs))


@ol.kernel
def count_positive(x: ol.array, total: ol.ptr[ol.i64]):
    if x[ol.position(1)[0]] > 0:
        ol.atomic_add(total, 0, 1)


def reads_its_counters(x):
    """Tracers remember the value of a `torch.tensor` of one element."""
    first, second = torch.tensor([0], device=x.device), torch.tensor(10, device=x.device)
    count_positive.over(x.shape)(x, first)
    count_positive.over(x.shape)(x, second[None])
    return x + first.item() * second.item()


def test_a_constant_that_is_written_is_constant_no_more(backend, device):
    agrees(reads_its_counters, lambda: [ramp(4, device=device)], backend)


def exported(function, x):
    return torch.export.export(Model(function), (x,)).module()


def traced(function, x):
    return make_fx(function, tracing_mode="symbolic")(x)


@pytest.mark.parametrize("trace", [exported, traced])
def test_nor_is_it_in_a_graph_that_is_traced_again(trace):
    graph = reads_its_counters
    for _ in range(2):
        graph = trace(graph, -ramp(4))
        assert_close(graph(ramp(4)), ramp(4) + 3 * 13)


def test_a_back_end_that_drops_dead_code_keeps_a_launch():
    def backend(module, _):
        module.graph.eliminate_dead_code()
        module.recompile()
        return module

    agrees(lambda x: scaled(x, 2.0), lambda: [ramp(4)], backend)
