"""Launches on PyTorch's tensors."""

import signal
import warnings
import weakref
from pathlib import Path

import oven
import oven.language as ol
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed.tensor import DeviceMesh, DTensor

from .kernels import copy, copy_halves, copy_matrix, multiply


def ramp(n=4):
    return torch.arange(n, dtype=torch.float32)


class Plain(torch.Tensor):
    pass


class Wrapper(torch.Tensor):
    def __new__(cls):
        return cls._make_wrapper_subclass(cls, [4], strides=[1], storage_offset=4)

    @classmethod
    def __torch_dispatch__(cls, *arguments):
        raise NotImplementedError


@pytest.mark.parametrize(
    "make",
    [
        torch.clone,
        torch.nn.Parameter,
        lambda x: x.as_subclass(Plain),
        lambda x: torch.cat([x, x])[4:].view(2, 2),
        lambda x: torch.frombuffer(bytearray(17), dtype=x.dtype, offset=1).copy_(x),
        torch.inference_mode()(torch.clone),
    ],
)
def test_a_tensor_with_storage_is_used_in_place(make):
    target = make(torch.zeros(4))
    copy[1, 4](make(ramp()), target)
    assert target.flatten().tolist() == [0, 1, 2, 3]


def test_a_lazy_clone_is_parted_from_its_original():
    original = torch.zeros(4)
    clone = original._lazy_clone()
    copy[1, 4](ramp(), clone)
    assert (original.tolist(), clone.tolist()) == ([0] * 4, [0, 1, 2, 3])


def test_tensors_of_other_shapes_and_types():
    halves, alone = torch.zeros(4, dtype=torch.bfloat16), torch.tensor(0.0)
    copy_halves[1, 4](ramp().bfloat16(), halves)
    copy[1, 1](ramp()[3], alone)
    copy[0, 1](torch.empty(0), resized(ramp()[4:], 0))
    assert (halves.tolist(), alone.item()) == ([0, 1, 2, 3], 3)


def test_a_memref_takes_a_tensors_view():
    source = Path(__file__).parents[1] / "execution/memref_arguments.mlir"
    scale, y = oven.MlirKernel(source, "scale"), torch.zeros(6, 3)
    scale[2, 3](ramp()[1:].expand(2, 3), y[::2, 1:].T, 2)
    assert y[::2].tolist() == [[0, 2, 2], [0, 4, 4], [0, 6, 6]] and not y[1::2].any()
    for target, fault in [
        (ramp(3).expand(2, 3), "its elements overlap"),
        (resized(torch.zeros(2, 6)[:, ::2], 40), "needs 44 bytes of its storage"),
    ]:
        with pytest.raises(ValueError, match=fault):
            scale[2, 3](torch.ones(2, 3), target, 2)
    with pytest.raises(ValueError, match="resolve_conj"):
        x = torch.ones(3, dtype=torch.complex128)
        oven.MlirKernel(source, "swap_parts")[1, 3](x.conj(), x)


class Subclass(torch.Tensor):
    """It is read by its attributes, and a plain tensor through DLPack."""


@pytest.mark.parametrize("kind", [torch.Tensor, torch.nn.Parameter, Subclass])
def test_every_class_of_tensor_gives_the_same_view(kind, device):
    whole = torch.arange(24.0, device=device).view(2, 3, 4)
    for view in whole[1], whole[:, 1, 1::2].T, whole[1, 2:, 3:].expand(2, 3), whole[1, :0]:
        source = kind(view) if kind is torch.nn.Parameter else view.as_subclass(kind)
        target = torch.zeros(view.shape, device=device)
        copy_matrix.over(view.shape)(source, target)
        assert torch.equal(target, view)
        if not view.is_contiguous():
            with pytest.raises(ValueError, match="must be contiguous"):
                copy[1, 1](source, target)
        elif view.numel():
            copy[1, view.numel()](source, target.zero_())
            assert torch.equal(target, view)


def resized(tensor, size):
    tensor.untyped_storage().resize_(size)
    return tensor


