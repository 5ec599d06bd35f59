"""What `@ol.kernel` makes of a function."""

import contextlib
import functools
import hashlib
import inspect
import operator
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from . import _native
from ._capture import Capture
from ._constexprs import Fingerprint, split
from ._identity import Decorated, Definition, Promises, Shape, language_name
from ._scopes import remembered_locals
from ._snapshot import Snapshot
from ._torch import Traceable
from ._values import Guard


class Slot(NamedTuple):
    """A parameter, for `dispatch.rs`."""

    name: str
    by_position: bool
    by_name: bool
    is_constexpr: bool
    is_specialised: bool
    is_open: bool
    takes_none: bool
    has_default: bool
    default: object


class Settings(NamedTuple):
    """How to compile, for `compiling.rs`."""

    kernel: str | None = None
    defines: Sequence[str] = ()
    block: Sequence[int] | None = None
    fma: bool = True
    fast_math: bool = False
    cache: bool = True
    line_info: bool = False
    checked: bool = True
    description: object = None


class Summary(NamedTuple):
    """What a tracer asks about one source of a kernel."""

    source: _native.Source
    slots: list[Slot]
    digest: str
    guards: Sequence[Guard] = ()


Instantiated = tuple[_native.Instance, list[object], list[Guard]]
"""With the objects that its key has by address, and the guards of its `constexpr` functions."""


def _kind(parameter: inspect.Parameter, function: types.FunctionType) -> str | None:
    """The name in `ol` of a parameter's type, if its annotation alone tells that much."""
    annotation = parameter.annotation
    if annotation is parameter.empty:
        annotation = int
    # A `constexpr` may be an element type.
    code = function.__code__
    own = dict.fromkeys(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], float)
    # Under `from __future__ import annotations`, a quoted annotation is quoted twice.
    for names in {}, {}, own:
        if isinstance(annotation, str):
            with contextlib.suppress(Exception):
                scope = {**remembered_locals(function), **names}
                annotation = eval(annotation, function.__globals__, scope)
    is_number = any(annotation is it for it in (int, float, bool))
    return "number" if is_number else language_name(annotation)


def _is_open(parameter: inspect.Parameter, kind: str | None) -> bool:
    is_bare = parameter.annotation is parameter.empty
    if parameter.default is None or (is_bare and isinstance(parameter.default, tuple)):
        return kind not in ("ptr", "constexpr")
    return kind in (None, "array", "c64", "c128")


