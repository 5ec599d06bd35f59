"""Tells Oven's functions and types from the user's and from a library's.

`functools.wraps` copies a function's attributes and a bound method shows them, so none is trusted.
"""

import contextlib
import functools
import os
import pkgutil
import sys
import sysconfig
import types
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from . import _native
from ._arrays import dtype_name, torch_type_name

Shape = int | Sequence[int]

_SCALAR_NAMES = {"bool", *_native.language_names()}


class Promises(NamedTuple):
    """The arguments of `@ol.kernel`."""

    block: Shape | None = None
    restrict: bool = False
    specialize: Sequence[str] = ()


class _StandIn:
    """Its `function` is pickled for a decorated one, whose name leads to the decorator's result.

    Each pickler treats that as any function: `pickle` by name, and `cloudpickle` perhaps by value.
    """

    def __init__(self, decorated: types.FunctionType) -> None:
        path = f"{decorated.__qualname__}._definition.stand_in"
        self.function, self._name = lambda: decorated, f"{decorated.__module__}:{path}"
        self.function.__module__ = decorated.__module__
        self.function.__qualname__ = f"{path}.function"

    def __reduce__(self) -> tuple[Any, ...]:
        """Before protocol 4, a dotted name is pickled as an attribute of its owner."""
        return pkgutil.resolve_name, (self._name,)


class Definition:
    """A decorated function. Reloading its module under IPython changes this in place."""

    __slots__ = "function", "promises", "stand_in"

    def __init__(self, function: types.FunctionType, promises: Promises) -> None:
        self.function, self.promises, self.stand_in = function, promises, _StandIn(function)

    def __getstate__(self) -> tuple[bool, Callable[..., Any], Promises]:
        has_name = _named(self.function.__module__, self.function.__qualname__) is self.function
        return has_name, self.function if has_name else self.stand_in.function, self.promises

    def __setstate__(self, state: tuple[bool, Any, Promises]) -> None:
        has_name, function, promises = state
        Definition.__init__(self, function if has_name else function(), promises)


def _named(module: str, name: str) -> Any:
    with contextlib.suppress(KeyError, AttributeError):
        return functools.reduce(getattr, name.split("."), sys.modules[module])


class Decorated:
    """What one of Oven's decorators returns. It is copied and pickled as a function is."""

    _LABELS: ClassVar = "__module__", "__qualname__", "__name__", "__doc__"
    _definition: Definition

    def _become(self, newer: "Decorated") -> None:
        for name in Definition.__slots__:
            setattr(self._definition, name, getattr(newer._definition, name))

    def _parts(self) -> dict[str, Any]:
        """The attributes that a pickle holds, besides the definition and the labels."""
        return {}

    @classmethod
    def _blank(cls, name: str) -> Self:
        return cls.__new__(cls)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        labels = {name: getattr(self, name) for name in self._LABELS}
        is_named = _named(labels["__module__"], labels["__qualname__"]) is self
        return _unpickle, (type(self), self._definition, labels | self._parts(), is_named)


def _unpickle(
    kind: type[Decorated], definition: Definition, attributes: dict[str, Any], is_named: bool
) -> Decorated:
    """The definition is still empty if the function leads back to this object."""
    function = getattr(definition, "function", None)
    named = _named(attributes["__module__"], attributes["__qualname__"]) if is_named else None
    if isinstance(named, Decorated) and named._definition.function is function:
        return named
    made = kind._blank(attributes["__name__"])
    vars(made).update(attributes, _definition=definition)
    if function:
        vars(made)["__wrapped__"] = function
    return made


def follow_autoreload() -> None:
    """IPython updates the old functions of a module that it reloads. It must do so for ours."""
    autoreload = sys.modules.get("IPython.extensions.autoreload") or sys.modules.get("autoreload")
    rules = getattr(autoreload, "UPDATE_RULES", None)
    if isinstance(rules, list) and _RELOAD_RULE not in rules:
        rules.append(_RELOAD_RULE)


_RELOAD_RULE = (
    lambda old, new: isinstance(old, Decorated) and type(old) is type(new),
    lambda old, new: old._become(new),
)


def language_name(value: object) -> str | None:
    """What follows `ol.` in the name of a function or a type, or else "bool" for NumPy's."""
    if isinstance(value, np.dtype):
        return language_name(value.type) if value.isnative else None
    if isinstance(value, type) and issubclass(value, np.generic):
        try:
            name = dtype_name(np.dtype(value).name).replace("complex", "c")
        except TypeError:  # It is abstract, as `np.floating` is.
            return None
        return name if name in _SCALAR_NAMES else None
    if isinstance(value, getattr(sys.modules.get("torch"), "dtype", ())):
        name = torch_type_name(value).replace("complex", "c")
        return name if name in _SCALAR_NAMES else None
    marks = getattr(value, "__dict__", {}) if callable(value) else {}
    if isinstance(value, type) and "_oven_arguments" in marks:
        return language_name(value.__base__)
    is_own = isinstance(value, type) or marks.get("_oven_named") is value
    return marks.get("_oven_name") if is_own else None


def is_library(function: types.FunctionType) -> bool:
    """Whether it is Python's, NumPy's or PyTorch's. A user's module may share a name with one."""
    file = function.__code__.co_filename
    packages = (getattr(sys.modules.get(name), "__path__", []) for name in ("numpy", "torch"))
    if file.startswith("<frozen ") or any(file.startswith(it[0] + os.sep) for it in packages if it):
        return True
    within = file.removeprefix(sysconfig.get_path("stdlib") + os.sep)
    return within != file and not within.startswith(("site-packages", "dist-packages"))
