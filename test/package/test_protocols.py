"""Arrays of other libraries, played by small objects. The GPU is the stand-in driver."""

import ctypes
from ctypes import c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from .kernels import copy_vectors, saxpy

X = np.arange(64, dtype=np.float32)
CPU, CUDA, CUDA_HOST, METAL, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 8, 11, 13

new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
DESTRUCTOR = ctypes.CFUNCTYPE(None, c_void_p)
KEPT = []


class DLTensor(ctypes.Structure):
    _fields_ = [
        *[("data", c_void_p), ("kind", c_int32), ("device", c_int32), ("rank", c_int32)],
        *[("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)],
        *[("shape", ctypes.POINTER(c_int64)), ("strides", c_void_p), ("byte_offset", c_uint64)],
    ]


class Dlpack:
    """It gives capsules without a version, and counts those that are out."""

    def __init__(self, address, kind=CPU, device=0, length=X.size, offset=0, prepare=None):
        self.tensor = DLTensor(address, kind, device, 1, 2, 32, 1, (c_int64 * 1)(length))
        self.tensor.byte_offset, self.prepare, self.lent = offset, prepare, 0

    def __dlpack_device__(self):
        return self.tensor.kind, self.tensor.device

    def __dlpack__(self, stream=None):
        @DESTRUCTOR
        def release(_):
            self.lent -= 1

        KEPT.append(release)
        self.lent += 1
        if self.prepare:
            self.prepare(stream)
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor", release)


@pytest.fixture(autouse=True)
def no_capsule_outlives_its_destructor(gpu):
    yield
    for device in 0, 1:
        gpu.finish(device=device)
    saxpy[1, 1](0, *[cuda_array(gpu.upload(X))] * 2, 0)


def interface(address, read_only=False, length=X.size, **more):
    return {"shape": (length,), "typestr": "<f4", "data": (address, read_only), "version": 2} | more


def cuda_array(address, **more):
    return SimpleNamespace(__cuda_array_interface__=interface(address, **more))


def fail(*_, **__):
    raise RuntimeError("not for this type")


def test_an_old_capsule_is_as_writable_as_its_object():
    y = X.copy()

    class Frozen(bytes):
        __dlpack__, __dlpack_device__ = (
            staticmethod(lambda stream: y.__dlpack__()),
            lambda _: (1, 0),
        )

    flagged = Dlpack(y.ctypes.data)
    flagged.__array_interface__ = interface(y.ctypes.data, read_only=True)
    for array in Frozen(y), flagged:
        with pytest.raises(ValueError, match="`y` is read-only"):
            saxpy[1, 64](1, X, array, 64)
        out = np.zeros_like(X)
        saxpy[1, 64](1, array, out, 64)
        assert_array_equal(out, X)


def test_the_array_interface_is_enough():
    y = X.copy()
    saxpy[1, 64](1, X, SimpleNamespace(__array_interface__=y.__array_interface__), 64)
    assert_array_equal(y, 2 * X)


@pytest.mark.parametrize("kind", [CPU, CUDA_HOST, ROCM_HOST])
def test_a_capsule_of_host_memory_with_an_offset(kind):
    y, streams = X.copy(), []
    array = Dlpack(y.ctypes.data, kind, length=60, offset=16, prepare=streams.append)
    saxpy[1, 64](1, X, array, 60)
    assert_array_equal(y, X + np.r_[[0] * 4, X[:60]])
    assert (streams, array.lent) == ([None], 0)


def test_a_protocol_that_raises_hides_no_other(gpu):
    class NoInterface(Dlpack):
        __cuda_array_interface__ = __array_interface__ = property(fail)

    y = X.copy()
    saxpy[1, 64](1, X, NoInterface(y.ctypes.data), 64)
    assert_array_equal(y, 2 * X)

    address = gpu.upload(X)
    no_capsule = Dlpack(address, CUDA)
    no_capsule.__dlpack__, no_capsule.__cuda_array_interface__ = fail, interface(address)
    saxpy[1, 64](1, no_capsule, no_capsule, 64)
    gpu.finish()
    assert_array_equal(gpu.peek(address, X), 2 * X)


def test_an_array_without_usable_memory_is_refused_by_name():
    for array, message in [
        (SimpleNamespace(__dlpack__=fail, __dlpack_device__=fail), "not for this type"),
        (Dlpack(X.ctypes.data, METAL), "type 8"),
        (Dlpack(None, offset=16), "no memory"),
        (cuda_array(0), "no memory"),
    ]:
        with pytest.raises(ValueError, match=f"`x` .*{message}"):
            saxpy[1, 64](1, array, X.copy(), 64)


@pytest.mark.parametrize("more", [{}, {"version": 3, "stream": None}])
def test_an_interface_without_a_stream_is_not_trusted_to_be_ready(gpu, more):
    """As with JAX, only asking for a capsule waits for the work that makes the array."""
    address, out, own = gpu.upload(X), gpu.upload(0 * X), gpu.stream()
    saxpy[1, 64](1, *[cuda_array(address, stream=own)] * 2, 64)
    x = Dlpack(address, CUDA, prepare=lambda stream: stream == 1 and gpu.finish(own))
    x.__cuda_array_interface__ = interface(address, read_only=True, **more)
    saxpy[1, 64](1, x, cuda_array(out), 64)
    gpu.finish()
    assert_array_equal(gpu.peek(out, X), 2 * X)
    with pytest.raises(ValueError, match="`y` is read-only"):
        saxpy[1, 64](1, x, x, 64)


def test_an_interface_with_a_stream_needs_no_capsule(gpu):
    address, own = gpu.upload(X), gpu.stream()
    x = Dlpack(address, CUDA, prepare=lambda _: pytest.fail("it would wait"))
    x.__cuda_array_interface__ = interface(address, stream=own)
    saxpy[1, 64](1, x, x, 64)
    assert gpu.launches()[-1].stream == own


def test_a_capsule_is_held_while_its_launch_may_run(gpu):
    x, y = Dlpack(gpu.upload(X), CUDA), cuda_array(gpu.upload(X))
    saxpy[1, 64](1, x, y, 64)
    assert x.lent == 1
    gpu.finish()
    saxpy[1, 64](1, y, y, 64)
    assert x.lent == 0


def test_managed_memory_runs_on_the_device_that_the_driver_names(gpu):
    x = Dlpack(gpu.upload(X, 1), CUDA_MANAGED)
    saxpy[1, 64](1, x, cuda_array(gpu.upload(X, 1)), 64)
    assert gpu.launches()[-1].device == 1


def test_an_empty_array_suits_any_device(gpu):
    full = cuda_array(gpu.upload(X, 1))
    for empty in cuda_array(0, length=0, stream=gpu.stream()), Dlpack(None, CUDA, length=0), X[:0]:
        for arrays in (empty, full), (full, empty):
            saxpy[1, 64](1, *arrays, 0)
            assert (gpu.launches()[-1].device, gpu.launches()[-1].stream) == (1, 0)
        saxpy.check[1, 64](1, empty, full, 0)
    count = len(gpu.launches())
    saxpy[1, 64](1, cuda_array(None, length=0), cuda_array(0, length=0), 0)
    assert len(gpu.launches()) == count


def test_a_gpu_refuses_a_misaligned_array(gpu):
    address = gpu.upload(X)
    with pytest.raises(ValueError, match="`x` must start at a multiple of 4 bytes"):
        saxpy[1, 8](1, cuda_array(address + 1, length=8), cuda_array(address), 8)
    with pytest.raises(ValueError, match="`source` must start at a multiple of 16 bytes"):
        copy_vectors[1, 1](cuda_array(address + 4, length=8), cuda_array(address))
