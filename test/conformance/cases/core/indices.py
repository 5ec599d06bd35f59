"""A negative constant counts from an array's end, and goes before a pointer."""

from collections.abc import Iterator

import numpy as np
import oven.language as ol
from harness import Launch, Out, integers


def item(array, i):
    return array[i]


def typed_item(array, i: int):
    return array[i]


def handed_on(array, i: ol.i64):
    return typed_item(array, -1) + item(array, i)


def use(grid, a, out):
    for k in range(12):
        ol.store(a[k], grid, k)
    grid[-1, -2] += 1000
    grid[-3][-4] = -7
    ol.store(-9, grid[1], -1)
    out[0], out[1], out[2], out[3] = grid[2, 2], grid[0, 0], grid[-2][3], grid[ol.i32(-1), -1]
    out[4], out[5], out[6] = ol.load(grid, -3), ol.vload(grid, -4)[0], (grid[1] + 0)[-1]
    out[7], out[8], out[9] = item(grid[0], -2), typed_item(grid[0], -3), handed_on(grid[0], -2)
    out[10] = (a + 5)[-1]
    for k in ol.static_range(5):
        if 0 < k <= len(grid):
            out[10 + k] = grid[k - 1, -1]


@ol.kernel
def in_local(a: ol.ptr[int], out: ol.ptr[int]):
    use(ol.local((3, 4), dtype=int), a, out)


@ol.kernel
def in_shared(a: ol.ptr[int], out: ol.ptr[int]):
    use(ol.smem((3, 4), dtype=int), a, out)


@ol.kernel
def starts_outside(a: ol.ptr[int], out: ol.ptr[int]):
    """The first value of a variable that a loop changes is no constant."""
    own, i = ol.local(4, dtype=int), 4
    for k in range(5):
        if k > 0:
            own[i] = a[k]
        i -= 1
    for k in range(4):
        out[k] = own[k]


def before(p: ol.ptr[int]):
    return p[-1] + ol.load(p, -2)


def fill(p: ol.ptr[int], source, n):
    for k in range(n):
        p[k] = source[k]


def shaped(p: ol.ptr[int]):
    return p[2, 1] + p[1][-1] + len(p) + len(p[0]) + item(p[2], -1) + p[0][5]


@ol.kernel
def annotated_as_pointer(a: ol.ptr[int], out: ol.ptr[int], n: int):
    for k in ol.static_range(2):
        grid = ol.smem((3, 4), dtype=int) if k else ol.local((3, 4), dtype=int)
        fill(grid[0], a, n)
        row: ol.ptr[int] = grid[2]
        out[4 * k], out[4 * k + 1] = before(grid[1]), shaped(grid)
        out[4 * k + 2], out[4 * k + 3] = row[-1], grid[2][-1]


def cases() -> Iterator[Launch]:
    a = integers(1, 12, 0, 100)
    want = [a[10] + 1000, -7, -9, a[11], a[9], a[8], a[3], a[2], a[1], a[3] + a[2], a[4]]
    for kernel in (in_local, in_shared):
        yield Launch(kernel, 1, 1, dict(a=a, out=Out(np.int32([*want, a[3], -9, a[11]]))))
    yield Launch(starts_outside, 1, 1, dict(a=a, out=Out(a[4:0:-1])))
    want = [a[3] + a[2], a[9] + a[3] + 7 + a[7] + a[5], a[7], a[11]]
    yield Launch(annotated_as_pointer, 1, 1, dict(a=a, out=Out(np.int32(2 * want)), n=12))
