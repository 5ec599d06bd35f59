"""The values of `constexpr` parameters: numbers and types, which the command line can spell, and
other objects, which a snapshot holds."""

import dataclasses
import types
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._classes import is_record_class
from ._identity import Decorated, language_name
from ._scalars import plain_number
from ._scopes import remembered_locals
from ._unusable import excess


def define(name: str, value: Any) -> str:
    """A number or a type as the command line spells it."""
    if _is_type(value):
        if not (
            spelling := value.__name__
            if any(value is it for it in (bool, int, float))
            else language_name(value)
        ):
            raise ValueError(f"`{name}` is {value!r}, which is not a type that kernels have")
        return f"{name}={spelling}"
    if (number := plain_number(value, name)) is None:
        raise refusal(name, value)
    if limit := excess(number):
        raise OverflowError(f"`{name}` is {limit}")
    kind = next((kind for kind in (bool, int) if isinstance(number, kind)), float)
    dtype = language_name(type(value)) if isinstance(value, np.generic) else None
    text = repr(kind(number))
    return f"{name}={text}" if dtype in (None, "bool") else f"{name}={dtype}({text})"


def refusal(name: str, value: object) -> TypeError:
    kinds = "a number, a type such as ol.f32, a string, a function, or a tuple of those"
    return TypeError(f"`{name}` must be {kinds}, not {type(value).__name__}")


def _is_type(value: object) -> bool:
    if isinstance(value, type):
        return not (hasattr(value, "_oven_arguments") or is_record_class(value))
    return isinstance(value, np.dtype) or bool(not callable(value) and language_name(value))


def is_spelt(name: str, value: object) -> bool:
    """Whether `define` takes it."""
    return _is_type(value) or plain_number(value, name) is not None


def split(values: Mapping[str, Any]) -> tuple[list[str], dict[str, Any]]:
    """The spellings of the numbers and the types, and the other values."""
    objects = {name: value for name, value in values.items() if not is_spelt(name, value)}
    return [define(name, value) for name, value in values.items() if name not in objects], objects


class Fingerprint:
    """A text that two values share only if a kernel could not tell them apart. A function counts as
    its code and what it has captured, since a `lambda` in a launch is a new object each time."""

    def __init__(self, value: object, identify: Callable[[Any], object] = id) -> None:
        self.identified: list[object] = []
        """The objects that it tells by their addresses, which must live as long as it is used."""
        self._followed: list[object] = []
        """The functions, cells and dataclasses whose contents it tells."""
        self._identify = identify
        self.text = repr(self._of(value))

    def covers(self, guard: tuple[Any, ...]) -> bool:
        """Whether the text tells what the guard watches, in the objects of one launch alone."""
        parts = ["__code__"], ["__defaults__"], ["__kwdefaults__"], ["cell_contents"]
        return any(guard[0] is it for it in self._followed) and guard[1] in parts

    def _address(self, value: object) -> tuple[object]:
        self.identified.append(value)
        return (self._identify(value),)

    def _of(self, value: Any) -> object:
        kind = type(value)
        if value is None or kind in (bool, str):
            return value
        if kind is int or kind is float:
            return kind.__name__, hex(value) if kind is int else np.float64(value).tobytes()
        for position, earlier in enumerate(self._followed):
            if earlier is value:
                return "again", position
        if kind is types.FunctionType:
            return self._function(value)
        if kind is complex:
            return "complex", self._of(value.real), self._of(value.imag)
        if isinstance(value, np.generic):
            return self._address(kind), value.tobytes()
        if isinstance(value, np.dtype):
            return self._address(kind), str(value)
        if isinstance(value, Decorated):
            return self._of(value._definition.function)
        if dataclasses.is_dataclass(kind) and hasattr(value, "__dict__"):
            self._followed.append(value)
            fields = vars(value)
            if not excess(fields):
                return self._address(kind), self._of(fields)
        is_container = isinstance(value, tuple | list | dict) and not hasattr(value, "__dict__")
        if is_container and not excess(value):
            items = [it for pair in value.items() for it in pair] if kind is dict else value
            return self._address(kind), [self._of(item) for item in items]
        return self._address(value)

    def _function(self, function: types.FunctionType) -> object:
        cells = function.__closure__ or ()
        self._followed += function, *cells
        parts = function.__defaults__, function.__kwdefaults__, function.__annotations__
        return (
            self._address(function.__code__),
            self._address(function.__globals__),
            [self._cell(cell) for cell in cells],
            [self._of(part) if part else None for part in (*parts, remembered_locals(function))],
        )

    def _cell(self, cell: types.CellType) -> object:
        try:
            contents = cell.cell_contents
        except ValueError:
            return ()
        return self._of(contents)


def key_of(value: object) -> bytes:
    """For `dispatch.rs`."""
    return Fingerprint(value).text.encode(errors="backslashreplace")


def description(name: str, value: object) -> str:
    """The same in every process, though different functions may share one."""
    if is_spelt(name, value):
        return define(name, value)
    return f"{name}={Fingerprint(value, _label).text}"


def _label(value: object) -> object:
    if isinstance(value, types.CodeType):
        return value.co_qualname, value.co_names, value.co_code.hex()
    return getattr(value, "__qualname__", type(value).__qualname__)