def slots_of(function: types.FunctionType, promises: Promises) -> list[Slot]:
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    if unknown := set(promises.specialize) - {parameter.name for parameter in parameters}:
        raise ValueError(f"{function.__name__}() has no parameter `{min(unknown)}` to specialize")
    kinds = {parameter.name: _kind(parameter, function) for parameter in parameters}
    return [
        Slot(
            name=parameter.name,
            by_position=parameter.kind < parameter.VAR_POSITIONAL,
            by_name=parameter.kind != parameter.POSITIONAL_ONLY,
            is_constexpr=kinds[parameter.name] == "constexpr",
            is_specialised=parameter.name in promises.specialize,
            is_open=_is_open(parameter, kinds[parameter.name]),
            takes_none=kinds[parameter.name] == "ptr",
            has_default=parameter.default is not parameter.empty,
            default=parameter.default,
        )
        for parameter in parameters
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


class Checks:
    """`kernel.check`, which is launched as the kernel is."""

    def __init__(
        self,
        checker: Callable[[Any], Callable[..., None]],
        checker_over: Callable[..., Callable[..., None]],
    ) -> None:
        self._checker, self._checker_over = checker, checker_over

    @classmethod
    def of(cls, kernel: _native.Dispatcher) -> Self:
        return cls(
            functools.partial(_native.checker, kernel),
            functools.partial(_native.checker_over, kernel),
        )

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        return self._checker(launch)

    def over(
        self, shape: Shape, *, block: Shape | None = None, shared_bytes: int | None = None
    ) -> Callable[..., None]:
        """Checks the launch `kernel.over(shape)`."""
        return self._checker_over(shape, block=block, shared_bytes=shared_bytes)


class Kernel(_native.Dispatcher, Decorated, Traceable):
    """A function that many threads run: `kernel.over(shape)(arguments)`, with one thread for each
    element, or `kernel[grid, block](arguments)`.

    The grid and the block are each an integer or up to three. A third item gives the bytes of
    `ol.smem()` without a shape. The kernel runs where its arrays are, and on a GPU it may still be
    running when the call returns.
    """

    _is_silent = False
    _summary: Summary | None = None

    def __new__(cls, function: types.FunctionType, promises: Promises, settings: Settings) -> Self:
        return super().__new__(cls, function.__name__, slots_of(function, promises))

    def __init__(
        self, function: types.FunctionType, promises: Promises, settings: Settings
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._definition, self._options = Definition(function, promises), settings

    @property
    def _promises(self) -> Promises:
        return self._definition.promises

    @property
    def check(self) -> Checks:
        """`kernel.check[grid, block](...)` looks for races and bad accesses, like `oven check`.

        It runs on the CPU, on copies of the arrays, and raises `oven.KernelError` if it finds any.
        """
        return Checks.of(self)

    def with_options(
        self,
        *,
        fma: bool | None = None,
        fast_math: bool | None = None,
        cache: bool | None = None,
        line_info: bool | None = None,
        checked: bool | None = None,
    ) -> "Kernel":
        """The same kernel, as with `--no-fma`, `--fast-math` or `--line-info`, or not cached.

        With `checked=False`, an access out of bounds on the CPU is not caught.
        """
        given: dict[str, Any] = dict(
            fma=fma, fast_math=fast_math, cache=cache, line_info=line_info, checked=checked
        )
        settings = self._options._replace(**{k: v for k, v in given.items() if v is not None})
        kernel = Kernel(self._definition.function, self._promises, settings)
        kernel._definition = self._definition
        return kernel

    def _silenced(self) -> "Kernel":
        """The same kernel without its prints."""
        kernel = self.with_options()
        kernel._is_silent = True
        return kernel

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        name = self._definition.function.__name__
        raise TypeError(
            f"a kernel needs a grid and a block, as in {name}[grid, block](...), "
            f"or a shape, as in {name}.over(shape)(...)"
        )

    def __repr__(self) -> str:
        return f"<kernel {self._definition.function.__qualname__}>"

    def _parts(self) -> dict[str, Any]:
        return {"_options": self._options}

    @classmethod
    def _blank(cls, name: str) -> Self:
        """`_capture` will give it its slots."""
        return super().__new__(cls, name, [])

    def _snapshot(self, constexprs: Mapping[str, Any] | None = None) -> tuple[Snapshot, Capture]:
        block, restrict, _ = self._promises
        shape = None if block is None else tuple(map(operator.index, np.ravel(block)))
        capture = Capture(self._definition.function, constexprs)
        snapshot = Snapshot(
            capture.captured,
            capture.files,
            shape,
            bool(restrict),
            self._is_silent,
            capture.described,
            capture.class_values,
        )
        return snapshot, capture

    def _summarise(self) -> Summary:
        source, summary = self._source(), self._summary
        if not summary or summary.source is not source:
            snapshot, capture = self._snapshot()
            digest = hashlib.sha256(ascii(snapshot._replace(files={})).encode()).hexdigest()
            slots = slots_of(self._definition.function, self._promises)
            self._summary = summary = Summary(source, slots, digest, capture.guards)
        return summary

    def _capture(self) -> tuple[_native.Source, list[Guard]]:
        snapshot, capture = self._snapshot()
        self._set_slots(slots_of(self._definition.function, self._promises))
        own = self._definition, ["function"], (self._definition.function,)
        return _native.Source.of_snapshot(snapshot), [*capture.guards, own]

    def _instantiate(
        self, source: _native.Source, values: dict[str, Any], description: object = None
    ) -> Instantiated:
        (defines, objects), guards = split(values), []
        prints = [Fingerprint(value) for value in objects.values()]
        if objects:
            snapshot, capture = self._snapshot(objects)
            source = _native.Source.of_snapshot(snapshot)
            guards = [it for it in capture.guards if not any(each.covers(it) for each in prints)]
        instance = _native.Instance(
            source, self._options._replace(defines=defines, description=description)
        )
        return instance, [it for each in prints for it in each.identified], guards
