"""Pointers, arrays, and plain loads and stores."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from . import state
from .dtypes import DType, as_dtype, f32, u8
from .errors import Hazard, Refusal
from .races import Cell, Cells
from .values import Negative, Scalar, common_type, constant, stored
from .vectors import Vector, vector


@dataclass(eq=False)
class Buffer:
    """An allocation, seen as elements of one type."""

    space: str  # "global", "shared" or "local"
    dtype: DType
    raw: np.ndarray | None = None  # its bytes; None while types are being inferred
    cells: Cells = field(default_factory=Cells)
    earlier: Buffer | None = None  # the shared array whose contents it starts with
    is_superseded: bool = False  # a launch-sized region, once another has been asked for

    @cached_property
    def data(self) -> np.ndarray:
        size = self.dtype.size
        return self.raw[: self.raw.size // size * size].view(self.dtype.numpy)

    @property
    def loaded_type(self) -> DType:
        return f32 if self.dtype.storage_only else self.dtype

    def cells_of(self, index: int) -> list[Cell]:
        return self.cells.of(index, self.dtype.size)

    def touch(self, index: int, kind: str) -> None:
        if not 0 <= index < self.data.size:
            raise Hazard(f"{kind} of element {index} of a {self.space} array of {self.data.size}")
        if self.space != "local":
            state.thread.use_memory()
            if self.earlier and kind not in ("write", "atomic store"):
                self._inherit(index)
            for cell in self.cells_of(index):
                cell.touch(kind, state.thread.clock, self.space == "shared")

    def _inherit(self, index: int) -> None:
        """Gives an element that is not set what the latest array that set it has there."""
        source: Buffer | None = self
        while source and not all(c.is_set for c in source.cells.of(index, self.dtype.size)):
            source = source.earlier
        if source and source is not self:
            source = replace(source, dtype=self.dtype)
            source.touch(index, "read")
            self.data[index] = source.data[index]
            for cell in self.cells_of(index):
                cell.is_set = True

    def read(self, index: int) -> Scalar:
        if state.thread is None:
            return self.loaded_type(1)
        self.touch(index, "read")
        return Scalar(self.loaded_type, self.data.item(index))

    def write(self, index: int, value: Any) -> None:
        element = stored(value, self.dtype)
        if state.thread:
            self.touch(index, "write")
            self.data[index] = element.value


def offset_of(offset: Any) -> int:
    if type(offset) is int:
        return offset
    if common_type([offset]).kind not in "iu":
        raise Refusal("an offset must be an integer")
    if offset.overflowed and state.thread:
        raise Hazard("signed overflow in an offset")
    return offset.value


def _position(index: Any, extent: int, count: int = 1) -> int:
    """An index into an array, for `count` elements. A negative constant counts from the end."""
    position = offset_of(index)
    if isinstance(index, (int, Negative)):
        position += extent * (-extent <= position < 0)
        if count and not 0 <= position <= extent - count and isinstance(index, int):
            raise Refusal(f"index {index} is outside an extent of {extent}")
    return position


@dataclass(frozen=True, eq=False)
class Pointer:
    buffer: Buffer
    start: int = 0
    shape: tuple[int, ...] = ()
    is_annotated: bool = False  # as `ol.ptr`, so that its offsets are a pointer's

    @property
    def dtype(self) -> DType:
        return self.buffer.dtype

    def __len__(self) -> int:
        if not self.shape:
            raise Refusal("a pointer has no length")
        return self.shape[0]

    def __add__(self, offset: Any) -> Pointer:
        return Pointer(self.buffer, self.start + offset_of(offset))

    __radd__ = __add__

    def reinterpreted(self, dtype: DType) -> Pointer:
        start, rest = divmod(self.start * self.dtype.size, dtype.size)
        if state.thread and rest:
            raise Hazard(f"misaligned pointer to {dtype}")
        return Pointer(replace(self.buffer, dtype=dtype), start)

    def index(self, offset: Any, count: int = 1) -> int:
        """Where in the buffer a flat offset leads, from which `count` elements are accessed."""
        if self.buffer.is_superseded:
            raise Refusal("two launch-sized regions are alive together")
        if self.shape and not self.is_annotated:
            return self.start + _position(offset, math.prod(self.shape), count)
        return self.start + offset_of(offset)

    def span(self, offset: Any, count: int, is_limited: bool = False) -> range:
        """The elements of a wide access, which must be aligned."""
        first, size = self.index(offset, 0 if is_limited else count), self.dtype.size
        if state.thread and first * size % min(count * size, 16):
            raise Hazard("misaligned vector access")
        return range(first, first + count)

    def _select(self, key: Any) -> tuple[int, tuple[int, ...]]:
        """Where a subscript leads, and the dimensions that it leaves."""
        if not self.shape or (self.is_annotated and len(self.shape) == 1):
            return self.index(key), ()
        indices = key if isinstance(key, tuple) else (key,)
        if len(indices) > len(self.shape):
            raise Refusal(f"{len(indices)} indices for an array of shape {self.shape}")
        flat, rest = 0, self.shape[len(indices) :]
        for index, extent in zip(indices, self.shape, strict=False):
            position = _position(index, extent)
            if state.thread and not 0 <= position < extent:
                raise Hazard(f"index {position} on an axis of {extent}")
            flat = flat * extent + position
        return self.start + flat * math.prod(rest), rest

    def __getitem__(self, key: Any) -> Scalar | Pointer:
        index, rest = self._select(key)
        return replace(self, start=index, shape=rest) if rest else self.buffer.read(index)

    def __setitem__(self, key: Any, value: Any) -> None:
        index, rest = self._select(key)
        if rest:
            raise Refusal("a slice cannot be assigned to")
        self.buffer.write(index, value)


def load(p: Pointer, i: Any) -> Scalar:
    return p.buffer.read(p.index(i))


def store(v: Any, p: Pointer, i: Any) -> None:
    p.buffer.write(p.index(i), v)


def _end(p: Pointer, limit: Any) -> float:
    """The first element that a vector access leaves alone."""
    end = math.inf if limit is None else p.start + offset_of(limit)
    return end if state.thread else math.inf


def vload(p: Pointer, i: Any, width: int = 4, limit: Any = None) -> Vector:
    end, zero = _end(p, limit), p.buffer.loaded_type(0)
    indices = p.span(i, constant(width, "width"), limit is not None)
    return vector(*(p.buffer.read(index) if index < end else zero for index in indices))


def vstore(v: Vector, p: Pointer, i: Any, limit: Any = None) -> None:
    end = _end(p, limit)
    for index, lane in zip(p.span(i, len(v), limit is not None), v.lanes, strict=True):
        if index < end:
            p.buffer.write(index, lane)


def _array(space: str, shape: Any, dtype: DType) -> Pointer:
    extents = tuple(constant(n, "a shape") for n in (shape if type(shape) is tuple else (shape,)))
    if min(extents) < 0:
        raise Refusal("a shape cannot be negative")
    raw = np.zeros(math.prod(extents) * dtype.size, np.uint8)
    return Pointer(Buffer(space, dtype, raw), 0, extents)


def local(shape: Any, dtype: Any = f32) -> Pointer:
    return _array("local", shape, as_dtype(dtype))


def _region_sample(dtype: DType) -> Pointer:
    if state.region:
        state.region.is_superseded = True
    state.region = Buffer("shared", dtype)
    return Pointer(state.region)


def smem(shape: Any = None, dtype: Any = f32) -> Pointer:
    """Each call makes an array, which starts with what the last from its place holds."""
    dtype, thread = as_dtype(dtype), state.thread
    if thread is None:
        return _region_sample(dtype) if shape is None else _array("shared", shape, dtype)
    caller, block = sys._getframe(1), thread.block
    place = next(islice(caller.f_code.co_positions(), caller.f_lasti // 2, None))
    family = None if shape is None else (caller.f_code.co_filename, place, shape, dtype)
    made = block.arrays[family]
    if thread.arrays_made[family] == len(made):
        size = block.launch.shared_bytes
        made.append(_array("shared", size, u8) if shape is None else _array("shared", shape, dtype))
        made[-1].buffer.earlier = made[-2].buffer if made[1:] else None
    array = made[thread.arrays_made[family]]
    thread.arrays_made[family] += 1
    return array.reinterpreted(dtype) if shape is None else array
