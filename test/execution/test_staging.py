"""Products of loaded tiles, which the compiler copies to shared memory ahead of their use.

The factors are small integers, so every order of summing gives the same bits.
"""

import re

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

import ptxsim

M, N, K = 32, 16, 16


def left(a, k):
    return ol.load_tile((M, K), a, (0, k))


def right(b, k):
    return ol.load_tile((K, N), b, (k, 0))


@ol.kernel(block=64, restrict=True)
def product(a: ol.array, b: ol.array, out: ol.array, STAGES: ol.constexpr = None):
    total = ol.zeros((M, N))
    for k in ol.range(0, len(b), K, stages=STAGES):
        total += left(a, k) @ right(b, k)
    ol.store_tile(total, out)


@ol.kernel(block=64, restrict=True)
def backwards_by_pointer(a: ol.array, b: ol.array, out: ol.array):
    """It also stores in the loop, and repeats a loaded row."""
    total, last = ol.zeros((M, N)), (len(b) - 1) // K * K
    rows = b.ptr + last * b.strides[0]
    for k in range(last, -1, -K):
        tile = ol.load_tile((K, N), rows, 0, b.strides[0], len(b) - k, b.shape[1])
        total += left(a, k) @ tile + ol.load_tile((N,), b[k])
        rows -= K * b.strides[0]
        ol.store_tile(total, out)


@ol.kernel(block=64, restrict=True)
def nested(a: ol.array, b: ol.array, out: ol.array):
    """One tile is both factors, and is read from registers too."""
    total = ol.zeros((M, N))
    for i in range(0, len(b), K):
        outer = right(b, i)
        for k in range(0, len(b), K):
            tile = right(b, k)
            total += left(a, k) @ outer + left(a, i) @ ol.f16(tile.T @ tile) + tile[0, 0]
    ol.store_tile(total, out)


@ol.kernel(block=64)
def in_place(a: ol.array, b: ol.array, out: ol.array):
    """Each iteration loads what the last has stored."""
    for k in range(0, len(b), K):
        square = ol.load_tile((N, N), b, (k, 0))
        ol.store_tile(ol.f16(ol.load_tile((M, N), out)) @ square % 4 + 1, out)


@ol.kernel(block=64, restrict=True)
def through_own_array(a: ol.array, b: ol.array, out: ol.array):
    """Only the product's barrier is between the writers of `turned` and its readers."""
    turned, total = ol.smem((K, M), ol.f16), ol.zeros((M, N))
    for k in range(0, len(b), K):
        tile = right(b, k)
        turned[:] = ol.load_tile((K, M), a.T, (k, 0))
        total += turned.T @ tile
        ol.barrier()
    ol.store_tile(total, out)


@ol.kernel(block=64, restrict=True)
def reverse_in_place(a: ol.array, b: ol.array, out: ol.array):
    """The same for a load of `out` and a store to it."""
    ol.store_tile(ol.row_index(ol.zeros((M, N))), out)
    ol.barrier()
    first, second = left(a, 0), right(b, 0)
    rows = ol.load_tile((M, N), out[::-1])
    ol.store_tile(rows + first @ second, out)


@ol.kernel(block=64, restrict=True)
def leaves_early(a: ol.array, b: ol.array, out: ol.array):
    """The loop's range goes far past `b`."""
    total = ol.zeros((M, N))
    for k in range(0, 1 << 20, K):
        if k >= len(b):
            ol.store_tile(total, out)
            return
        total += left(a, k) @ ol.load_tile((K, N), b.ptr, k * N, N, K, N)


@ol.kernel(block=64, restrict=True)
def either_way(a: ol.array, b: ol.array, out: ol.array):
    """The steps' signs are known only at run time, and one of the three loops is empty."""
    total, step = ol.zeros((M, N)), b.shape[1]
    for k in range(0, len(b), step):
        total += left(a, k) @ right(b, k)
    for k in range(len(b) - K, -1, -step):
        total += left(a, k) @ right(b, k)
    for k in range(0, len(b), -step):
        total += left(a, k) @ right(b, k)
    ol.store_tile(total, out)


@ol.kernel(block=64, restrict=True)
def racing(a: ol.array, b: ol.array, out: ol.array):
    """No product lies between a write of `own` and the next iteration's read."""
    own, total, t, seen = ol.smem(64), ol.zeros((M, N)), ol.get_tid_x(), 0.0
    for k in range(0, len(b), K):
        seen += own[63 - t] if k > 0 else 0.0
        total += left(a, k) @ right(b, k)
        own[t] = seen
    ol.store_tile(total, out)


def operands(depth, orders="CC"):
    numbers = np.random.default_rng(depth)
    a, b = (np.float16(numbers.integers(-2, 3, shape)) for shape in [(M - 3, depth), (depth, N)])
    return np.array(a, order=orders[0]), np.array(b, order=orders[1])


def ptx_for(kernel, a, b, **defines):
    types = {"out": "f32[:, ::1]"}
    for name, it in ("a", a), ("b", b):
        types[name] = "f16[::1, :]" if np.isfortran(it) else "f16[:, ::1]"
    return oven.compile(kernel, "sm_90", types=types, defines=defines, cache=False).ptx


