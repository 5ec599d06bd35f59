"""`kernel[grid, block](...)` on the CPU."""

import array
import gc
import mmap
import multiprocessing
import pickle
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from .kernels import copy, reverse, saxpy


def floats(n):
    return np.arange(n, dtype=np.float32)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldDlpack:
    def __init__(self, array):
        self.__dlpack__ = lambda stream: array.__dlpack__()
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDlpack, OldDlpack, memoryview])
def test_a_kernel_writes_in_place(wrap):
    x, y = floats(1000).reshape(10, 100), np.ones(1000, np.float32)
    saxpy[4, 256](2, wrap(x), wrap(y), n=np.int64(1000))
    assert_array_equal(y, 2 * floats(1000) + 1)


def test_the_standard_library_has_arrays_too():
    y = array.array("f", [1, 2])
    saxpy[1, 2](3.0, y, y, 2)
    assert list(y) == [4, 8]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (bool, np.bool_),
        (int, np.int32),
        (ol.u8, np.uint8),
        (ol.i64, np.longlong),
        (ol.f16, np.float16),
        (ol.bf16, ml_dtypes.bfloat16),
        (ol.f8e4m3, ml_dtypes.float8_e4m3fn),
        (np.float64, np.float64),
        (np.dtype("f2"), np.float16),
    ],
)
def test_arrays_of_each_type(ours, theirs):
    source, out = np.arange(8).astype(theirs), np.zeros(8, theirs)
    copy[1, 8](ours, source, out)
    assert source.tobytes() == out.tobytes()


def test_scalars_of_each_type_arrive_whole():
    @ol.kernel(block=1)
    def keep(out: ol.ptr[ol.f64], a: bool, b: ol.i8, c: ol.u16, d: ol.i64, e: ol.f16, f: ol.f64):
        out[0], out[1], out[2], out[3], out[4], out[5] = a, b, c, d, e, f

    out = np.zeros(6)
    keep[1](out, np.True_, -128, 65535, -(2**52), 0.1, 0.1)
    assert out.tolist() == [1, -128, 65535, -(2**52), float(np.float16(0.1)), 0.1]


def test_grids_and_blocks_have_three_dimensions():
    @ol.kernel
    def count(out: ol.ptr[int]):
        block = (ol.get_bid_z() * 3 + ol.get_bid_y()) * 2 + ol.get_bid_x()
        ol.atomic_add(out, block, 1 + ol.get_tid_y() + ol.get_tid_z())

    out = np.zeros(24, np.int32)
    count[(2, 3, 4), [5, 2, 2]](out)
    assert_array_equal(out, 40)


def test_an_empty_grid_does_nothing():
    saxpy[0, 256](1.0, floats(0), floats(0), 0)
    y = floats(4)
    saxpy[(1, 0), 4](1.0, y, y, 4)
    assert_array_equal(y, floats(4))


def test_a_launch_sizes_shared_memory():
    x = floats(100)
    reverse[1, 100, 400](x)
    assert_array_equal(x, floats(100)[::-1])


def test_arrays_that_overlap_get_another_version():
    @ol.kernel(block=1)
    def twice(x: ol.ptr, y: ol.ptr):
        y[0] = x[1] + 1
        y[1] = x[1] + 1

    x, y = floats(3), floats(3)
    twice[1](x, y)
    twice[1](x, x[1:])
    assert (y.tolist(), x.tolist()) == ([2, 2, 2], [0, 2, 3])


def test_each_specialised_value_has_its_version(cache):
    @ol.kernel(block=1, specialize=("n", "scale"))
    def total(out: ol.ptr, n: int, scale: float = 1.0):
        out[0] = 0
        for i in range(n):
            out[0] += scale * i

    out = floats(1)
    for n, scale in (4, 1), (5, 1), (4, -2), (4, 1):
        total[1](out, n, scale)
        assert out[0] == scale * sum(range(n))
    assert len(list(cache.rglob("*.oven"))) == 3


