"""The type of a variable where paths join. Types are represented by sample values."""

from collections.abc import Hashable
from functools import reduce
from typing import Any

from .dtypes import DType, default_type, promote, unspelled
from .errors import Refusal
from .memory import Pointer
from .values import CONSTANTS, Lanes, Scalar, adopt, common_type, convert, is_literal

Scope = dict[str, Any]


def signature(value: Any) -> Hashable:
    """Everything that is known about `value` at compile time."""
    if isinstance(value, Scalar):
        return (value.dtype,)
    if isinstance(value, Lanes):
        return (type(value), value.dtype, value.shape)
    if isinstance(value, Pointer):
        return (value.buffer.space, value.dtype, value.shape, value.is_annotated)
    if isinstance(value, (tuple, list)):
        return tuple(map(signature, value))
    return repr(value)


def _scalar_join(values: list[Any]) -> DType:
    literals = [v for v in values if is_literal(v)]
    types = [common_type([v]) for v in values if not is_literal(v)]
    floating = any(common_type([v]).kind == "f" for v in values)
    other = reduce(promote, types) if types else None
    if not (other and other.bits >= 32 and (other.kind == "f") == floating):
        types += [unspelled() if floating else default_type(literal) for literal in literals]
    dtype = reduce(promote, types)
    for value in values:
        adopt(value, dtype)
    return dtype


def join(values: list[Any]) -> Any:
    first = values[0]
    if all(signature(v) == signature(first) for v in values):
        return first
    if all(isinstance(v, (Scalar, *CONSTANTS)) for v in values):
        return _scalar_join(values)(1)
    if all(isinstance(v, tuple) and len(v) == len(first) for v in values):
        return tuple(join(list(column)) for column in zip(*values, strict=True))
    if all(isinstance(v, Lanes) and v.shape == first.shape for v in values):
        dtype = reduce(promote, (v.dtype for v in values))
        return [convert(v, dtype) for v in values].pop()
    if all(isinstance(v, Pointer) and v.dtype is first.dtype for v in values):
        return Pointer(first.buffer)
    raise Refusal("the paths that join here give values with no common type")


def join_scopes(paths: list[Scope | None]) -> Scope | None:
    """The variables that every live path sets. None stands for a path that has ended."""
    live = [path for path in paths if path is not None]
    if not live:
        return None
    names = [name for name in live[0] if all(name in path for path in live)]
    return {name: join([path[name] for path in live]) for name in names}


def coerce(value: Any, sample: Any) -> Any:
    """`value` in the type of `sample`."""
    if isinstance(sample, (Scalar, Lanes)):
        return convert(value, sample.dtype)
    if isinstance(sample, tuple):
        return tuple(map(coerce, value, sample))
    if isinstance(sample, Pointer):
        return Pointer(value.buffer, value.start, sample.shape, sample.is_annotated)
    return value
