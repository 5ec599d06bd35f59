"""Python gives `kernel[(3, 4)]` as `kernel[3, 4]`, which may be one grid or a grid and a block."""

import math

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal


def block_number():
    row = ol.get_bid_z() * ol.get_gdim_y() + ol.get_bid_y()
    return row * ol.get_gdim_x() + ol.get_bid_x()


def marker(block):
    @ol.kernel(block=block)
    def mark(out: ol.ptr[int], STEP: ol.constexpr = 1):
        if ol.get_tid_x() + ol.get_tid_y() == 0:
            out[block_number()] += STEP

    return mark


def marked(launcher):
    """How many blocks ran, which must be once each."""
    out = np.zeros(100, np.int32)
    launcher(out)
    assert_array_equal(out, np.arange(100) < out.sum())
    return out.sum()


@ol.kernel(block=4)
def flat(out: ol.ptr[int]):
    out[ol.get_bid_x() * 4 + ol.get_tid_x()] += 1


@pytest.mark.parametrize(
    ("block", "grid"),
    [
        (4, (3, 5)),
        (4, (3, 1)),
        (4, (3, 0)),
        (4, (3, 5, 2)),
        (4, (3, 1, 4)),
        (4, (np.int64(3), np.int32(5))),
        (1, (3, 1)),
        ((4, 4), (3, 4)),
        ((4, 2), (3, 4, 2)),
    ],
)
def test_integers_that_are_not_the_block_are_the_grid(block, grid):
    mark = marker(block)
    assert marked(mark[grid]) == marked(mark.with_options(fma=False)[grid]) == math.prod(grid)


def test_check_reads_the_same_grid():
    mark, out = marker(4), np.zeros(15, np.int32)
    mark.check[3, 5](out)
    with pytest.raises(oven.KernelError, match="out-of-bounds"):
        mark.check[3, 5](out[:14])
    with pytest.raises(ValueError, match="may be a grid"):
        mark.check[3, 4](out)


def test_two_readings_are_both_named():
    mark = marker(4)
    both = r"grid of 12 blocks, or 3 blocks of 4 threads. Write mark\[\(3, 4\),\] .* mark\[3\] "
    with pytest.raises(ValueError, match=both):
        marked(mark[3, 4])
    both = r"24 blocks, .* and 2 shared bytes. Write mark\[\(3, 4, 2\),\] .* mark\[3, None, 2\] "
    with pytest.raises(ValueError, match=both):
        marked(mark[3, 4, 2])
    launchers = mark[(3, 4),], mark[3], mark[(3, 4, 2),], mark[3, None, 2], mark[(3, 4), 4]
    assert list(map(marked, launchers)) == [12, 3, 24, 3, 12]


def test_the_size_of_the_grid_counts_as_a_position():
    @ol.kernel(block=4)
    def depth(out: ol.ptr[int]):
        out[0] = ol.get_gdim_z()

    assert marked(depth[1, 4]) == 1
    with pytest.raises(ValueError, match="may be a grid"):
        marked(depth[1, 4, 2])


def test_a_grid_and_a_block_keep_their_meaning():
    assert marked(flat[3, 4]) == marked(flat[3, 4, 64]) == 12
    assert marked(marker(None)[3, 4]) == marked(marker((4, 2))[3, (4, 2)]) == 3


def test_a_kernel_that_needs_shared_bytes_takes_them():
    @ol.kernel(block=4)
    def staged(out: ol.ptr[int]):
        line, t = ol.smem(dtype=int), ol.get_tid_x()
        line[t] = 1
        out[block_number() * 4 + t] += line[t]

    assert marked(staged[3, 4, 16]) == 12
    with pytest.raises(ValueError, match="shared memory that the launch sizes"):
        marked(staged[3, 5])


def test_a_wrong_block_does_not_become_a_grid_that_repeats_work():
    with pytest.raises(ValueError, match=r"fixes blocks of \[4, 1, 1\], not \[8, 1, 1\].*repeat"):
        marked(flat[3, 8])

    @ol.kernel(block=1)
    def queue(out: ol.ptr[int], tickets: ol.ptr[int]):
        out[ol.atomic_add(tickets, 0, 1)] = 1

    assert marked(lambda out: queue[3, 8](out, np.zeros(1, np.int32))) == 24

    @ol.kernel(block=256)
    def count(total: ol.ptr[int], n: int):
        if ol.get_bid_x() * 256 + ol.get_tid_x() < n:
            ol.atomic_add(total, 0, 1)

    with pytest.raises(ValueError, match="fixes blocks"):
        count[4, 128](np.zeros(1, np.int32), 1000)


@pytest.mark.parametrize("grid", [(3, 4), (3, 5), (3, 4, 2)])
@pytest.mark.parametrize("fixed", [None, 4])
def test_configurations_that_give_the_block_leave_only_the_grid(fixed, grid):
    tuned = oven.autotune([oven.Config(block=4), oven.Config(block=5)])(marker(fixed))
    assert marked(tuned[grid]) == math.prod(grid)
    assert marked(tuned[3]) == marked(tuned[lambda given: 3]) == 3
    with pytest.raises(oven.KernelError, match="out-of-bounds"):
        tuned.check[grid](np.zeros(math.prod(grid) - 1, np.int32))
    with pytest.raises(ValueError, match="give its block"):
        marked(tuned[grid, 4])


@pytest.mark.parametrize("shared_bytes", [None, 2])
def test_a_tuned_kernel_that_fixes_its_block(shared_bytes):
    tuned = oven.autotune([oven.Config(STEP=1, shared_bytes=shared_bytes)])(marker(4))
    assert (marked(tuned[3, 5]), marked(tuned[3, 5, 3])) == (15, 45)
    assert marked(tuned[lambda given: 3, 4]) == 3
    with pytest.raises(ValueError, match="may be a grid"):
        marked(tuned[3, 4])
