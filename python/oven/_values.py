"""Turns live objects into the values of a snapshot."""

import builtins
import math
import types
import typing
from typing import Any

import numpy as np

from ._identity import Decorated, is_library, language_name
from ._snapshot import Builtin, Helper, Subscripted, Typed, Value
from ._unusable import MISSING, excess, unusable

Guard = tuple[Any, ...]
"""What must stay true for a snapshot to be current. `guards.rs` lists the forms."""


def is_builtin_module(value: object) -> bool:
    """Whether the compiler supplies the module's names itself."""
    names = "oven.language", "oven.language.fast", "math"
    return isinstance(value, types.ModuleType) and value.__name__ in names


def _plain_function(value: object) -> types.FunctionType | None:
    """The function whose text a kernel compiles when it calls this."""
    if isinstance(value, Decorated):
        return value._definition.function
    if isinstance(value, types.FunctionType) and value.__code__.co_name != "<lambda>":
        # A library's own functions are host code, and it would take long to follow them all.
        return None if is_library(value) else value
    return None


class Converter:
    def __init__(self, kernel: types.FunctionType) -> None:
        self.guards: list[Guard] = []
        self.functions = [kernel]
        """Those that have been met, in the snapshot's order."""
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
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, tuple | list):
            items = [self._usable(item) for item in value]
            if isinstance(value, list):
                self.guards.append((value, list(value)))
            return MISSING if MISSING in items else items if isinstance(value, list) else (*items,)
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

    def _callable(self, value: object) -> Value:
        name = str(getattr(value, "__name__", ""))
        if getattr(math, name, None) is value:
            return Builtin(f"math.{name}")
        if getattr(builtins, name, None) is value:
            self.has_prints |= value is print
            return Builtin(name)
        if not (function := _plain_function(value)):
            return MISSING
        if isinstance(value, Decorated):
            self.guards.append((value._definition, ["function"], (function,)))
        if function not in self.functions:
            self.functions.append(function)
        return Helper(self.functions.index(function))
