"""Asynchronous copies. Each lands at the last moment that the program allows."""

import math
from typing import Any

from . import state
from .errors import Refusal
from .memory import Pointer, offset_of
from .values import Scalar, constant


def _require_copyable(dst: Pointer, src: Pointer) -> None:
    if (dst.buffer.space, src.buffer.space) != ("shared", "global"):
        raise Refusal("an asynchronous copy goes from global to shared memory")
    if dst.dtype is not src.dtype:
        raise Refusal("an asynchronous copy does not convert")


def _start(dst: Pointer, index: int, value: Scalar | int) -> None:
    dst.buffer.touch(index, "write")
    for cell in dst.buffer.cells_of(index):
        cell.in_flight = True
    state.thread.copies[-1].append((dst.buffer, index, value))


def copy_async(dst: Pointer, i: Any, src: Pointer, j: Any, count: int) -> None:
    _require_copyable(dst, src)
    if constant(count, "count") * src.dtype.size not in (4, 8, 16):
        raise Refusal("copy_async moves 4, 8 or 16 bytes")
    if state.thread:
        for to, source in zip(dst.span(i, count), src.span(j, count), strict=True):
            _start(dst, to, src.buffer.read(source))


def copy_tile(dst: Pointer, p: Pointer, i: Any, row_stride: Any, rows: Any, cols: Any) -> None:
    _require_copyable(dst, p)
    if len(dst.shape) != 2:
        raise Refusal("copy_tile fills a 2-D array")
    first, stride, height, width = p.index(i, 0), *map(offset_of, (row_stride, rows, cols))
    if state.thread:
        state.thread.meet("block", None)
        for element in range(state.thread.index, math.prod(dst.shape), state.thread.block.size):
            row, col = divmod(element, dst.shape[1])
            inside = row < height and col < width
            value = p.buffer.read(first + row * stride + col) if inside else 0
            _start(dst, dst.index(element), value)


def commit_copies() -> None:
    if state.thread:
        state.thread.copies.append([])


def wait_copies(pending: int = 0) -> None:
    pending = constant(pending, "pending")
    while state.thread and len(state.thread.copies) - 1 > pending:
        for buffer, index, value in state.thread.copies.pop(0):
            for cell in buffer.cells_of(index):
                cell.in_flight = False
            buffer.write(index, value)
