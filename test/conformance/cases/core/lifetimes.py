"""Shared arrays from one place in the source: apart while alive together, and else reused."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from _staging import elsewhere
from harness import Launch, Out, integers


def staged(value):
    tile = ol.smem(64, dtype=ol.i32)
    tile[ol.get_tid_x()] = value
    return tile


def pair(value):
    return staged(value), staged(value + 1) + 0


def second_row(value):
    rows = ol.smem((2, 64), dtype=ol.i32)
    rows[1, ol.get_tid_x()] = value
    return rows[1]


@ol.kernel
def alive_together(a: ol.ptr[int], out: ol.ptr[int]):
    t = ol.get_tid_x()
    arrays = pair(a[t]) + pair(a[t] + 2)
    arrays += second_row(a[t] + 4), second_row(a[t] + 5)
    arrays += elsewhere(a[t] + 6), elsewhere(a[t] + 7)
    for k in ol.static_range(8, 10):
        arrays += (staged(a[t] + k),)
    for k in (10, 11):
        own = ol.smem(64, dtype=ol.i32)
        own[t] = a[t] + k
        arrays += (own,)
    ol.barrier()
    for k in ol.static_range(12):
        out[12 * t + k] = arrays[k][63 - t]


def rotated(old):
    ol.barrier()
    return staged(old[(ol.get_tid_x() + 1) % 64])


def blank():
    return ol.smem(64, dtype=ol.i32)


@ol.kernel
def handed_along(a: ol.ptr[int], out: ol.ptr[int], n: int):
    t = ol.get_tid_x()
    tile = staged(a[t])
    for _ in ol.static_range(5):
        tile = rotated(tile)
    source, target = blank(), blank()
    source[t] = tile[t]
    for _ in range(n):
        ol.barrier()
        target[t] = source[(t + 1) % 64]
        source, target = target, source
    out[t] = source[t]


def total(value):
    """Nothing here keeps a fast thread from the next call."""
    scratch = ol.smem(64, dtype=ol.i32)
    scratch[ol.get_tid_x()] = value
    ol.barrier()
    result = 0
    for k in range(64):
        result += scratch[k]
    return result


def from_warp(value):
    scratch = ol.smem((2, 32), dtype=ol.i32)
    scratch[ol.warp_id(), ol.lane_id()] = value
    ol.warp_barrier()
    return scratch[ol.warp_id(), 31 - ol.lane_id()]


def through_region(value, T):
    region = ol.smem(dtype=T)
    region[ol.get_tid_x()] = value
    ol.barrier()
    return int(region[63 - ol.get_tid_x()])


@ol.kernel
def one_after_another(a: ol.ptr[int], out: ol.ptr[int], n: int):
    t = ol.get_tid_x()
    row = out + 4 * t
    row[0], row[1], row[2] = total(a[t]) - total(t), 0, 0
    for k in range(n):
        row[1] += total(a[t] * k)
    if t < 32:
        row[2] = from_warp(a[t]) - from_warp(t)
    row[3] = through_region(a[t], ol.i32) - through_region(t, ol.i64)


def first_above(a, least):
    for k in range(4):
        tile = staged(a[ol.get_tid_x()] + 100 * k)
        ol.barrier()
        if tile[0] > least:
            return tile
    return staged(0)


@ol.kernel
def taken_out_of_a_loop(a: ol.ptr[int], out: ol.ptr[int], least: int):
    out[ol.get_tid_x()] = first_above(a, least)[ol.get_tid_x()]


def mirrored(value):
    large = ol.smem(12_000, dtype=ol.i32)
    large[180 * ol.get_tid_x()] = value
    ol.barrier()
    return large[180 * (63 - ol.get_tid_x())]


@ol.kernel
def large_scratch_still_fits(a: ol.ptr[int], out: ol.ptr[int]):
    value = a[ol.get_tid_x()]
    for _ in ol.static_range(9):
        value = mirrored(value) + 1
    out[ol.get_tid_x()] = value


def remembered(slot, value):
    history = ol.smem((2, 64), dtype=ol.i32)
    history[slot, ol.get_tid_x()] = value
    ol.barrier()
    return history[0, 63 - ol.get_tid_x()]


@ol.kernel
def partly_written_again(a: ol.ptr[int], out: ol.ptr[int]):
    t = ol.get_tid_x()
    out[t] = remembered(0, a[t]) + remembered(1, t)


def from_neighbour(value, n):
    scratch = ol.smem(64, dtype=ol.i32)
    scratch[ol.get_tid_x()] = value
    if n > 1:
        ol.barrier()
        return scratch[(ol.get_tid_x() + 33) % n]
    return value


def from_block_or_warp(value):
    scratch = ol.smem(64, dtype=ol.i32)
    scratch[ol.get_tid_x()] = value
    if ol.get_bdim_x() > 32:
        ol.barrier()
    else:
        ol.warp_barrier()
    return scratch[(ol.get_tid_x() + 33) % ol.get_bdim_x()]


def exchanged(value):
    scratch = ol.smem(64, dtype=ol.i32)
    ol.atomic_exchange(scratch, ol.get_tid_x(), value)
    ol.barrier()
    return scratch[(ol.get_tid_x() + 33) % 64]


def by_either_arm(value, is_first):
    scratch = ol.smem(64, dtype=ol.i32)
    if is_first:
        scratch[ol.get_tid_x()] = value
        ol.barrier()
    else:
        scratch[ol.get_tid_x()] = -value
        ol.barrier()
    return scratch[(ol.get_tid_x() + 33) % 64]


@ol.kernel
def barriers_under_conditions(a: ol.ptr[int], out: ol.ptr[int], n: int):
    t = ol.get_tid_x()
    x, row = a[t], out + 6 * t
    row[0], row[1] = from_neighbour(x, n) - from_neighbour(t, n), 0
    for k in range(n // 16):
        row[1] += from_neighbour(x * k, n)
    row[2] = from_block_or_warp(x) - from_block_or_warp(t)
    row[3] = exchanged(x) - exchanged(t)
    row[4] = by_either_arm(x, n > 0) + by_either_arm(t, n < 0)
    first, second = blank(), blank()
    ol.atomic_exchange(first, t, x)
    second[t] = t
    row[5] = first[t] - second[t]


def cases() -> Iterator[Launch]:
    a, t = integers(1, 64, 0, 100), np.arange(64, dtype=np.int32)

    def launch(kernel, want, **more):
        return Launch(kernel, 1, 64, dict(a=a, out=Out(np.int32(want)), **more), shared_bytes=512)

    yield launch(alive_together, a[::-1, None] + np.arange(12))
    yield launch(handed_along, np.roll(a, -8), n=3)
    in_warp = np.where(t < 32, (a - t)[31 - t], 0)
    columns = np.broadcast_arrays((a - t).sum(), 6 * a.sum(), in_warp, (a - t)[::-1])
    yield launch(one_after_another, np.stack(columns, 1), n=4)
    yield launch(taken_out_of_a_loop, a + 200, least=199)
    yield launch(large_scratch_still_fits, a[::-1] + 9)
    yield launch(partly_written_again, 2 * a[::-1])
    moved = np.roll(a - t, -33)
    columns = [moved, 6 * np.roll(a, -33), moved, moved, moved, a - t]
    yield launch(barriers_under_conditions, np.stack(columns, 1), n=64)