def assert_gives(wanted, kernel, a, b, **defines):
    """On the CPU, under the checker, and as PTX, which it returns."""
    ptx, (first, second) = ptx_for(kernel, a, b, **defines), np.zeros((2, len(a), N), np.float32)
    kernel.check[1](a, b, first, **defines)
    kernel[1](a, b, first, **defines)
    words = []
    for it in a, b, second:
        numbers = 0, *it.shape, *(step // it.itemsize for step in it.strides)
        words += [np.uint64(0), it.ravel("K"), *map(np.int64, numbers)]
    ptxsim.launch(ptx, kernel.__name__, 1, 64, words)
    assert_array_equal(first, wanted)
    assert_array_equal(second, wanted)
    return ptx


def pending_groups(ptx):
    return set(map(int, re.findall(r"cp\.async\.wait_group\s+(\d+)", ptx)))


@pytest.mark.parametrize("depth", [0, 7, 16, 32, 40, 112])
def test_any_number_of_iterations(depth):
    a, b = operands(depth)
    assert pending_groups(assert_gives(np.float32(a) @ b, product, a, b)) == {1}


@pytest.mark.parametrize(
    "stages, orders",
    [
        pytest.param(1, "FC", marks=pytest.mark.slow),
        (2, "CF"),
        pytest.param(5, "FF", marks=pytest.mark.slow),
    ],
)
def test_stages_and_transposed_views(stages, orders):
    a, b = operands(120, orders)
    ptx = assert_gives(np.float32(a) @ b, product, a, b, STAGES=stages)
    assert pending_groups(ptx) == {max(stages - 2, 0)}
    assert ("x4.trans" in ptx) == (orders != "CF")


@pytest.mark.slow
def test_a_pointer_that_the_loop_carries():
    a, b = operands(70)
    ptx = assert_gives(np.float32(a) @ b + b[::K].sum(axis=0), backwards_by_pointer, a, b)
    assert pending_groups(ptx) == {1}


@pytest.mark.slow
def test_nested_loops():
    a, b = operands(64)
    lefts, rights = np.hsplit(np.float32(a), 4), np.vsplit(np.float32(b), 4)
    pairs = [(i, k) for i in range(4) for k in range(4)]
    terms = [lefts[k] @ rights[i] + lefts[i] @ rights[k].T @ rights[k] for i, k in pairs]
    assert_gives(sum(terms) + 4 * b[::K, 0].sum(), nested, a, b)


@pytest.mark.slow
def test_nothing_is_loaded_ahead_of_a_store_that_may_change_it():
    a, b = operands(48)
    wanted = np.zeros((len(a), N))
    for square in np.vsplit(b, 3):
        wanted = wanted @ square % 4 + 1
    assert pending_groups(assert_gives(wanted, in_place, a, b)) == {0}


@pytest.mark.slow
def test_nothing_is_loaded_past_a_return():
    a, b = operands(48)
    assert pending_groups(assert_gives(np.float32(a) @ b, leaves_early, a, b)) == {0}


@pytest.mark.slow
def test_steps_of_either_sign():
    a, b = operands(64)
    assert_gives(2 * np.float32(a) @ b, either_way, a, b)


def test_the_barriers_of_copies_hide_no_race():
    with pytest.raises(oven.KernelError, match="race: .* `own"):
        racing.check[1](*operands(48), np.zeros((M, N), np.float32))


def test_a_product_is_a_barrier_for_shared_memory():
    a, b = operands(48)
    assert pending_groups(assert_gives(np.float32(a) @ b, through_own_array, a, b)) == {1}


@pytest.mark.slow
def test_a_product_is_a_barrier_for_global_memory():
    a, b = operands(K)
    assert_gives(np.float32(a) @ b + np.arange(len(a))[::-1, None], reverse_in_place, a, b)


@pytest.mark.parametrize("stages, bytes_", [(None, 32768), (3, 98304)])
def test_only_a_loop_that_asks_goes_past_the_static_limit(stages, bytes_, recwarn):
    @ol.kernel(block=128)
    def large(a: ol.array, b: ol.array, out: ol.array):
        total = ol.zeros((128, 128))
        for k in ol.range(0, len(b), 64, stages=stages):
            total += ol.load_tile((128, 64), a, (0, k)) @ ol.load_tile((64, 128), b, (k, 0))
        ol.store_tile(total, out)

    sizes = re.findall(r"\.shared .*\[(\d+)\]|_bytes = (\d+);", ptx_for(large, *operands(8)))
    assert sum(int(static or extra) for static, extra in sizes) == bytes_
    assert len(recwarn) == (stages is not None)


@pytest.mark.parametrize("stages", [0, 9])
def test_a_bad_number_of_stages(stages):
    with pytest.raises(oven.CompilationError, match="`stages` must be from 1 to 8"):
        ptx_for(product, *operands(8), STAGES=stages)
