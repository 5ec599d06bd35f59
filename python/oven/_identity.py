"""Tells Oven's functions and types from the user's and from a library's.

`functools.wraps` copies a function's attributes and a bound method shows them, so none is trusted.
"""

import os
import sys
import sysconfig
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import _native
from ._arrays import dtype_name

Shape = int | Sequence[int]

_SCALAR_NAMES = {"bool", *_native.language_names()}


class Promises(NamedTuple):
    """The arguments of `@ol.kernel`."""

    block: Shape | None = None
    restrict: bool = False
    specialize: Sequence[str] = ()


@dataclass(slots=True)
class Definition:
    """A decorated function. Reloading its module under IPython changes this in place."""

    function: types.FunctionType
    promises: Promises = Promises()


class Decorated:
    """What one of Oven's decorators returns."""

    _definition: Definition

    def _become(self, newer: "Decorated") -> None:
        self._definition.function = newer._definition.function
        self._definition.promises = newer._definition.promises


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
            name = dtype_name(np.dtype(value).name)
        except TypeError:  # It is abstract, as `np.floating` is.
            return None
        return name if name in _SCALAR_NAMES else None
    marks = getattr(value, "__dict__", {}) if callable(value) else {}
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