def test_equal_constexprs_of_different_types_differ():
    @ol.kernel(block=1)
    def square(out: ol.ptr[ol.i64], x: int, K: ol.constexpr):
        out[0] = ol.i64(x * K)

    out = np.zeros(1, np.int64)
    for k, expected in (1, 2**24 + 1), (1.0, 2**24), (np.int64(2), 2**25 + 2):
        square[1](out, 2**24 + 1, k)
        assert out[0] == expected


def test_options_change_the_code():
    x, fused, plain = np.float32([1 + 2**-12]), np.float32([-1]), np.float32([-1])
    saxpy[1, 1](x[0], x, fused, 1)
    saxpy.with_options(fma=False)[1, 1](x[0], x, plain, 1)
    assert (fused[0], plain[0]) == (2**-11 + 2**-24, 2**-11)


def test_other_threads_run_during_a_launch():
    @ol.kernel(block=1)
    def wait(flags: ol.ptr[int]):
        ol.atomic_store(flags, 0, 1)
        while ol.atomic_load(flags, 1) == 0:
            pass

    flags = np.zeros(2, np.int32)
    waiter = threading.Thread(target=wait[1], args=[flags], daemon=True)
    waiter.start()
    while not flags[0] and waiter.is_alive():
        time.sleep(0.001)
    flags[1] = 1
    waiter.join()
    assert flags[0] == 1


def launch_many(a):
    y = np.zeros(4096, np.float32)
    for _ in range(20):
        saxpy[64, 64](a, np.ones_like(y), y, y.size)
    return set(y.tolist())


def test_threads_share_a_kernel():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(launch_many, range(8))) == [{20 * a} for a in range(8)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_launches_after_its_parent():
    launch_many(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(launch_many, [2]).get(timeout=60) == {40}


def test_a_kernel_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(saxpy)) is saxpy


def test_a_failed_assertion_raises():
    @ol.kernel
    def bounded(n: int):
        assert ol.get_tid_x() < n, "too few"

    bounded[1, 4](4)
    with pytest.raises(oven.KernelError, match=r"test_launch.py.*too few|too few.*test_launch.py"):
        bounded[1, 4](3)
    bounded[1, 4](4)


def read_only(array):
    array.flags.writeable = False
    return array


X = floats(8)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((1, X, np.zeros(8), 8), TypeError, "`y` must be an array of f32, not of f64"),
        ((1, X, OnlyDlpack(np.zeros(8, "i4")), 8), TypeError, "`y` must be .* not of i32"),
        ((1, X.astype(">f4"), X, 8), TypeError, "`x` must be .* bytes swapped"),
        ((1, [1.0], X, 1), TypeError, "`x` must be an array, not list"),
        ((1, np.float32(1), X, 1), TypeError, "`x` must be an array, not float32"),
        ((1, X[::2], X, 4), ValueError, "`x` must be contiguous"),
        ((1, X.reshape(2, 4).T, X, 8), ValueError, "`x` must be contiguous"),
        ((1, OnlyDlpack(X[::2]), X, 4), ValueError, "`x` must be contiguous"),
        ((1, X, read_only(floats(8)), 8), ValueError, "`y` is read-only"),
        ((1, X, OnlyDlpack(read_only(floats(8))), 8), ValueError, "`y` is read-only"),
        ((1, array.array("d", [1]), X, 1), TypeError, "`x` must be an array of f32, not of f64"),
        ((1, memoryview(X)[::2], X, 4), ValueError, "`x` must be contiguous"),
        ((1, X, memoryview(X).toreadonly(), 8), ValueError, "`y` is read-only"),
        ((1, X, X, 1.5), TypeError, "`n` must be a number of type i32, not float"),
        ((X[:1], X, X, 1), TypeError, "`a` must be a number"),
        ((1, X, X, 2**31), OverflowError, "`n` is 2147483648, which does not fit i32"),
        ((1, X, X), TypeError, "lacks the argument `n`"),
        ((1, X, X, 8, 9), TypeError, "takes 4 positional arguments"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(arguments, error, message):
    with pytest.raises(error, match=message):
        saxpy[1, 8](*arguments)
    assert_array_equal(X, floats(8))


def test_a_read_only_array_can_be_read():
    y = floats(8)
    saxpy[1, 8](1, read_only(floats(8)), y, 8)
    assert_array_equal(y, 2 * floats(8))


def test_a_huge_array_needs_wide_offsets():
    @ol.kernel(block=1)
    def mark(x: ol.ptr[ol.u8], T: ol.constexpr, i: ol.i64):
        x[T(i)] = 1

    huge = np.frombuffer(mmap.mmap(-1, 2**31 + 1), np.uint8)
    mark[1](huge, ol.i64, 2**31)
    mark[1](huge[1:], ol.i32, 0)
    assert huge[-1] == huge[1] == 1
    with pytest.raises(ValueError, match="`x` has 2147483649 elements, .* 32 bits"):
        mark[1](huge, ol.i32, 0)


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (lambda: saxpy(1, X, X, 8), "needs a grid and a block"),
        (lambda: saxpy[1](1, X, X, 8), "needs a block shape"),
        (lambda: ol.kernel(block=8)(saxpy.__wrapped__)[(4, 4)](1, X, X, 8), r"\[\(x, y\),\]"),
        (lambda: saxpy[-1, 8], "the grid must be"),
        (lambda: saxpy[1.5, 8], "the grid must be"),
        (lambda: saxpy[1, (1, 1, 1, 1)], "the block must be"),
        (lambda: saxpy[1, 1025](1, X, X, 8), "1,?024"),
        (lambda: saxpy[1, 0](1, X, X, 8), "block"),
        (lambda: saxpy[1, 8](1, X, X, 8, m=1), "has no parameter `m`"),
        (lambda: reverse[1, 8](X), "shared memory that the launch sizes"),
        (lambda: copy[1, 8](X, X, X), "`T` must be a number, a type such as ol.f32"),
    ],
)
def test_a_wrong_launch_is_refused(launch, message):
    with pytest.raises((TypeError, ValueError), match=message):
        launch()


