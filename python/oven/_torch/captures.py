"""Keeps graphs true to the values that a launch reads from outside its arguments."""

import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from .._autotune import Autotuned
from .._capture import Capture
from .._classes import is_record_class
from .._identity import Promises
from .._kernel import Kernel, Settings
from .._snapshot import Snapshot
from .._values import plain_function


def _reader(values: object) -> None:
    pass


class Constexprs(Kernel):
    """It is never launched. Its digest and its guards follow all that some functions and classes
    capture, as a kernel's follow what it captures itself."""

    values: tuple[object, ...]

    @classmethod
    def of(cls, values: Iterable[object]) -> "Constexprs | None":
        """`None` if no value has code."""
        if not (with_code := tuple(_with_code(values))):
            return None
        made = cls(_reader, Promises(None, False, ()), Settings())  # type: ignore[arg-type]
        made.values = with_code
        return made

    def _snapshot(self, constexprs: Mapping[str, Any] | None = None) -> tuple[Snapshot, Capture]:
        return super()._snapshot({"values": self.values})


def _with_code(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        if is_record_class(type(value)):
            yield type(value)
        if isinstance(value, tuple | list | dict):
            yield from _with_code(value.values() if isinstance(value, dict) else value)
        elif is_record_class(value) or plain_function(value):
            yield value


def readers_of(kernel: Any, values: Iterable[object]) -> list[Kernel]:
    """The kernel, and what stands for the functions and classes in its arguments, if it has any."""
    if isinstance(kernel, Autotuned):
        return readers_of(kernel.kernel, [*values, *(it.arguments for it in kernel.configs)])
    return [it for it in (kernel, Constexprs.of(values)) if it is not None]


def frozen(value: Any) -> Any:
    """A function with the values that its closure has now, since a loop goes on to change them."""
    if not (isinstance(value, types.FunctionType) and value.__closure__):
        return value
    cells = tuple(map(_copied, value.__closure__))
    copy = types.FunctionType(value.__code__, value.__globals__, None, value.__defaults__, cells)
    copy.__kwdefaults__, copy.__annotations__ = value.__kwdefaults__, value.__annotations__
    vars(copy).update(vars(value))
    return copy


def _copied(cell: types.CellType) -> types.CellType:
    try:
        return types.CellType(cell.cell_contents)
    except ValueError:  # It is not yet assigned.
        return cell


_digests: WeakKeyDictionary[object, dict[Kernel, tuple[str, str]]] = WeakKeyDictionary()
"""For each tracer, the readers of its launches so far, with their kernels' names and digests."""


def check_unchanged(tracer: object, name: str, readers: list[Kernel]) -> None:
    """All the launches in a graph read what they capture when it runs, so they get one value."""
    known = _digests.setdefault(tracer, {})
    for reader, (earlier, digest) in known.items():
        if reader._digest != digest:
            raise RuntimeError(
                f"a value that {earlier} captures has changed between two launches of one graph, "
                "which cannot hold both values; pass it as an argument"
            )
    known.update({it: (name, it._digest) for it in readers})
