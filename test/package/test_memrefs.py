"""Kernels in MLIR, and the views that their memref parameters take."""

import pickle
import types

import numpy as np
import oven
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

from execution.toolchain import ROOT

SOURCE = ROOT / "test/execution/memref_arguments.mlir"
scale, transpose, copy_vectors, racy = (
    oven.MlirKernel(SOURCE, name) for name in ("scale", "transpose", "copy_vectors", "racy")
)

VIEWS = {
    "plain": lambda a: a[:6].reshape(2, 3),
    "transposed": lambda a: a[:6].reshape(3, 2).T,
    "stepped": lambda a: a.reshape(4, 6)[1::2, 1::2],
    "reversed": lambda a: a.reshape(4, 6)[2:0:-1, ::-2],
    "interleaved": lambda a: as_strided(a, (2, 3), (12, 8)),
}


def ramp(dtype=np.float32):
    return np.arange(1, 25, dtype=dtype)


def by_dlpack(array):
    return types.SimpleNamespace(
        __dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__
    )


def by_interface(array):
    return types.SimpleNamespace(__array_interface__=array.__array_interface__, owner=array)


def lent(gpu, array, view):
    """The address of a copy of the array on the GPU, and the same view of that."""
    address, interface = gpu.upload(array), view.__array_interface__
    interface["data"] = address + view.ctypes.data - array.ctypes.data, False
    return address, types.SimpleNamespace(__cuda_array_interface__=interface)


@pytest.mark.parametrize("lend", [np.asarray, by_dlpack, by_interface])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_view_is_read_and_written_in_place(view, lend):
    x, y, expected = ramp(), -ramp(), -ramp()
    view(expected)[...] = 2 * view(x)
    scale[2, 3](lend(view(x)), y=lend(view(y)), a=2)
    assert_array_equal(y, expected)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_of_a_gpus_memory_is_too(gpu, view):
    x, expected = ramp(), ramp()
    address, array = lent(gpu, x, view(x))
    view(expected)[...] *= 2
    scale.check[2, 3](array, array, 2)
    scale[2, 3](array, array, 2)
    gpu.finish()
    assert_array_equal(gpu.peek(address, x), expected)


def test_fixed_strides_an_offset_no_dimension_and_a_specialised_number():
    kernel = oven.MlirKernel(SOURCE.read_text(), "laid_out", specialize=["arg2"])
    x, y = VIEWS["transposed"](ramp())[:, ::-1], np.zeros((2, 8), np.float32)
    for launcher in kernel.check, kernel:
        launcher[2, 3](x, y[:, :6:2], 2, np.array(5, np.float32))
    assert_array_equal(y[:, :6:2], x + 10)
    assert np.count_nonzero(y) == 6


def test_on_a_gpu_a_fixed_offset_moves_the_pointer(gpu):
    x, y, factor = ramp(), np.zeros(24, np.float32), np.array(5, np.float32)
    view = y[1:17].reshape(2, 8)[:, :6:2]
    (_, source), (address, target) = lent(gpu, x, VIEWS["transposed"](x)), lent(gpu, y, view)
    oven.MlirKernel(SOURCE, "laid_out")[2, 3](source, target, 2, lent(gpu, factor, factor)[1])
    gpu.finish()
    view[...] = VIEWS["transposed"](x) + 10
    assert_array_equal(gpu.peek(address, y), y)


def test_a_broadcast_view_may_be_read():
    x, y = np.broadcast_to(ramp()[:3], (2, 3)), np.zeros((2, 3), np.float32)
    scale[2, 3](x, y, 3)
    assert_array_equal(y, 3 * x)


def test_the_lanes_of_vectors_are_the_last_dimension():
    x, y = ramp(np.int16).reshape(6, 4)[:3, :3], np.zeros((6, 4), np.int16)
    copy_vectors[1, 3](x, y[::-2, :3])
    assert_array_equal(y[::-2, :3], x)
    assert np.count_nonzero(y) == 9
    with pytest.raises(ValueError, match="needs a last dimension of 3 adjacent numbers"):
        copy_vectors[1, 3](x, y)
    with pytest.raises(ValueError, match="must be a multiple of an element's 8"):
        copy_vectors[1, 3](x.copy(), y[:, :3])


def test_complex_numbers():
    swap_parts = oven.MlirKernel(SOURCE, "swap_parts")
    x, y = (ramp() + 1j / ramp()).astype(np.complex128)[5::-2], np.zeros(3, np.complex128)
    swap_parts[1, 3](x, by_dlpack(y))
    assert_array_equal(y, x.imag + 1j * x.real)
    with pytest.raises(TypeError, match="must be an array of complex128, not of f64"):
        swap_parts[1, 3](x.real, y)


@pytest.mark.parametrize(
    ("y", "fault"),
    [
        (ramp(), r"has the shape \[24\], but needs \[\?, \?\]"),
        (np.broadcast_to(ramp()[:3], (2, 3)), "is read-only, but the kernel writes to it"),
        (as_strided(ramp(), (2, 3), (0, 4)), "has .* so its elements overlap"),
        (as_strided(ramp(), (2, 3), (8, 4)), "has .* so its elements overlap"),
        (np.zeros((2, 3), "f4, u1")["f0"], r"has strides of \[15, 5\] bytes"),
    ],
)
def test_a_view_that_cannot_be_written_is_refused(y, fault):
    with pytest.raises(ValueError, match=f"`y` {fault}"):
        scale[2, 3](np.ones((2, 3), np.float32), y, 1)


def test_a_view_that_the_type_does_not_admit_is_refused():
    y = np.zeros((3, 2), np.float32)
    with pytest.raises(ValueError, match=r"`arg0` has the strides \[1, 2\], but needs \[3, 1\]"):
        transpose[2, 3](y.copy().T, y)


@pytest.mark.parametrize(
    ("x", "fault"),
    [
        (ramp().reshape(4, 6)[:1, ::2], r"at offset 6, but `x` has the shape \[1, 3\]"),
        (ramp().reshape(4, 6)[2:1:-1, 2::-1], r"at offset -6, but `x` has the shape \[1, 3\]"),
        (ramp().reshape(4, 6)[:0], r"at offset \d, but `x` has the shape \[0, 6\]"),
    ],
)
def test_a_kernel_may_not_leave_its_view_for_the_rest_of_the_array(x, fault):
    y = np.zeros((2, 3), np.float32)
    with pytest.raises(oven.KernelError, match=f"it reads `x` {fault}"):
        scale[2, 3](by_interface(x), y, 1)


def test_check_gives_a_race_the_indices_of_the_view():
    with pytest.raises(oven.KernelError, match=r"writes `y\[1, 2\]`"):
        racy.check[1, 2](VIEWS["reversed"](ramp(np.int32)))


def test_one_of_several_kernels_must_be_named():
    with pytest.raises(ValueError, match="name one of the kernels scale, transpose"):
        oven.MlirKernel(SOURCE)


def test_a_kernel_is_pickled_by_its_source():
    x, y = VIEWS["plain"](ramp()), np.zeros((3, 2), np.float32)
    pickle.loads(pickle.dumps(transpose))[2, 3](x, y)
    assert_array_equal(y, x.T)
