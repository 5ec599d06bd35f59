"""What to tell the user of a value that a kernel cannot use."""

import dataclasses
import enum
import functools
import types
from typing import Any

import numpy as np

from ._snapshot import Unusable

_USABLE = "a kernel can use numbers, types, strings, tuples, lists, dicts, records and functions"
_MAX_BITS, _MAX_ITEMS, _MAX_DEPTH = 4096, 100_000, 64


MISSING = object()
"""In place of the value of a name or an attribute that has none."""


def unusable(name: str, value: object) -> Unusable:
    return Unusable(name, *_describe(value))


def field_values(record: Any) -> dict[str, object]:
    """Those of a dataclass."""
    return {it.name: getattr(record, it.name, MISSING) for it in dataclasses.fields(record)}


def excess(value: object) -> str | None:
    """The compiler's limit that the value is over. Converting such a value could take for ever."""
    level, items = [value], 0
    for _ in range(_MAX_DEPTH + 1):
        if any(isinstance(it, int) and it.bit_length() > _MAX_BITS for it in level):
            return f"over the limit of {_MAX_BITS} bits for an integer"
        sequences = [it for it in level if isinstance(it, tuple | list)]
        sequences += [(*it, *it.values()) for it in level if type(it) is dict]
        records = (it for it in level if dataclasses.is_dataclass(type(it)))
        sequences += [list(field_values(it).values()) for it in records]
        items += sum(map(len, sequences))
        if items > _MAX_ITEMS:
            return f"over the limit of {_MAX_ITEMS} items"
        if not sequences:
            return None
        level = [item for sequence in sequences for item in sequence]
    return f"nested over the limit of {_MAX_DEPTH} deep"


def _describe(value: object) -> tuple[str, str]:
    if limit := excess(value):
        return limit, "pass large data to the kernel in an array"
    if value is MISSING:
        return "not defined", "check its spelling"
    if isinstance(value, np.dtype | np.generic):
        dtype = value if isinstance(value, np.dtype) else value.dtype
        return f"of NumPy's {dtype}, which kernels lack", "use a type of `ol`"
    if isinstance(value, type):
        return (
            f"the class {value.__name__}",
            "use a type of `ol`, a NamedTuple or a dataclass, or call it outside the kernel",
        )
    if any(hasattr(value, it) for it in ("__dlpack__", "__cuda_array_interface__", "tolist")):
        return "an array", "pass it to the kernel as an argument"
    if isinstance(value, dict):
        kind = "a dict with a key that a kernel cannot use"
        return kind if type(
            value
        ) is dict else f"a {type(value).__name__}", "make a plain dict of what the kernel needs"
    if isinstance(value, tuple | list):
        return (
            f"a {type(value).__name__} with an item that a kernel cannot use",
            "take what the kernel needs out of it beforehand",
        )
    if isinstance(value, enum.Enum):
        return "a member of an Enum", "use its `.value`, or an IntEnum"
    if isinstance(value, types.MethodType):
        return "a bound method", "write a plain function, which may read the object's attributes"
    if isinstance(value, functools.partial):
        return "a functools.partial", "write the function with `def`"
    if isinstance(value, types.ModuleType):
        return "a module", "name what the kernel needs from it, as in `module.name`"
    if callable(value):
        return "host code", "use `ol`, `math` or a plain function, or call it outside the kernel"
    return f"an object of type {type(value).__name__}", _USABLE
