"""Tensor-core tiles. An accumulator's rows are dealt out to the block's threads."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from . import state
from .dtypes import DType, as_dtype, f32, f64, i32, shown, unspelled
from .errors import Refusal
from .memory import Pointer, offset_of
from .values import Lanes, Scalar, apply, constant, stored

Shape = tuple[int, int]


class Accumulator(Lanes):
    """One thread's rows of the tile, end to end. A thread with none holds a spare one."""

    def rows(self) -> list[list[Scalar]]:
        width = self.shape[1]
        return [self.lanes[k : k + width] for k in range(0, len(self.lanes), width)]

    def broadcast(self, shape: tuple[int, ...]) -> list[Scalar]:
        if len(shape) == 2 and self.shape == (shape[0], 1):
            return [lane for lane in self.lanes for _ in range(shape[1])]
        return super().broadcast(shape)


def _share(shape: Shape) -> list[tuple[int, int]]:
    """The row and column of each element that the running thread holds."""
    thread = state.thread
    rows = range(thread.index, shape[0], thread.block.size) if thread else ()
    return [(row, col) for row in rows for col in range(shape[1])]


def _tile(shape: Shape, dtype: DType, element: Callable[[int, int], Any]) -> Accumulator:
    shape = tuple(constant(n, "a shape") for n in shape)
    lanes = [dtype(element(row, col)) for row, col in _share(shape)]
    return Accumulator(lanes or [dtype(1)] * shape[1], shape)


def accumulator(shape: Shape, dtype: Any = float) -> Accumulator:
    return _tile(shape, unspelled() if dtype is float else as_dtype(dtype), lambda row, col: 0)


def row_index(acc: Accumulator) -> Accumulator:
    return _tile(acc.shape, i32, lambda row, col: row)


def col_index(acc: Accumulator) -> Accumulator:
    return _tile(acc.shape, i32, lambda row, col: col)


def _along_rows(name: str, acc: Accumulator) -> Accumulator:
    return Accumulator([reduce(partial(apply, name), row) for row in acc.rows()], (acc.shape[0], 1))


row_max, row_sum = (partial(_along_rows, name) for name in ("max", "add"))


def _gather(shares: dict[int, dict]) -> dict:
    return {place: value for share in shares.values() for place, value in share.items()}


def mma(
    acc: Accumulator,
    a: Pointer | Accumulator,
    b: Pointer,
    trans_a: bool = False,
    trans_b: bool = False,
) -> None:
    held = isinstance(a, Accumulator)
    if any(t.buffer.space != "shared" or len(t.shape) != 2 for t in ([b] if held else [a, b])):
        raise Refusal("mma multiplies 2-D shared arrays")
    step_a, step_b = (-1 if flipped else 1 for flipped in (trans_a, trans_b))
    (rows, depth), (depth_b, cols) = a.shape[::step_a], b.shape[::step_b]
    if depth != depth_b or (rows, cols) != acc.shape:
        raise Refusal("the shapes in this mma do not agree")
    if shown(acc.dtype) is not acc.dtype:
        acc.dtype = f64 if b.dtype is f64 else f32
        acc.lanes = list(map(acc.dtype, acc.lanes))
    if state.thread is None:
        return
    own = dict(zip(_share(a.shape), b.dtype(a).lanes, strict=False)) if held else {}
    gathered = state.thread.meet("block", own, _gather)
    left = gathered if held else a
    for lane, (row, col) in enumerate(_share(acc.shape)):
        pairs = ((left[(row, k)[::step_a]], b[(k, col)[::step_b]]) for k in range(depth))
        total = sum(x.value * y.value for x, y in pairs)
        acc.lanes[lane] = acc.dtype(acc.lanes[lane].value + total)


def _window(
    shape: Shape, p: Pointer, i: Any, row_stride: Any, rows: Any, cols: Any
) -> Iterator[tuple[int, int]]:
    """The running thread's lanes within `rows` and `cols`, each with its place in memory."""
    first, stride = p.index(i, 0), offset_of(row_stride)
    height, width = (
        n if k is None else offset_of(k) for k, n in zip((rows, cols), shape, strict=True)
    )
    for lane, (row, col) in enumerate(_share(shape)):
        if row < height and col < width:
            yield lane, first + row * stride + col


def load_tile(
    shape: Shape, p: Pointer, i: Any, row_stride: Any, rows: Any = None, cols: Any = None
) -> Accumulator:
    acc = accumulator(shape, p.buffer.loaded_type)
    for lane, index in _window(acc.shape, p, i, row_stride, rows, cols):
        acc.lanes[lane] = p.buffer.read(index)
    return acc


def store_tile(
    acc: Accumulator, p: Pointer, i: Any, row_stride: Any, rows: Any = None, cols: Any = None
) -> None:
    stored(acc.lanes[0], p.dtype)
    for lane, index in _window(acc.shape, p, i, row_stride, rows, cols):
        p.buffer.write(index, acc.lanes[lane])
