"""Launches on the stand-in driver, with arrays that behave like CuPy's and PyTorch's."""

import re
import sys
import types

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from .kernels import double_by_fours, reverse, saxpy

X = np.arange(64, dtype=np.float32)


class CudaArray:
    def __init__(self, gpu, device=0, stream=None, **more):
        self.address = gpu.upload(X, device)
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": X.shape,
            "typestr": X.dtype.str,
            "data": (self.address, False),
            "stream": stream,
        } | more


@pytest.fixture
def torch(gpu, monkeypatch):
    """What the launcher uses of PyTorch."""

    class Tensor:
        dtype, shape = "torch.float32", X.shape
        is_cpu, is_cuda, is_nested = False, True, False
        device = types.SimpleNamespace(type="cuda", index=0)

        def __init__(self):
            self.address = gpu.upload(X)
            storage = types.SimpleNamespace(data_ptr=lambda: self.address, nbytes=lambda: X.nbytes)
            self.untyped_storage, self.storage_offset = lambda: storage, lambda: 0
            self.stride, self.element_size = lambda: (1,), lambda: X.itemsize
            self.is_neg = lambda: False

    graph = types.SimpleNamespace(increment_version=lambda tensor: None)
    current = types.SimpleNamespace(cuda_stream=gpu.stream())
    module = types.SimpleNamespace(
        Tensor=Tensor,
        nn=types.SimpleNamespace(Parameter=Tensor),
        autograd=types.SimpleNamespace(graph=graph),
        version=types.SimpleNamespace(hip=None),
        cuda=types.SimpleNamespace(current_stream=lambda device=None: current),
    )
    monkeypatch.setitem(sys.modules, "torch", module)
    return module


@pytest.mark.parametrize("device", [0, 1])
def test_a_kernel_runs_where_its_arrays_are(gpu, device):
    x, y = CudaArray(gpu, device), CudaArray(gpu, device)
    saxpy[2, 32](2, x, y, 64)
    launch = gpu.launches()[-1]
    assert (launch.device, launch.arguments[1:]) == (device, (x.address, y.address, 64))
    gpu.finish(device=device)
    assert_array_equal(gpu.peek(y.address, X), 3 * X)


def test_a_launch_adds_shared_memory_and_multiplies_exactly_without_a_warning(gpu, recwarn):
    @ol.kernel(block=128)
    def square(x: ol.array, out: ol.array):
        total = ol.zeros((64, 64))
        for k in ol.range(0, len(x), 32, stages=4):
            total += ol.load_tile((64, 32), x, (0, k)) @ ol.load_tile((32, 64), x, (k, 0))
        ol.store_tile(total, out)

    x, out = CudaArray(gpu, shape=(8, 8)), CudaArray(gpu, shape=(8, 8))
    square[1](x, out)
    gpu.finish()
    assert_array_equal(gpu.peek(out.address, X), (X.reshape(8, 8) @ X.reshape(8, 8)).ravel())
    assert gpu.launches()[-1].shared_bytes == 32768
    assert not recwarn


def test_a_launch_waits_for_the_streams_of_its_arrays(gpu):
    first, second = gpu.stream(), gpu.stream()
    x, y = CudaArray(gpu, stream=first), CudaArray(gpu, stream=second)
    reverse[1, 64, 256](y)
    saxpy[1, 64](1, x, y, 64)
    gpu.finish(first)
    assert_array_equal(gpu.peek(y.address, X), 63)


def test_the_streams_of_its_arrays_wait_for_a_launch(gpu):
    first, second = gpu.stream(), gpu.stream()
    x, y = CudaArray(gpu, stream=first), CudaArray(gpu, stream=second)
    saxpy[1, 64](1, x, y, 64)
    gpu.finish(second)
    assert_array_equal(gpu.peek(y.address, X), 2 * X)


def test_tensors_use_the_current_stream_and_do_not_wait(gpu, torch):
    x, stream = torch.Tensor(), torch.cuda.current_stream().cuda_stream
    saxpy[1, 64](1, x, x, 64)
    assert gpu.launches()[-1].stream == stream
    assert_array_equal(gpu.peek(x.address, X), X)
    gpu.finish(stream)
    assert_array_equal(gpu.peek(x.address, X), 2 * X)


def test_a_graph_captures_even_a_first_launch_and_an_untuned_one(gpu, torch):
    x, stream = torch.Tensor(), torch.cuda.current_stream().cuda_stream
    tuned = oven.autotune([{"block": 16}, {"block": 64}])(saxpy)
    gpu.begin_capture(stream)
    saxpy[8, 8](1, x, x, 64)
    tuned[4](1, x, x, 64)
    assert gpu.end_capture(stream) == 2 and not tuned.best
    gpu.replay(stream)
    gpu.replay(stream)
    gpu.finish(stream)
    assert_array_equal(gpu.peek(x.address, X), 16 * X)


def test_autotuning_restores_device_memory(gpu):
    x = CudaArray(gpu)
    oven.autotune([{"block": 64}, {"block": 128}])(saxpy)[1](1, x, x, 64)
    gpu.finish()
    assert_array_equal(gpu.peek(x.address, X), 2 * X)


def test_check_takes_device_arrays(gpu):
    saxpy.check[1, 64](1, CudaArray(gpu), CudaArray(gpu), 64)
    with pytest.raises(oven.KernelError, match=r"y\[64\]|x\[64\]"):
        saxpy.check[1, 65](1, CudaArray(gpu), CudaArray(gpu), 65)


def test_wrong_device_arrays_are_refused(gpu):
    for y, message in [
        (X, "`y` is on the CPU, but `x` is on cuda:0"),
        (CudaArray(gpu, 1), "`y` is on cuda:1, but `x` is on cuda:0"),
        (CudaArray(gpu, shape=(32,), strides=(8,)), "`y` must be contiguous"),
        (CudaArray(gpu, data=(gpu.upload(X), True)), "`y` is read-only"),
    ]:
        with pytest.raises(ValueError, match=message):
            saxpy[1, 32](1, CudaArray(gpu), y, 32)


def test_a_grid_that_no_gpu_has_is_refused_as_on_the_cpu(gpu):
    for x in CudaArray(gpu), X.copy():
        with pytest.raises(ValueError, match="65535"):
            saxpy[(1, 65536), 1](1, x, x, 64)


def test_neighbouring_accesses_merge_only_for_aligned_arrays(gpu):
    accesses = []

    class Watched(oven.Kernel):
        def _instantiate(self, source, values):
            instance, *rest = super()._instantiate(source, values)

            def build(*request):
                code, symbol = instance.build(*request)
                accesses.append(re.findall(r"(ld|st)\.global\S*\.v\d", code.decode()))
                return code, symbol

            return types.SimpleNamespace(signature=instance.signature, build=build), *rest

    kernel = Watched(
        double_by_fours.__wrapped__, double_by_fours._promises, double_by_fours._options
    )
    for x_shift, y_shift in (0, 0), (1, 0), (0, 3), (4, 4):
        x, y = CudaArray(gpu, shape=(32,)), CudaArray(gpu, shape=(32,))
        for array, shift in (x, x_shift), (y, y_shift):
            array.__cuda_array_interface__["data"] = array.address + 4 * shift, False
        kernel[1, 8](x, y)
        gpu.finish()
        assert_array_equal(gpu.peek(y.address, X)[y_shift:][:32], 2 * X[x_shift:][:32])
    assert accesses == [["ld", "st"], ["st"], ["ld"]]
