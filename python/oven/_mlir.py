"""Launching a kernel that is written in MLIR."""

import functools
import os
from collections.abc import Sequence
from typing import Any, NoReturn, Self

from . import _native
from ._kernel import Checks, Instantiated, Settings, Slot, Summary
from ._torch import Traceable
from ._values import Guard


class MlirKernel(_native.Dispatcher, Traceable):
    """A kernel of the text of MLIR or of the file at a `Path`: `kernel[grid, block](arguments)`.

    `name` picks one of several. A parameter without a name is `arg0`, `arg1` and so on, and a
    memref takes any view that its type admits. `specialize` is as for `@ol.kernel`, and the other
    options are those of `Kernel.with_options`.
    """

    name: str
    _mlir: _native.Source
    _instance: _native.Instance
    _summary: Summary
    _recipe: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(
        cls,
        source: str | os.PathLike[str],
        name: str | None = None,
        *,
        specialize: Sequence[str] = (),
        fast_math: bool = False,
        cache: bool = True,
        line_info: bool = False,
        checked: bool = True,
    ) -> Self:
        if isinstance(source, str):
            mlir = _native.Source.of_text("<string>", source, "")
        else:
            mlir = _native.Source.of_file(source)
        options: dict[str, Any] = dict(
            fast_math=fast_math, cache=cache, line_info=line_info, checked=checked
        )
        instance = _native.Instance(mlir, Settings(name, **options))
        if len(instance.kernels) > 1:
            raise ValueError(f"name one of the kernels {', '.join(instance.kernels)}")
        signature = instance.signature
        slots = _slots(signature, specialize)
        self = super().__new__(cls, signature["name"], slots)
        self._summary = Summary(mlir, slots, "")
        self.name, self._mlir, self._instance = signature["name"], mlir, instance
        self._recipe = (source, name), options | {"specialize": specialize}
        return self

    @property
    def check(self) -> Checks:
        """As a `Kernel`'s `check`."""
        return Checks.of(self)

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        raise TypeError(f"a kernel needs a grid and a block, as in {self.name}[grid, block](...)")

    def __repr__(self) -> str:
        return f"<MLIR kernel {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        positional, named = self._recipe
        return functools.partial(type(self), **named), positional

    def _summarise(self) -> Summary:
        return self._summary

    def _capture(self) -> tuple[_native.Source, list[Guard]]:
        return self._mlir, []

    def _instantiate(
        self, source: _native.Source, values: dict[str, Any], description: object = None
    ) -> Instantiated:
        if description:
            raise TypeError(f"a kernel in MLIR takes no shape; use {self.name}[grid, block](...)")
        return self._instance, [], []


def _slots(signature: dict[str, Any], specialize: Sequence[str]) -> list[Slot]:
    kernel, parameters = signature["name"], signature["parameters"]
    if unknown := set(specialize) - {parameter["name"] for parameter in parameters}:
        raise ValueError(f"{kernel}() has no parameter `{min(unknown)}` to specialize")
    if untyped := [parameter["name"] for parameter in parameters if parameter["dtype"] is None]:
        raise TypeError(f"`{untyped[0]}` of {kernel}() is no number, pointer or ranked memref")
    return [
        Slot(
            name=parameter["name"],
            by_position=True,
            by_name=True,
            is_constexpr=False,
            is_specialised=parameter["name"] in specialize,
            is_open=False,
            takes_none=False,
            has_default=False,
            default=None,
        )
        for parameter in parameters
    ]
