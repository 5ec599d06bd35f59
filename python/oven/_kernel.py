"""What `@ol.kernel` makes of a function."""

import contextlib
import functools
import inspect
import types
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, Self

from . import _native
from ._capture import Capture, Guard, language_name

Shape = int | Sequence[int]


class Slot(NamedTuple):
    """A parameter, for `dispatch.rs`."""

    name: str
    by_position: bool
    by_name: bool
    is_constexpr: bool
    is_specialised: bool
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


class Promises(NamedTuple):
    """The arguments of `@ol.kernel`."""

    block: Shape | None
    restrict: bool
    specialize: Sequence[str]


def define(name: str, value: Any) -> str:
    """A `constexpr` value as the command line spells it."""
    if isinstance(value, type):
        return f"{name}={language_name(value) or value.__name__}"
    number = value.item() if hasattr(value, "item") else value
    kind = next((kind for kind in (bool, int) if isinstance(number, kind)), float)
    return f"{name}={kind(number)!r}"


def _is_constexpr(annotation: object, function: types.FunctionType) -> bool:
    # Under `from __future__ import annotations`, a quoted annotation is quoted twice.
    for _ in range(2):
        if isinstance(annotation, str):
            with contextlib.suppress(Exception):
                annotation = eval(
                    annotation, function.__globals__, function.__dict__.get("_oven_locals", {})
                )
    return language_name(annotation) == "constexpr"


class Checks:
    """`kernel.check`, whose subscript is that of a launch."""

    def __init__(self, kernel: "Kernel") -> None:
        self._kernel = kernel

    def __getitem__(self, launch: Any) -> _native.Launcher:
        return _native.checker(self._kernel, launch)


class Kernel(_native.Dispatcher):
    """A function that many threads run: `kernel[grid, block](arguments)`.

    The grid and the block are each an integer or up to three. A third item gives the bytes of
    `ol.smem()` without a shape. The kernel runs where its arrays are, and on a GPU it may still be
    running when the call returns.
    """

    def __new__(cls, function: types.FunctionType, promises: Promises, settings: Settings) -> Self:
        parameters = inspect.signature(function).parameters.values()
        if unknown := set(promises.specialize) - {parameter.name for parameter in parameters}:
            raise ValueError(
                f"{function.__name__}() has no parameter `{min(unknown)}` to specialize"
            )
        slots = [
            Slot(
                name=parameter.name,
                by_position=parameter.kind < parameter.VAR_POSITIONAL,
                by_name=parameter.kind != parameter.POSITIONAL_ONLY,
                is_constexpr=_is_constexpr(parameter.annotation, function),
                is_specialised=parameter.name in promises.specialize,
                has_default=parameter.default is not parameter.empty,
                default=parameter.default,
            )
            for parameter in parameters
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        self = super().__new__(cls, function.__name__, slots)
        self._slots = slots
        return self

    _slots: list[Slot]

    def __init__(
        self, function: types.FunctionType, promises: Promises, settings: Settings
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._oven_function, self._promises, self._options = function, promises, settings

    @property
    def check(self) -> Checks:
        """`kernel.check[grid, block](...)` looks for races and bad accesses, like `oven check`.

        It runs on the CPU, on copies of the arrays, and raises `oven.KernelError` if it finds any.
        """
        return Checks(self)

    def with_options(
        self, *, fma: bool = True, fast_math: bool = False, cache: bool = True
    ) -> "Kernel":
        """The same kernel, as with `--no-fma` or `--fast-math`, or without the disk cache."""
        settings = self._options._replace(fma=fma, fast_math=fast_math, cache=cache)
        return Kernel(self._oven_function, self._promises, settings)

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        name = self._oven_function.__name__
        raise TypeError(f"a kernel needs a grid and a block, as in {name}[grid, block](...)")

    def __repr__(self) -> str:
        return f"<kernel {self._oven_function.__qualname__}>"

    def __reduce__(self) -> str:
        return self._oven_function.__qualname__

    def _captured(self) -> Capture:
        block, restrict, _ = self._promises
        shape = (
            None
            if block is None
            else tuple(map(int, block if isinstance(block, Sequence) else [block]))
        )
        return Capture(self._oven_function, f"block={shape}, restrict={bool(restrict)}")

    def _capture(self) -> tuple[_native.Source, list[Guard]]:
        capture = self._captured()
        return capture.source(), capture.guards

    def _instantiate(self, source: _native.Source, values: dict[str, Any]) -> _native.Instance:
        defines = [define(name, value) for name, value in values.items()]
        return _native.Instance(source, self._options._replace(defines=defines))
