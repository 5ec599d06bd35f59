"""What ties the names of this package to the compiler's."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_F = TypeVar("_F", bound=Callable[..., Any])


def only_on_device(function: _F) -> _F:
    @functools.wraps(function)
    def refuse(*arguments: Any, **named: Any) -> None:
        raise RuntimeError(f"{function.__name__}() can only be called in a kernel")

    return cast(_F, refuse)


def name_all(namespace: dict[str, Any], names: list[str], prefix: str = "") -> None:
    for name in names:
        if callable(value := namespace[name]) and "_oven_name" not in vars(value):
            value._oven_name, value._oven_named = prefix + name, value
