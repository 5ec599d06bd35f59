"""A kernel and the values that it uses, as the plain data of `frontend/src/snapshot.rs`.

`python/src/snapshot.rs` reads these records by their names and the order of their fields.
"""

from typing import NamedTuple

Value = object
"""`None`, a number, a str, a tuple or list of values, or one of the records down to `Unusable`."""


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


class ClassAt(NamedTuple):
    position: int


class Record(NamedTuple):
    position: int
    fields: list[Value]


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


class Field(NamedTuple):
    name: str
    annotation: int | None
    default: int | None
    options: tuple[bool, ...]


class Class(NamedTuple):
    name: str
    ancestors: list[int]
    dataclass: tuple[bool, bool, bool] | None
    fields: list[Field]
    methods: dict[str, tuple[str, int]]
    attributes: dict[str, int]


class Snapshot(NamedTuple):
    functions: list[Function]
    files: dict[str, str]
    block: tuple[int, ...] | None
    restrict: bool
    is_silent: bool
    classes: list[Class]
    class_values: list[Value]
