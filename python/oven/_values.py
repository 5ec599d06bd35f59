"""Turns live objects into the values of a snapshot."""

import builtins
import cmath
import dataclasses
import functools
import itertools
import math
import operator
import types
import typing
from typing import Any

import numpy as np

from ._classes import is_record_class
from ._identity import Decorated, is_library, language_name
from ._snapshot import Builtin, ClassAt, Dictionary, Helper, Record, Subscripted, Typed, Value
from ._unusable import MISSING, excess, field_values, unusable

Guard = tuple[Any, ...]
"""What must stay true for a snapshot to be current. `guards.rs` lists the forms."""


def is_builtin_module(value: object) -> bool:
    """Whether the compiler supplies the module's names itself."""
    names = "oven.language", "oven.language.fast", "math", "cmath"
    return isinstance(value, types.ModuleType) and value.__name__ in names


def plain_function(value: object) -> types.FunctionType | None:
    """The function whose text a kernel compiles when it calls this."""
    if isinstance(value, Decorated):
        return value._definition.function
    if isinstance(value, types.FunctionType):
        # A library's own functions are host code, and it would take long to follow them all.
        return None if is_library(value) else value
    return None


class Converter:
    def __init__(self, kernel: types.FunctionType) -> None:
        self.guards: list[Guard] = []
        self.functions = [kernel]
        """Those that have been met, in the snapshot's order."""
        self.classes: list[type] = []
        """Those of records, likewise."""
        self.has_prints = False

    def convert(self, value: object, name: str) -> Value:
        """`name` is how the user has written it."""
        converted = MISSING if excess(value) else self._usable(value)
        return unusable(name, value) if converted is MISSING else converted

    def _usable(self, value: Any) -> Value:
        """`MISSING` if a kernel cannot use it. A subclass's instance becomes a plain one."""
        if isinstance(value, np.generic) and (name := language_name(type(value))):
            return (
                value.item() if name == "bool" else Typed(self._usable(type(value)), value.item())
            )
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return int.__int__(value)
        if isinstance(value, float):
            return float.__float__(value)
        if isinstance(value, complex):
            return complex(value)
        if is_record_class(value):
            return ClassAt(self.class_position(value))
        if is_record_class(type(value)):
            return self._record(value)
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, tuple | list):
            items = [self._usable(item) for item in value]
            if isinstance(value, list):
                self.guards.append((value, list(value)))
            return MISSING if MISSING in items else items if isinstance(value, list) else (*items,)
        if type(value) is dict:
            return self._dictionary(value)
        if type(value).__name__ == "TypeAliasType":
            return MISSING if excess(value.__value__) else self._usable(value.__value__)
        if typing.get_origin(value) in (tuple, typing.Union, types.UnionType):
            return self._compound_type(value)
        if is_builtin_module(value):
            return Builtin(value.__name__)
        if name := language_name(value):
            word = Builtin(name if name == "bool" else f"oven.language.{name}")
            parts = [self.convert(it, str(it)) for it in getattr(value, "_oven_arguments", [])]
            return Subscripted(word, (*parts,) if parts[1:] else parts[0]) if parts else word
        return self._callable(value) if callable(value) else MISSING

    def _compound_type(self, value: object) -> Value:
        """A tuple's type or a union, as `emit/parameters.rs` reads them."""
        plain: dict[object, Value] = {...: "...", type(None): None}
        parts = [
            plain[it] if it is ... or it is type(None) else self.convert(it, str(it))
            for it in typing.get_args(value)
        ]
        if typing.get_origin(value) is not tuple:
            return parts
        return (*parts,) if parts else Builtin("tuple")

    def class_position(self, kind: type) -> int:
        if kind not in self.classes:
            self.classes.append(kind)
        return self.classes.index(kind)

    def _record(self, record: Any) -> Value:
        """A field that a kernel cannot use matters only where it is read."""
        kind = type(record)
        if isinstance(record, tuple):
            fields = dict(zip(kind._fields, tuple.__iter__(record), strict=False))
        else:
            fields = field_values(record)
            self.guards += [
                (record, [name], None if it is MISSING else (it,)) for name, it in fields.items()
            ]
        values = [self.convert(it, f"{kind.__name__}.{name}") for name, it in fields.items()]
        return Record(self.class_position(kind), values)

    def _dictionary(self, entries: dict[object, object]) -> Value:
        """A value that a kernel cannot use matters only where it is looked up."""
        self.guards.append((entries, [it for entry in entries.items() for it in entry]))
        keys = [self._usable(key) for key in entries]
        values = (self.convert(value, f"the value of {key!r}") for key, value in entries.items())
        return MISSING if MISSING in keys else Dictionary(list(zip(keys, values, strict=True)))

    def _callable(self, value: object) -> Value:
        name = str(getattr(value, "__name__", ""))
        for module in math, cmath, operator, functools, itertools, dataclasses:
            if getattr(module, name, None) is value:
                return Builtin(f"{module.__name__}.{name}")
        if getattr(builtins, name, None) is value:
            self.has_prints |= value is print
            return Builtin(name)
        if not (function := plain_function(value)):
            return MISSING
        if isinstance(value, Decorated):
            self.guards.append((value._definition, ["function"], (function,)))
        if function not in self.functions:
            self.functions.append(function)
        return Helper(self.functions.index(function))
