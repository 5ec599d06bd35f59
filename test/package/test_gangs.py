"""The CPU reorders and combines the work of threads. That must change no result and no error."""

from itertools import product

import numpy as np
import oven
import oven.language as ol
import pytest


def integers(count, dtype=np.int32, low=-1000, high=1000):
    return np.random.default_rng(count).integers(low, high, count).astype(dtype)


def floats(*shape):
    return np.random.default_rng(shape[0]).standard_normal(shape, np.float32)


def in_order(terms):
    """The sum along the first axis, from the first term to the last."""
    return np.add.accumulate(terms, dtype=np.float32)[-1]


@ol.kernel
def block_totals(x: ol.array, doubled: ol.ptr, totals: ol.ptr, n: int):
    sums, t, total = ol.smem(256), ol.get_tid_x(), 0.0
    if ol.get_bid_x() % 7 == 3:
        return
    for i in range(ol.position(1)[0], n, ol.get_gdim_x() * ol.get_bdim_x()):
        total += x[i]
        doubled[i] = 2 * x[i]
    sums[t] = total
    ol.barrier()
    if t == 0:
        for other in range(1, ol.get_bdim_x()):
            total += sums[other]
        totals[ol.get_bid_x()] = total


@pytest.mark.parametrize("block", [256, 40])
def test_a_grid_stride_loop_gives_each_thread_its_elements_in_order(block):
    for grid, rounds in (1, 9.5), (131, 0.3), (131, 5), (1029, 2.7):
        n = int(grid * block * rounds)
        x, doubled, totals = floats(n), np.zeros(n, np.float32), np.zeros(grid, np.float32)
        block_totals[grid, block](x, doubled, totals, n)
        terms = np.r_[x, np.zeros(-n % (grid * block), np.float32)].reshape(-1, grid, block)
        terms[:, 3::7] = 0
        np.testing.assert_array_equal(doubled, 2 * terms.ravel()[:n])
        np.testing.assert_array_equal(totals, in_order(in_order(terms).T))


@pytest.mark.parametrize("short", ["x", "doubled"])
def test_a_fault_in_a_group_of_blocks_names_its_own_block(short):
    n = (2 * 1024 + 21) * 256 + 70
    arrays = dict(x=floats(n), doubled=floats(n), totals=floats(1024))
    arrays[short] = arrays[short][:-1]
    with pytest.raises(oven.KernelError, match=r"block \[21, 0, 0\], thread \[69, 0, 0\]"):
        block_totals[1024, 256](**arrays, n=n)


@ol.kernel
def column_sums(x: ol.array, sums: ol.array):
    (column,) = ol.position(1)
    if column < len(sums):
        total = 0.0
        for row in range(len(x)):
            total += x[row, column]
        sums[column] = total


