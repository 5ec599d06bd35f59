"""Run-time values. A plain Python `int` or `float` is a literal; a `Scalar` has a type."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import reduce, wraps
from typing import Any

from . import state
from .arithmetic import COMPARISONS, FLOAT, INTEGER
from .dtypes import (
    DType,
    Number,
    boolean,
    default_type,
    f32,
    f64,
    i32,
    passed_float,
    promote,
    python_float,
    shown,
    unspelled,
)
from .errors import Refusal

CONSTANTS = (bool, int, float)


class Operand:
    """Routes Python's operators to `apply`; the binary ones are attached below."""

    __slots__ = ()

    def __neg__(self) -> Any:
        return apply("mul", self, -1) if self.dtype.kind == "f" else apply("sub", 0, self)

    def __pos__(self) -> Any:
        return self

    def __invert__(self) -> Any:
        ones = True if self.dtype is boolean else self.dtype.cast(-1)
        return apply("xor", self, Scalar(self.dtype, ones))


class Scalar(Operand):
    """`overflowed` records a signed wrap in the `+ - *` that produced the value."""

    __slots__ = ("dtype", "overflowed", "value")

    def __init__(self, dtype: DType, value: Number, overflowed: bool = False) -> None:
        self.dtype, self.value, self.overflowed = dtype, value, overflowed

    def __bool__(self) -> bool:
        return self.value != 0

    def __str__(self) -> str:
        return str(self.dtype.numpy(self.value))

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)


class Negative(Scalar):
    """A negative constant with a type, which as an index counts from the end."""

    __slots__ = ()


def mark_constant(value: Any, source: Any) -> Any:
    """`value`, which is a conversion of `source`."""
    is_integer = isinstance(value, Scalar) and value.dtype.kind == "i"
    if is_integer and isinstance(source, (int, Negative)) and value.value < 0:
        return Negative(value.dtype, value.value)
    return value


class Lanes(Operand):
    """Several scalars of one type, on which operators and math act one by one."""

    def __init__(self, lanes: list[Scalar], shape: tuple[int, ...]) -> None:
        self.lanes, self.shape, self.dtype = lanes, shape, lanes[0].dtype

    def __bool__(self) -> bool:
        raise Refusal("a value with several lanes is neither true nor false")

    def broadcast(self, shape: tuple[int, ...]) -> list[Scalar]:
        """The lanes, broadcast to `shape`."""
        if shape != self.shape:
            raise Refusal("the operands have different numbers of lanes")
        return self.lanes


def per_lane(function: Callable) -> Callable:
    """Lifts a function of scalars to vectors and accumulators; the rest broadcast."""

    @wraps(function)
    def lifted(*args: Any) -> Any:
        wide = [a for a in args if isinstance(a, Lanes)]
        if not wide:
            return function(*args)
        widest = max(wide, key=lambda a: a.shape)
        count = len(widest.lanes)
        columns = (a.broadcast(widest.shape) if isinstance(a, Lanes) else [a] * count for a in args)
        return type(widest)([function(*row) for row in zip(*columns, strict=True)], widest.shape)

    return lifted


def _meet(source: DType, target: DType) -> None:
    if (source, target) == (passed_float, f64):
        raise Refusal("a float parameter has 32 bits, but promotes an f64")
    if target is f64 and (source is python_float or source.kind != "f"):
        state.promotions.add(state.statement)
    is_narrowed = (source, target) == (python_float, passed_float)
    if is_narrowed and state.statement in (state.wide_lines or ()):
        raise Refusal("a float parameter has 32 bits, but promotes a float that is computed in f64")


@per_lane
def convert(value: Scalar | Number, dtype: DType) -> Scalar:
    """An explicit conversion. Even to the value's own type, it makes an overflow a plain wrap."""
    if isinstance(value, Scalar):
        if state.thread is None:
            _meet(value.dtype, dtype)
        if value.dtype is python_float and dtype.kind in "iu":
            value = operand(value, python_float)
        return Scalar(dtype, value.value if value.dtype is dtype else dtype.cast(value.value))
    if not isinstance(value, CONSTANTS):
        raise Refusal(f"cannot convert this value to {dtype}")
    return Scalar(dtype, dtype.cast(value))


def float_type(value: Any) -> DType:
    """What `float` means for this value: an `f32` stays as it is."""
    own = getattr(value, "dtype", None)
    return own if own and shown(own) is f32 else unspelled()


def to_float(value: Any) -> Any:
    return convert(value, float_type(value))


def operand(value: Scalar | Number, dtype: DType) -> Scalar:
    """`value` for an operation in `dtype`. A 16-bit float takes an integer as an `f32`."""
    if dtype is python_float:
        return Scalar(dtype, dtype.round(adopt(value, dtype).value))
    is_integer = isinstance(value, Scalar) and value.dtype.kind != "f"
    return adopt(value, f32 if is_integer and dtype.kind == "f" and dtype.bits == 16 else dtype)


