"""Launches under `torch.compile`, `torch.export`, `make_fx` and PyTorch's modes."""

import dataclasses
import io
import os
import subprocess
import sys
import textwrap
import types
from pathlib import Path
from typing import NamedTuple

import numpy as np
import oven
import oven.language as ol
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from .kernels import copy

# PyTorch warns of its own doings.
pytestmark = [
    pytest.mark.filterwarnings(f"ignore::{kind}")
    for kind in ("DeprecationWarning", "FutureWarning", "UserWarning")
]
slow = pytest.mark.slow
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
Matrix = ol.array[ol.f32, 2]


@pytest.fixture(autouse=True)
def fresh_dynamo():
    torch.compiler.reset()


@pytest.fixture(
    params=[pytest.param("eager", marks=slow), "aot_eager", pytest.param("inductor", marks=slow)]
)
def backend(request):
    return request.param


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


def branches(x):
    return torch.cond(x.sum() > 0, lambda x: scaled(x, 2.0), lambda x: scaled(x, 3.0), (x,))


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


def test_a_branch_of_cond_may_launch(backend, device):
    for sign in 1, -1:
        agrees(branches, lambda sign=sign: [sign * ramp(4, device=device)], backend)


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


@ol.device
def negated(x):
    return -x


def halved(x):
    return x / 2


SHIFT = Shift(0.25)


@pytest.mark.parametrize("dynamic", [False, True])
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


settings = types.SimpleNamespace(writes_first=True, value=1.0)


@ol.kernel(block=1)
def configured(a: ol.ptr[ol.f32], b: ol.ptr[ol.f32]):
    if settings.writes_first:
        a[0] = settings.value
    else:
        b[0] = settings.value


def both(x):
    a, b = x + 0, x + 0
    configured[1](a, b)
    return torch.cat([a, b])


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


class Model(torch.nn.Module):
    def __init__(self, function=every_form):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=slow)])
def test_export(strict, device):
    sizes = {"x": (torch.export.Dim.DYNAMIC, torch.export.Dim.DYNAMIC)}
    example, x = ramp(3, 5, device=device), ramp(9, 40, device=device)
    program = torch.export.export(Model(), (example,), dynamic_shapes=sizes, strict=strict)
    torch.export.save(program, stored := io.BytesIO())
    program = torch.export.load(io.BytesIO(stored.getvalue()))
    assert_close(program.module()(x), every_form(x))
    assert_close(program.run_decompositions().module()(x), every_form(x))


@slow
@pytest.mark.parametrize("function", WRITES)
def test_export_keeps_writes_in_place(function):
    program = torch.export.export(Model(function), (ramp(4, 4),))
    for each in program, program.run_decompositions():
        ours, theirs = ramp(4, 4), ramp(4, 4)
        assert_close((each.module()(ours), ours), (function(theirs), theirs))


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


def python(folder, text):
    """What a script prints."""
    (folder / "script.py").write_text(textwrap.dedent(text))
    variables = {
        "PYTHONPATH": str(Path(oven.__file__).parents[1]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"),
    }
    command = [sys.executable, folder / "script.py"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write_kernel(folder, statement):
    (folder / "edited.py").write_text(
        "import oven.language as ol\n@ol.kernel(block=1)\n"
        f"def kernel(a: ol.ptr[ol.f32], b: ol.ptr[ol.f32], c: float):\n    {statement}\n"
        "launcher = kernel[1]\n"
    )


@slow
@pytest.mark.parametrize("imports", ["edited, torch", "torch._dynamo, edited"])
def test_pytorchs_caches_never_serve_an_old_kernel(tmp_path, imports):
    script = f"""
        import {imports}

        @torch.compile(fullgraph=True)
        def function(x):
            a, b = x.clone(), x.clone()
            edited.launcher(a, b, 1.0)
            return a, b

        print(*[it.item() for it in function(torch.zeros(1))])
    """
    for statement, out in ("a[0] = c", "1.0 0.0"), ("a[0] = 2", "2.0 0.0"), ("b[0] = 3", "0.0 3.0"):
        write_kernel(tmp_path, statement)
        assert python(tmp_path, script) == out


@slow
def test_an_exported_program_runs_in_another_process(tmp_path):
    write_kernel(tmp_path, "b[0] = a[0] + c")
    save = f"""
        import torch, edited, oven.language as ol

        class Model(torch.nn.Module):
            def forward(self, x):
                out = torch.empty_like(x)
                self.launch(x, out)
                return out

        def local():
            @ol.kernel(block=1)
            def hidden(a: ol.ptr, b: ol.ptr):
                b[0] = a[0]

            return hidden[1]

        named = lambda x, out: edited.kernel.with_options(fma=False)[1](x, out, 0.5)
        for name, launch in ("named", named), ("local", local()):
            model = Model()
            model.launch = launch
            program = torch.export.export(model, (torch.ones(1),))
            torch.export.save(program, f"{tmp_path}/{{name}}.pt2")
    """
    load = f"""
        import oven, torch

        for name in "named", "local":
            try:
                print(torch.export.load(f"{tmp_path}/{{name}}.pt2").module()(torch.ones(1)).item())
            except RuntimeError as error:
                print(error)
    """
    python(tmp_path, save)
    named, local = python(tmp_path, load).splitlines()
    assert named == "1.5" and "hidden runs only in the process that traced it" in local


@needs_gpu
@pytest.mark.parametrize("dynamic", [False, True])
def test_cuda_graphs_replay_launches(dynamic):
    compiled = torch.compile(every_form, fullgraph=True, dynamic=dynamic, mode="reduce-overhead")
    for shape in [(3, 5)] * 4 + [(9, 40)] * 4:
        x = torch.randn(shape, device="cuda")
        assert_close(compiled(x), every_form(x))


@needs_gpu
def test_cuda_graphs_keep_no_old_number(monkeypatch):
    @torch.compile(fullgraph=True, mode="reduce-overhead")
    def function(x, a):
        return scaled(scaled(both(x), a), x[0])

    for step in range(1, 9):
        monkeypatch.setattr(settings, "value", 1.0 + step // 5)
        x = torch.full([1], float(step), device="cuda")
        assert_close(function(x, step / 2), both(x) * step * step / 2)
