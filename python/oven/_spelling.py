"""Writes live values as text that the compiler can read."""

import builtins
import math
import types
from typing import Any

import numpy as np

from ._identity import Decorated, is_library, language_name
from ._unusable import excess, unusable

Guard = tuple[Any, ...]
"""What must stay true for a text to be current. `guards.rs` lists the forms."""

HEAD = [
    "import oven.language as _oven_ol",
    "import math as _oven_math",
    "from oven import _unusable as _oven_unusable",
]
"""The imports that a spelling may need."""

EXPORT = "_oven_export"
"""What each module of a function or a built-in calls that."""


def plain_function(value: object) -> types.FunctionType | None:
    """The function whose text a kernel compiles when it calls this."""
    if isinstance(value, Decorated):
        return value._definition.function
    if isinstance(value, types.FunctionType) and value.__code__.co_name != "<lambda>":
        # A library's own functions are host code, and it would take long to follow them all.
        return None if is_library(value) or language_name(value) else value
    return None


def is_constant(value: object) -> bool:
    """Whether an expression can stand for all of it."""
    return Speller().spell(value, []) is not None


class Speller:
    def __init__(self) -> None:
        self.guards: list[Guard] = []
        self.functions: dict[types.FunctionType, str] = {}
        """The module that each function so far must get."""
        self.built_ins: dict[str, str] = {}
        """The text of a module for each built-in, where no name of the user's can hide it."""

    def spell(self, value: Any, lines: list[str]) -> str | None:
        """An expression for the value, if it has one. It may need `lines` ahead of it."""
        return None if excess(value) else self._spell(value, lines)

    def _spell(self, value: Any, lines: list[str]) -> str | None:
        if isinstance(value, np.generic) and (name := language_name(type(value))):
            number = self.spell(value.item(), lines)
            return number if name == "bool" else f"_oven_ol.{name}({number})"
        if value is None or isinstance(value, bool):
            return repr(value)
        if isinstance(value, int):
            return hex(value)
        if isinstance(value, float):
            sign, size = "-" * (math.copysign(1, value) < 0), math.fabs(value)
            return f"{sign}{'' if math.isfinite(size) else '_oven_math.'}{size!r}"
        if isinstance(value, str):
            return str.__repr__(value)
        if isinstance(value, tuple | list):
            items = [self._spell(item, lines) for item in value]
            if isinstance(value, list):
                self.guards.append((value, list(value)))
            text = "".join(f"{item}, " for item in items)
            return (
                None if None in items else f"[{text}]" if isinstance(value, list) else f"({text})"
            )
        if type(value).__name__ == "TypeAliasType":
            return self.spell(value.__value__, lines)
        if name := language_name(value):
            return self._spell_language(value, name, lines)
        return self._spell_callable(value, lines) if callable(value) else None

    def _spell_language(self, value: object, name: str, lines: list[str]) -> str | None:
        if name == "bool":
            return self.spell(bool, lines)
        if arguments := getattr(value, "_oven_arguments", None):
            parts = (self.spell(it, lines) or unusable(str(it), it) for it in arguments)
            return f"_oven_ol.{name}[{', '.join(parts)}]"
        return f"_oven_ol.{name}"

    def _spell_callable(self, value: object, lines: list[str]) -> str | None:
        name = str(getattr(value, "__name__", ""))
        if getattr(math, name, None) is value:
            return f"_oven_math.{name}"
        if getattr(builtins, name, None) is value:
            module = f"_oven_builtin_{name}"
            self.built_ins[module] = f"{EXPORT} = {name}\n"
        elif function := plain_function(value):
            if isinstance(value, Decorated):
                self.guards.append((value._definition, ["function"], (function,)))
            module = f"_oven_{len(self.functions)}_{function.__code__.co_name}"
            module = self.functions.setdefault(function, module)
        else:
            return None
        lines.append(f"from {module} import {EXPORT} as {module}")
        return module