def test_check_reports_a_race_and_leaves_the_arrays():
    x = floats(64)
    reverse.check[1, 64, 256](x)
    with pytest.raises(oven.KernelError, match=r"(?s)kernels.py:\d+.*staged\[thread\]") as error:
        reverse.check[1, 64, 256](x, SYNC=False)
    assert "race" in error.value.kinds
    assert_array_equal(x, floats(64))


def test_check_knows_the_bounds_and_the_overlap_of_views():
    x = floats(16)
    saxpy.check[1, 8](1, x[:8], x[8:], 8)
    with pytest.raises(oven.KernelError, match="x\\[7\\]"):
        saxpy.check[1, 8](1, x[:7], x[8:], 8)
    with pytest.raises(oven.KernelError, match="race"):
        saxpy.check[1, 8](1, x, x[1:], 8)


def test_a_numpy_constexpr_has_its_type_whether_passed_or_a_default():
    tenth = np.float64(0.1)

    @ol.kernel(block=1)
    def scale(out: ol.ptr[ol.f64], K: ol.constexpr = tenth):
        out[0] = ol.f32(1) * K

    out = np.zeros(1)
    for given, expected in ((), 0.1), ((0.1,), float(np.float32(0.1))), ((tenth,), 0.1):
        scale[1](out, *given)
        assert out[0] == expected


def test_options_add_up():
    assert not saxpy.with_options(fma=False).with_options(cache=False)._options.fma


def test_a_launched_kernel_lets_its_owner_be_collected():
    class Layer:
        def __init__(self):
            @ol.kernel
            def fill(out: ol.ptr):
                out[0] = self.value

            self.value, self.launch = 3, fill[1, 1]

    layer = Layer()
    layer.launch(floats(1))
    reference = weakref.ref(layer)
    del layer
    gc.collect()
    assert reference() is None
