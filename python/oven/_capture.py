"""Turns a live function into modules that the compiler can read.

Each function becomes a module of its own: its text, after lines that give the names it uses their
present values. So it makes no difference whether those come from a file, a closure or a notebook.
"""

import ast
import builtins
import inspect
import math
import sys
import types
from typing import Any

import numpy as np

from . import _native
from ._arrays import dtype_name
from ._errors import CompilationError
from ._sources import source_of
from ._syntax import Attributes, Uses, evaluated_parts, replace

Guard = tuple[Any, ...]
"""What must stay true for the modules to be current. `guards.rs` lists the forms."""

_MISSING = object()
_HEAD = ["import oven.language as _oven_ol", "import math as _oven_math"]


def device_function(value: object) -> types.FunctionType | None:
    """The function that a kernel calls, given what a name is bound to."""
    function = getattr(value, "_oven_function", value) if callable(value) else None
    return function if isinstance(function, types.FunctionType) else None


def language_name(value: object) -> str | None:
    """What follows `ol.` in the name of a function or a type."""
    if isinstance(value, type) and issubclass(value, np.generic):
        return dtype_name(np.dtype(value).name)
    return getattr(value, "__dict__", {}).get("_oven_name") if callable(value) else None


class Capture:
    def __init__(self, kernel: types.FunctionType, options: str) -> None:
        """`options` are the arguments for `ol.kernel`."""
        self.guards: list[Guard] = []
        self.files: dict[str, str] = {}
        self.excerpts: dict[str, tuple[str, str, int]] = {}
        self._modules: dict[types.FunctionType, str] = {kernel: "_oven_kernel"}
        self._pending: list[types.FunctionType] = []
        self._add_function(kernel, [f"@_oven_ol.kernel({options})"])
        while self._pending:
            self._add_function(self._pending.pop(), [])

    def source(self) -> _native.Source:
        excerpts = [(module, *excerpt) for module, excerpt in self.excerpts.items()]
        excerpts.sort(key=lambda excerpt: excerpt[0] != "_oven_kernel")
        return _native.Source.of_excerpts(excerpts, self.files)

    def _add_function(self, function: types.FunctionType, decorators: list[str]) -> None:
        file = function.__code__.co_filename
        self.files[file], lines, first_line = source_of(function)
        is_nested = lines[0][0].isspace()
        opening = ["if True:"] if is_nested else []
        parsed = ast.parse("\n".join(opening + lines)).body[0]
        syntax = parsed.body[0] if isinstance(parsed, ast.If) else parsed
        if not isinstance(syntax, ast.FunctionDef) or syntax.name != function.__code__.co_name:
            raise CompilationError(
                f"{function.__qualname__} is not a function that `def` has made in {file}"
            )
        self.guards.append((function, "__code__", function.__code__))

        text, head = opening + lines, list(_HEAD)
        settled = sorted(
            evaluated_parts(syntax, function), key=lambda part: (part[0].lineno, part[0].col_offset)
        )
        for number, (node, value) in reversed(list(enumerate(settled))):
            # Python evaluated these where the function was made, among names that may be gone.
            replace(text, node, f"_{number}_")
            head += self._bind(f"_{number}_", value, {})
        uses = Uses(syntax, [node for node, _ in settled])
        for name, attributes in uses.names.items():
            if name not in function.__code__.co_varnames or name in uses.in_signature:
                value = self._look_up(function, name)
                if value is not _MISSING and (name, device_function(value)) != (
                    syntax.name,
                    function,
                ):
                    head += self._bind(name, value, attributes)

        indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
        head += opening + [indent + decorator for decorator in decorators]
        def_line = first_line + syntax.lineno - 1 - len(opening)
        excerpt = "\n".join(head + text[syntax.lineno - 1 :]) + "\n"
        self.excerpts[self._modules[function]] = excerpt, file, def_line - len(head) - 1

    def _look_up(self, function: types.FunctionType, name: str) -> object:
        """A name's value, unless it is unset or a built-in."""
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in cells:
            try:
                value = cells[name].cell_contents
            except ValueError:
                return _MISSING
            self.guards.append((cells[name], "cell_contents", value))
            return value
        if name in (made_among := function.__dict__.get("_oven_locals", {})):
            return made_among[name]
        value = function.__globals__.get(name, _MISSING)
        self.guards.append((function.__globals__, name, None if value is _MISSING else (value,)))
        return value

    def _bind(self, name: str, value: object, attributes: Attributes) -> list[str]:
        """Lines that give the name this value, or as much of it as these attributes reach."""
        lines: list[str] = []
        if spelling := self._spell(value, lines):
            return [*lines, f"{name} = {spelling}"]
        if isinstance(value, types.ModuleType) and value.__name__ in (
            "oven.language",
            "oven.language.fast",
            "math",
        ):
            return [f"import {value.__name__} as {name}"]
        if not attributes or isinstance(value, np.ndarray):
            # The compiler says that a kernel cannot use this, if one does.
            kind = value if isinstance(value, type) or inspect.isroutine(value) else type(value)
            module = str(getattr(kind, "__module__", None) or "builtins").split(".")[0]
            return (
                [f"from {module} import {kind.__name__} as {name}"]
                if kind.__name__.isidentifier() and module.isidentifier()
                else []
            )
        module = f"_oven_{len(self.excerpts)}_{len(self.guards)}"
        self.excerpts[module] = "", "", 0
        for attribute, further in attributes.items():
            if (member := getattr(value, attribute, _MISSING)) is not _MISSING:
                self.guards.append((value, attribute, member))
                lines += self._bind(attribute, member, further)
        self.excerpts[module] = "\n".join(_HEAD + lines) + "\n", f"<{name}>", 0
        return [f"import {module} as {name}"]

    def _spell(self, value: Any, lines: list[str]) -> str | None:
        """An expression for the value, if it has one. It may need `lines` ahead of it."""
        if isinstance(value, np.generic) and value.dtype.kind not in "cmMOSU":
            number, name = self._spell(value.item(), lines), language_name(type(value))
            return number if name == "bool" else f"_oven_ol.{name}({number})"
        if value is None or isinstance(value, bool):
            return repr(value)
        if isinstance(value, int):
            return hex(value)
        if isinstance(value, float):
            return (
                repr(float(value)).replace("inf", "_oven_math.inf").replace("nan", "_oven_math.nan")
            )
        if isinstance(value, str):
            return str.__repr__(value)
        if isinstance(value, tuple | list) and not hasattr(value, "_fields"):
            items = [self._spell(item, lines) for item in value]
            if isinstance(value, list):
                self.guards.append((value, list(value)))
            text = "".join(f"{item}, " for item in items)
            return (
                None if None in items else f"[{text}]" if isinstance(value, list) else f"({text})"
            )
        return self._spell_callable(value, lines) if callable(value) else None

    def _spell_callable(self, value: Any, lines: list[str]) -> str | None:
        if arguments := getattr(value, "__dict__", {}).get("_oven_arguments"):
            parts = ", ".join(self._spell(argument, lines) or "None" for argument in arguments)
            return f"_oven_ol.{value._oven_name}[{parts}]"
        if name := language_name(value):
            return name if name == "bool" else f"_oven_ol.{name}"
        name = getattr(value, "__name__", "")
        if getattr(builtins, name, None) is value:
            return name
        if getattr(math, name, None) is value:
            return f"_oven_math.{name}"
        function = device_function(value)
        # A library's own functions are host code, and it would take long to follow them all.
        if function is None or function.__name__ == "<lambda>" or _is_library(function):
            return None
        if function not in self._modules:
            self._modules[function] = f"_oven_{function.__code__.co_name}_{len(self._modules)}"
            self._pending.append(function)
        module = self._modules[function]
        lines.append(f"from {module} import {function.__code__.co_name} as {module}")
        return module


def _is_library(function: types.FunctionType) -> bool:
    package = (function.__module__ or "").split(".")[0]
    return package in sys.stdlib_module_names or package in ("numpy", "torch")