def adopt(value: Scalar | Number, dtype: DType) -> Scalar:
    """An implicit conversion: a literal must fit."""
    if isinstance(value, Scalar) and value.dtype is dtype:
        return value
    result = convert(value, dtype)
    if isinstance(value, CONSTANTS) and not dtype.storage_only:
        if dtype.kind == "f":
            fits = math.isfinite(result.value) or not math.isfinite(value)
        else:
            fits = result.value == value
        if not fits:
            raise Refusal(f"the literal {value} does not fit {dtype}")
    return result


def stored(value: Scalar | Number, dtype: DType) -> Scalar:
    """`value` as a store converts it."""
    if common_type([value]).kind == "f" and dtype.kind != "f":
        raise Refusal(f"storing a float as {dtype} needs a conversion")
    return adopt(value, dtype)


def is_literal(value: Any) -> bool:
    return type(value) in (int, float)


def common_type(operands: Iterable[Any]) -> DType:
    """The type in which an operation on these scalars and literals happens."""
    types, literals = [], []
    for operand in operands:
        if isinstance(operand, Scalar):
            types.append(operand.dtype)
        elif isinstance(operand, CONSTANTS):
            (literals if is_literal(operand) else types).append(default_type(operand))
        else:
            raise Refusal("expected a number")
    dtype = reduce(promote, types or literals)
    for literal in literals:
        if dtype is boolean or (literal.kind == "f" and dtype.kind != "f"):
            dtype = promote(dtype, literal)
    return dtype


def typed(value: Scalar | Number) -> Scalar:
    return adopt(value, common_type([value]))


def _shift(name: str, value: Any, count: Any) -> Scalar:
    count = typed(count)
    if "f" in (common_type([value]).kind, count.dtype.kind):
        raise Refusal("a shift needs integers")
    dtype = count.dtype if is_literal(value) and count.dtype.bits >= 32 else common_type([value])
    dtype = i32 if dtype is boolean else dtype
    return Scalar(dtype, dtype.wrap(INTEGER[name](adopt(value, dtype).value, count.value, dtype)))


def _compare(name: str, a: Any, b: Any) -> Scalar:
    """Two integers compare exactly, whether or not they have a common type."""
    if not all(isinstance(v, Scalar) and v.dtype.kind != "f" for v in (a, b)):
        dtype = common_type((a, b))
        a, b = operand(a, dtype), operand(b, dtype)
    return Scalar(boolean, COMPARISONS[name](a.value, b.value))


def apply(name: str, a: Any, b: Any) -> Any:
    """The binary operator called `name`."""
    if isinstance(a, Lanes) or isinstance(b, Lanes):
        return per_lane(apply)(name, a, b)
    if name in COMPARISONS:
        return _compare(name, a, b)
    if name in ("lshift", "rshift"):
        return _shift(name, a, b)
    alike = type(a) is type(b) is Scalar and a.dtype is b.dtype
    dtype = a.dtype if alike else common_type((a, b))
    if dtype is boolean and name not in ("and", "or", "xor", "min", "max"):
        dtype = i32
    x, y = operand(a, dtype), operand(b, dtype)
    if dtype.kind == "f":
        if name not in FLOAT:
            raise Refusal(f"'{name}' needs integers")
        return Scalar(dtype, dtype.round_result(FLOAT[name](x.value, y.value, dtype)))
    if name == "truediv":
        return apply(name, to_float(x), to_float(y))
    exact = INTEGER[name](x.value, y.value, dtype)
    result = dtype.cast(exact)
    wrapped = result != exact or x.overflowed or y.overflowed
    return Scalar(dtype, result, wrapped and dtype.kind == "i" and name in ("add", "sub", "mul"))


def _attach(name: str) -> None:
    def forward(a: Operand, b: Any) -> Any:
        return apply(name, a, b) if isinstance(b, (Operand, *CONSTANTS)) else NotImplemented

    setattr(Operand, f"__{name}__", forward)
    if name not in COMPARISONS:
        setattr(Operand, f"__r{name}__", lambda b, a: apply(name, a, b))


for _name in ({*INTEGER, *FLOAT, *COMPARISONS}) - {"min", "max", "mulhi"}:
    _attach(_name)


@per_lane
def where(c: Any, a: Any, b: Any) -> Scalar:
    dtype = common_type((a, b))
    a, b = adopt(a, dtype), adopt(b, dtype)
    return convert(a if c else b, dtype)


def constant(value: Any, what: str) -> int:
    if not isinstance(value, int):
        raise Refusal(f"{what} must be a compile-time integer")
    return value