def test_a_strided_loop_under_a_guard_skips_the_idle_threads():
    for rows, columns in (13, 9001), (1, 70), (30, 5):
        x, sums = floats(rows, columns), np.zeros(columns + 64, np.float32)
        column_sums[-(-columns // 64), 64](x, sums[:columns])
        np.testing.assert_array_equal(sums, np.r_[in_order(x), np.zeros(64)])


@ol.kernel
def rotate(out: ol.ptr[ol.i32], live: int, rounds: int):
    ring, t = ol.smem(96, dtype=ol.i32), ol.get_tid_x()
    if t >= live:
        return
    value, other = t * t, 1
    for step in range(rounds + ol.get_bid_x()):
        ring[t] = value
        ol.barrier()
        value, other = ring[(t + 1) % live] + other, value % 5
        ol.barrier()
        left = step % 3
        while left > 0:
            ring[t] = value
            ol.barrier()
            value -= ring[0]
            left -= 1
            ol.barrier()
    out[ol.get_bid_x() * 96 + t] = value + other


def test_values_cross_the_barriers_of_nested_loops():
    for live, rounds in (96, 0), (41, 4), (1, 2):
        out, expected = np.zeros((2, 3, 96), np.int32)
        rotate[3, 96](out, live, rounds)
        for block in range(3):
            value, other = np.arange(live) ** 2, 1
            for step in range(rounds + block):
                value, other = np.roll(value, -1) + other, value % 5
                value = value - value[0] * (step % 3 > 0)
            expected[block, :live] = value + other
        np.testing.assert_array_equal(out, expected)


@ol.kernel
def under_lock(lock: ol.ptr[ol.i32], x: ol.ptr[ol.i32], n: int):
    lane = ol.get_tid_x() % 32
    if lane == 0:
        while ol.atomic_cas(lock, 0, 0, 1, order="acquire") != 0:
            pass
    ol.warp_barrier()
    for i in range(ol.get_bid_x() * 64 + lane, n, 64 * ol.get_gdim_x()):
        x[i] += 1
    ol.warp_barrier()
    if lane == 0:
        ol.atomic_store(lock, 0, 0, order="release")


def test_a_warp_that_holds_a_lock_runs_on_until_it_releases_it():
    x = np.zeros((3, 256, 64), np.int32)
    under_lock[256, 64](np.zeros(1, np.int32), x, x.size)
    assert (x == 2 * (np.arange(64) < 32)).all()


@ol.kernel
def in_a_chain(flags: ol.ptr[ol.i32], x: ol.ptr[ol.i32], n: int):
    block, t = ol.get_bid_x(), ol.get_tid_x()
    while block > 0 and flags[block - 1] == 0:
        ol.fence()
    for i in range(block * 64 + t, n, 64 * ol.get_gdim_x()):
        x[i] += 1
    ol.barrier()
    flags[block] = 1


def test_a_block_that_spins_on_a_fence_does_not_hold_back_the_one_before():
    x = np.zeros((3, 256, 64), np.int32)
    in_a_chain[256, 64](np.zeros(256, np.int32), x, x.size)
    assert (x == 1).all()


@ol.kernel
def tally(
    keys: ol.ptr[ol.i32],
    x: ol.ptr[ol.i32],
    sums: ol.ptr[ol.i32],
    tops: ol.ptr,
    bits: ol.ptr[ol.i64],
    least: ol.ptr[ol.u32],
    n: int,
):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n and x[i] % 3 != 0:
        ol.atomic_add(sums, keys[i], x[i])
        ol.atomic_sub(sums + 1, 0, 2)
        ol.atomic_max(tops, keys[i], ol.f32(x[i]))
        ol.atomic_max(tops, 1, ol.f32(i))
        ol.atomic_xor(bits, ol.get_bid_x() % 2, ol.i64(x[i]))
        ol.atomic_min(least, 0, ol.u32(x[i]))


@pytest.mark.parametrize(("n", "bins"), [(50_000, 37), (50_000, 40_000), (70, 37), (70, 5000)])
@pytest.mark.parametrize("offset", [0, 1])
def test_combined_updates_give_what_single_ones_do(n, bins, offset):
    keys, x = integers(n, low=0, high=bins), integers(n + 1)[1:]
    sums = np.zeros(4 * bins + 1, np.uint8)[offset:][: 4 * bins].view(np.int32)
    tops, bits, least = np.full(bins, -500, np.float32), np.int64([5, 6]), np.uint32([2**32 - 1])
    expected = [it.copy() for it in (sums, tops, bits, least)]
    tally[-(-n // 64), 64](keys, x, sums, tops, bits, least, n)

    [at] = np.nonzero(x % 3)
    np.add.at(expected[0], keys[at], x[at])
    expected[0][1] -= 2 * len(at)
    np.maximum.at(expected[1], np.r_[keys[at], 1], np.r_[x[at], at[-1]])
    np.bitwise_xor.at(expected[2], at // 64 % 2, x[at])
    expected[3][0] = x[at].astype(np.uint32).min()
    np.testing.assert_equal([sums, tops, bits, least], expected)


@ol.kernel
def count_and_read(counts: ol.ptr[ol.i32], same: ol.ptr[ol.i32], seen: ol.ptr[ol.i32]):
    ol.atomic_add(counts, ol.get_bid_x(), 1)
    ol.barrier()
    seen[ol.get_bid_x() * 64 + ol.get_tid_x()] = same[ol.get_bid_x()]


def test_updates_are_not_put_off_if_another_argument_has_their_memory():
    counts, seen = np.zeros(8, np.int32), np.zeros(8 * 64, np.int32)
    count_and_read[8, 64](counts, counts, seen)
    assert (seen == 64).all()


@ol.kernel
def add_all(x: ol.ptr, total: ol.ptr, n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        ol.atomic_add(total, 0, x[i])


def test_atomic_sums_of_floats_are_not_regrouped():
    x, total = floats(200), np.float32([1000])
    add_all[1, 256](x, total, x.size)
    assert total == in_order(np.r_[np.float32(1000), x])
    x, total = integers(100_001, np.float32), np.float32([0])
    add_all[391, 256](x, total, x.size)
    assert total == x.sum()


@ol.kernel
def successor(x: ol.ptr[ol.i32], y: ol.ptr[ol.i32], n: int):
    i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    if i < n:
        y[i] = x[i] + 1


def test_a_large_output_is_whole_at_any_alignment():
    n = 2**23 + 77
    x, room = np.arange(n, dtype=np.int32), np.zeros(n + 8, np.int32)
    for first in 0, 1, 4:
        room[:] = 0
        successor[-(-n // 256), 256](x, room[first:], n)
        assert (room[first:][:n] == x + 1).all()
        assert not room[:first].any() and not room[first + n :].any()


@ol.kernel
def sparse_product(
    starts: ol.ptr[ol.i64], columns: ol.ptr[ol.i32], values: ol.ptr, x: ol.ptr, y: ol.ptr, n: int
):
    row, total = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x(), 0.0
    if row < n:
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total


def test_lanes_finish_uneven_rows_alone_and_are_named_in_faults():
    n = 300
    lengths = np.minimum(np.random.default_rng(0).zipf(1.8, n), 200) - 1
    lengths[64:128] += 3
    lengths[75] = 150
    starts = np.r_[0, lengths.cumsum()]
    columns, values = integers(starts[-1], low=0, high=n), integers(starts[-1], np.float32, -9, 9)
    x, y = integers(n, np.float32, -9, 9), np.zeros(n, np.float32)
    sparse_product[5, 64](starts, columns, values, x, y, n)
    expected = np.bincount(np.repeat(np.arange(n), lengths), values * x[columns], n)
    np.testing.assert_array_equal(y, expected)

    columns[starts[76] - 1] = n
    with pytest.raises(oven.KernelError, match=r"block \[1, 0, 0\], thread \[11, .* `x\[300\]`"):
        sparse_product[5, 64](starts, columns, values, x, y, n)


@ol.kernel
def compare(out: ol.ptr[ol.i32], first: int, limit: int):
    t = ol.get_tid_x()
    i = first + 3 * t
    if i < limit:
        out[t] += 1
    if limit >= i and first != 5:
        out[t] += 2
    if i > 7:
        out[t] += 4
    if ol.u32(i) >= ol.u32(limit) or i == limit - 1:
        out[t] += 8
    if i != limit:
        out[t] += 16


def test_a_gang_compares_its_indices_exactly_where_they_wrap():
    edges = [-(2**31), -(2**31) + 20, -100, -1, 0, 5, 45, 94, 2**31 - 100, 2**31 - 30, 2**31 - 1]
    for first in edges:
        for limit in edges:
            out, i = np.zeros(64, np.int32), (first + 3 * np.arange(64)).astype(np.int32)
            compare[1, 64](out, first, limit)
            beyond = (i.astype(np.uint32) >= limit % 2**32) | (
                i == np.int64(limit - 1).astype("i4")
            )
            holds = i < limit, (limit >= i) & (first != 5), i > 7, beyond, i != limit
            np.testing.assert_array_equal(out, 2 ** np.arange(5) @ holds)


@ol.kernel
def walk(T: ol.constexpr, out: ol.ptr[ol.i64], first: int, end: int, step: int):
    t = ol.get_tid_x()
    for i in range(T(first + t), T(end), T(step)):
        out[t] += ol.i64(i) % 1000 + 1000
    for i in range(T(first + t), T(end), 2**30):
        out[64 + t] += ol.i64(i) % 1000 + 1000


@pytest.mark.parametrize(("T", "dtype"), [(ol.i32, np.int32), (ol.u32, np.uint32)])
def test_a_range_of_neighbouring_starts_ends_as_pythons_does(T, dtype):
    def total(start, end, step):
        return sum(i % 1000 + 1000 for i in range(start, end, step)) if step else 0

    edges = [-(2**31), -20, 0, 37, 2**31 - 20, 2**31 - 1]
    for first, end, step in product(edges, edges, [0, 2**29 + 1, 2**31 - 1, -(2**29), -(2**31)]):
        out = np.zeros((2, 64), np.int64)
        walk[1, 64](T, out, first, end, step)
        *starts, end, step = np.r_[first + np.arange(64), end, step].astype(dtype).tolist()
        assert out.tolist() == [[total(it, end, by) for it in starts] for by in (step, 2**30)]


@ol.kernel
def staged_sum(x: ol.ptr, out: ol.ptr, rounds: int):
    stage, t, total = ol.smem(64), ol.get_tid_x(), 0.0
    for step in range(rounds):
        stage[t] = x[step * 64 + t]
        ol.barrier()
        total += stage[63 - t]
        ol.barrier()
    out[t] = total


def test_a_loop_around_barriers_has_its_bounds_tested():
    x, out = floats(6, 64), np.zeros(64, np.float32)
    staged_sum[1, 64](x, out, 6)
    np.testing.assert_array_equal(out, in_order(x)[::-1])
    staged_sum[1, 64](x[:0], out, 0)
    with pytest.raises(oven.KernelError, match=r"thread \[63, 0, 0\]: it reads `x\[383\]`"):
        staged_sum[1, 64](x.ravel()[:-1], out, 6)


@ol.kernel
def count_keys(keys: ol.array, counts: ol.array):
    (i,) = ol.position(1)
    if i < len(keys):
        ol.atomic_add(counts, keys[i], 1)


def test_a_private_copy_of_a_view_reaches_only_its_elements():
    keys, whole = integers(70_000, low=0, high=20), np.zeros(64, np.int32)
    count_keys.over(keys.size)(keys, whole[60:0:-3])
    expected = np.zeros_like(whole)
    expected[60:0:-3] = np.bincount(keys)
    np.testing.assert_array_equal(whole, expected)

    keys[40_000] = 20
    with pytest.raises(oven.KernelError, match="`counts` is out of bounds"):
        count_keys.over(keys.size)(keys, whole[60:0:-3])