UNUSABLE = {
    "freed": lambda: resized(ramp(), 0),
    "view of a freed one": lambda: resized(ramp(8)[4:], 0),
    "shrunk": lambda: resized(ramp(8)[4:], 31),
    "distributed": lambda: DTensor.from_local(
        ramp(), DeviceMesh("cpu", [0], _init_backend=False, _rank=0)
    ),
    "fake": lambda: FakeTensorMode().from_tensor(ramp(8)[4:]),
    "meta": lambda: ramp().to("meta"),
    "functional": lambda: torch._to_functional_tensor(ramp(8)[4:]),
    "sparse": lambda: ramp().to_sparse(),
    "compressed": lambda: ramp().view(2, 2).to_sparse_csr(),
    "nested": lambda: torch.nested.nested_tensor([ramp(), ramp(2)]),
    "jagged": lambda: torch.nested.nested_tensor([ramp()], layout=torch.jagged),
    "mkldnn": lambda: ramp().to_mkldnn(),
    "masked": lambda: torch.masked.masked_tensor(ramp(), ramp().bool()),
    "wrapper": Wrapper,
    "negative": lambda: torch.tensor([1j]).conj().imag,
    "zeros": lambda: torch._efficientzerotensor(8)[4:],
    "uninitialised": torch.nn.UninitializedParameter,
    "expanded": lambda: ramp(1).expand(4),
    "quantized": lambda: torch.quantize_per_tensor(ramp(), 1, 0, torch.qint32),
    "conjugate": lambda: torch.tensor([1j]).conj(),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_a_tensor_without_usable_storage_is_refused_by_name(kind):
    with warnings.catch_warnings(action="ignore"):  # Many are prototypes.
        tensor = UNUSABLE[kind]()
    error = TypeError if kind in ("quantized", "conjugate") else ValueError
    for launcher in copy[1, 4], copy.check[1, 4]:
        with pytest.raises(error, match="`source`"):
            launcher(tensor, ramp())
        with pytest.raises(error, match="`target`"):
            launcher(ramp(), tensor)


def test_backward_notices_a_write_to_what_it_has_saved():
    weight, x = torch.ones(4, requires_grad=True), ramp()
    loss = (weight * x).sum()
    copy[1, 4](x, ramp())
    copy[0, 4](ramp(), x)
    copy.check[1, 4](ramp(), x)
    with pytest.raises(ValueError):
        copy[1, 4](ramp(8)[::2], x)
    loss.backward(retain_graph=True)
    assert torch.equal(weight.grad, x)

    copy[1, 2](ramp(), x.detach()[2:])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_tuned_launch_is_a_write():
    x = ramp()
    oven.autotune([{"block": 2}, {"block": 4}])(copy)[1](ramp(), x)
    assert x._version == 1


def test_a_launch_that_fails_or_is_interrupted_is_a_write():
    @ol.kernel(block=1)
    def spin(x: ol.ptr, i: int):
        x[0] = 1
        while x[i] > 0:
            x[1] += 1

    x = ramp()
    with pytest.raises(oven.KernelError):
        spin[1](x, 4)
    assert x._version == 1

    def interrupt(*_):
        if x[1] > 1:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
            spin[1](x, 0)
    finally:
        signal.signal(signal.SIGALRM, before)
    assert x._version == 2


def test_a_function_of_autograd_may_fill_and_save_its_result():
    class Same(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            out = torch.empty_like(x)
            context.save_for_backward(x, out)
            copy[1, 4](x, out)
            return out

        @staticmethod
        def backward(context, gradient):
            return gradient * sum(context.saved_tensors)

    x = ramp().requires_grad_()
    Same.apply(x).sum().backward()
    assert torch.equal(x.grad, 2 * ramp())


def test_a_launch_keeps_no_tensor_alive():
    x = ramp()
    copy[1, 4](ramp(), x)
    references = weakref.ref(x), weakref.ref(x.untyped_storage())
    del x
    assert [it() for it in references] == [None, None]


def test_a_tensor_without_dimensions_is_a_number_of_its_kind():
    out = ramp()
    multiply[1](out, torch.tensor(1.5, requires_grad=True), torch.tensor(3))
    assert out[0] == 4.5
    with pytest.raises(OverflowError, match="`n`"):
        multiply[1](out, 1, torch.tensor(2**31))
    wrong = [torch.tensor(value) for value in (3.0, [3], 3j)]
    for n in *wrong, torch.tensor(3, device="meta"), resized(torch.arange(4)[3], 0):
        with pytest.raises(TypeError, match="`n` must be a number"):
            multiply[1](out, 1, n)


@pytest.mark.parametrize("blocks", [1, 100])
def test_flushing_subnormals_stays_pytorchs_own_affair(blocks):
    @ol.kernel
    def halve(x: ol.ptr):
        x[ol.get_bid_x()] *= 0.5

    bits = torch.full([blocks], 0x00800000, dtype=torch.int32)
    torch.set_flush_denormal(True)
    try:
        halve[blocks, 1](bits.view(torch.float32))
        assert torch.tensor([1e-40]).mul(1).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert (bits == 0x00400000).all()
