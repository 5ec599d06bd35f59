"""What a kernel needs to know of a live `NamedTuple` or dataclass."""

import contextlib
import dataclasses
import sys
import types
import typing
from typing import Any, NamedTuple

from ._identity import is_library
from ._unusable import MISSING, field_values

_BINDINGS = {staticmethod: "static", classmethod: "class", property: "property"}


class LiveField(NamedTuple):
    """Its annotation and its default may be `MISSING`."""

    name: str
    annotation: object
    default: object
    options: tuple[bool, ...] = (False,) * 5
    """Those of `FieldOptions` in `record.rs`."""


def is_record_class(kind: object) -> bool:
    return isinstance(kind, type) and (
        dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    )


def parts_of(value: Any) -> tuple[list[str], tuple[object, ...]] | None:
    """The names and the values of an argument's fields, if it is a record."""
    if not is_record_class(type(value)):
        return None
    if isinstance(value, tuple):
        return list(type(value)._fields), tuple(tuple.__iter__(value))  # type: ignore[attr-defined]
    fields = field_values(value)
    return list(fields), tuple(fields.values())


def form_of(kind: Any) -> tuple[bool, bool, bool] | None:
    """A dataclass's `frozen`, `eq` and `order`."""
    options = getattr(kind, "__dataclass_params__", None)
    return options and (bool(options.frozen), bool(options.eq), bool(options.order))


def fields_of(kind: Any) -> list[LiveField]:
    if issubclass(kind, tuple):
        defaults = getattr(kind, "_field_defaults", {})
        return [
            LiveField(it, _annotation(kind, it), defaults.get(it, MISSING)) for it in kind._fields
        ]
    fields = []
    for it in dataclasses.fields(kind):
        has_factory = it.default_factory is not dataclasses.MISSING
        default = it.default_factory if has_factory else it.default
        default = MISSING if default is dataclasses.MISSING else default
        options = has_factory, it.kw_only is True, not it.init, not it.compare, not it.repr
        fields.append(LiveField(it.name, _annotation(kind, it.name), default, options))
    return fields


def _annotation(kind: type, name: str) -> object:
    for owner in kind.__mro__:
        if (written := getattr(owner, "__annotations__", {}).get(name, MISSING)) is MISSING:
            continue
        found = written.__forward_arg__ if isinstance(written, typing.ForwardRef) else written
        scope = getattr(sys.modules.get(owner.__module__), "__dict__", {})
        # Under `from __future__ import annotations`, quotes make text twice over.
        with contextlib.suppress(Exception):
            for _ in range(2):
                found = eval(found, scope, {owner.__name__: owner}) if type(found) is str else found
        return MISSING if type(found) is str else found
    return MISSING


def members_of(kind: type) -> dict[str, tuple[type, object]]:
    """The attributes that the user has given the class or a base, each with its own class."""
    members: dict[str, tuple[type, object]] = {}
    for owner in reversed(kind.__mro__):
        if owner in (object, tuple, typing.Generic):
            continue
        for name, value in vars(owner).items():
            function = unwrapped(value)[1]
            is_function = isinstance(function, types.FunctionType)
            is_special = name.startswith("__") or name in ("_fields", "_field_defaults")
            if is_function and _is_generated(function):
                members.pop(name, None)
            elif is_function or not is_special:
                members[name] = owner, value
    fields = {field.name for field in fields_of(kind)}
    return {name: member for name, member in members.items() if name not in fields}


def unwrapped(member: Any) -> tuple[str, Any]:
    """How a member is bound, and the function in it."""
    binding = _BINDINGS.get(type(member), "instance")
    return binding, getattr(member, "fget", None) or getattr(member, "__func__", member)


def _is_generated(function: Any) -> bool:
    function = getattr(function, "__wrapped__", function)
    code = getattr(function, "__code__", None)
    return code is None or code.co_filename == "<string>" or is_library(function)


def attribute_names(code: types.CodeType) -> set[str]:
    """At least those that a function reads."""
    inner = (attribute_names(it) for it in code.co_consts if isinstance(it, types.CodeType))
    return set(code.co_names).union(*inner)
