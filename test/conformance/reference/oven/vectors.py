"""Vectors, and the operations that see a value as its bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import state
from .dtypes import DType, Number, as_dtype, f32, i32, shown
from .errors import Hazard, Refusal
from .values import Lanes, Scalar, adopt, common_type, constant, per_lane, stored, to_float, typed


class Vector(Lanes):
    def __len__(self) -> int:
        return len(self.lanes)

    def __getitem__(self, lane: int | Scalar) -> Scalar:
        return self.lanes[self._place(lane)]

    def __setitem__(self, lane: int | Scalar, value: Scalar | Number) -> None:
        """Kernels assign only to a fresh `copy`, so that `v[k] = x` rebinds `v`."""
        if shown(self.dtype) is f32 and shown(common_type([value])) is f32:
            self.dtype = common_type([self.lanes[0], value])
            self.lanes = [adopt(each, self.dtype) for each in self.lanes]
        self.lanes[self._place(lane)] = stored(value, self.dtype)

    def _place(self, lane: int | Scalar) -> int:
        if not isinstance(lane, Scalar):
            return lane
        if state.thread and not 0 <= lane.value < len(self):
            raise Hazard(f"lane {lane} of a vector of {len(self)}")
        return lane.value if state.thread else 0

    def copy(self) -> Vector:
        return Vector(list(self.lanes), self.shape)


@dataclass(frozen=True)
class VectorType:
    element: DType
    width: int
    is_unspelled: bool = field(default=False, compare=False)

    def __class_getitem__(cls, key: tuple[Any, int]) -> VectorType:
        return cls(as_dtype(key[0]), constant(key[1], "a width"), key[0] is float)

    def __call__(self, value: Any) -> Vector:
        lanes = value.broadcast((self.width,)) if isinstance(value, Lanes) else [value] * self.width
        return vector(*map(to_float if self.is_unspelled else self.element, lanes))


def vector(*lanes: Scalar | Number) -> Vector:
    dtype = common_type(lanes)
    return Vector([adopt(lane, dtype) for lane in lanes], (len(lanes),))


def bitcast(value: Any, to: Any) -> Any:
    packed = isinstance(to, VectorType)
    value = value if isinstance(value, Lanes) else typed(value)
    value = shown(value.dtype)(value)
    dtype, width = (to.element, to.width) if packed else (as_dtype(to), 1)
    if isinstance(value, Lanes) and not packed and value.dtype.bits == dtype.bits:
        return per_lane(bitcast)(value, dtype)
    lanes = value.lanes if isinstance(value, Vector) else [value]
    if lanes[0].dtype.bits * len(lanes) != dtype.bits * width:
        raise Refusal("a bit cast cannot change the size")
    numbers = np.array([lane.value for lane in lanes], lanes[0].dtype.numpy).view(dtype.numpy)
    results = [Scalar(dtype, numbers.item(k)) for k in range(width)]
    return vector(*results) if packed else results[0]


def dot4(a: Vector, b: Vector, acc: Scalar | int) -> Scalar:
    if not all(isinstance(v, Vector) and len(v) == 4 and v.dtype.bits == 8 for v in (a, b)):
        raise Refusal("dot4 takes two vectors of four 8-bit integers")
    products = (x.value * y.value for x, y in zip(a.lanes, b.lanes, strict=True))
    return i32(stored(acc, i32).value + sum(products))
