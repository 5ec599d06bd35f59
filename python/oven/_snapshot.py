"""A kernel and the values that it uses, as the plain data of `frontend/src/snapshot.rs`.

`python/src/snapshot.rs` reads these records by their names and the order of their fields.
"""

from typing import NamedTuple

Value = object
"""`None`, a bool, an int, a float, a str, a tuple or list of values, or one of the next records."""


class Builtin(NamedTuple):
    path: str


class Typed(NamedTuple):
    dtype: Value
    number: Value


class Subscripted(NamedTuple):
    generic: Value
    subscript: Value


class Dictionary(NamedTuple):
    entries: list[tuple[Value, Value]]


class Helper(NamedTuple):
    position: int


class Unusable(NamedTuple):
    name: str
    kind: str
    remedy: str


class Function(NamedTuple):
    file: str
    line: int
    text: str
    scope: dict[str, Value]
    defaults: dict[str, Value]
    annotations: dict[str, Value]


class Snapshot(NamedTuple):
    functions: list[Function]
    files: dict[str, str]
    block: tuple[int, ...] | None
    restrict: bool
    is_silent: bool
