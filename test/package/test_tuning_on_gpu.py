"""Autotuning on the stand-in driver, which records the arguments of each launch."""

import oven
from numpy.testing import assert_array_equal

from .kernels import saxpy
from .test_gpu import CudaArray, X


def test_only_the_last_launch_gets_the_arrays(gpu):
    x, y = CudaArray(gpu, shape=(40,)), CudaArray(gpu, shape=(8,))
    y.__cuda_array_interface__["data"] = x.address + 4 * 33, False
    earlier = len(gpu.launches())
    oven.autotune([{"block": 8}, {"block": 16}])(saxpy)[1](1, x, y, 8)
    gpu.finish()
    *trials, last = [launch.arguments[1:3] for launch in gpu.launches()[earlier:]]
    assert last == (x.address, x.address + 132) and len(trials) >= 6
    for low, high in trials:
        assert low != x.address and (low % 256, high - low) == (x.address % 256, 132)
    expected = X.copy()
    expected[33:41] += X[:8]
    assert_array_equal(gpu.peek(x.address, X), expected)


def test_each_device_has_its_own_winner(gpu):
    tuned = oven.autotune([{"block": 8}])(saxpy)
    for x in CudaArray(gpu, 0), X.copy(), CudaArray(gpu, 1), CudaArray(gpu, 0):
        tuned[1](1, x, x, 8)
    assert list(tuned.best) == [("cuda:0",), ("cpu",), ("cuda:1",)]
