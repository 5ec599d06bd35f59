"""A launch as a value, whose tensors and numbers can be swapped for others."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from .._autotune import Autotuned
from .._tuner import ByConfig


class Launch(NamedTuple):
    kernel: Any
    sizes: Any
    """The subscript, or the three arguments of `over`."""
    is_over: bool
    positional: tuple[Any, ...]
    named: dict[str, Any]

    @property
    def name(self) -> str:
        return str(getattr(self.kernel, "__name__", None) or self.kernel.name)

    @property
    def untuned(self) -> Any:
        return self.kernel.kernel if isinstance(self.kernel, Autotuned) else self.kernel

    def launcher(self) -> Any:
        if not self.is_over:
            return self.kernel[self.sizes]
        shape, block, shared_bytes = self.sizes
        return self.kernel.over(shape, block=block, shared_bytes=shared_bytes)

    def start(self) -> None:
        self.launcher()(*self.positional, **self.named)

    def map(self, change: Callable[[Any], Any]) -> "Launch":
        """With each leaf of its sizes and its arguments changed."""
        sizes, positional, named = mapped((self.sizes, self.positional, self.named), change)
        return Launch(self.kernel, sizes, self.is_over, positional, named)

    def map_arguments(
        self, change: Callable[[Any], Any], is_chosen: Callable[[int | str], bool]
    ) -> "Launch":
        """Likewise for some arguments, which are chosen by their positions or their keywords."""

        def each(at: int | str, value: Any) -> Any:
            return mapped(value, change) if is_chosen(at) else value

        return self._replace(
            positional=tuple(each(*it) for it in enumerate(self.positional)),
            named={name: each(name, it) for name, it in self.named.items()},
        )

    def leaves(self) -> list[Any]:
        found: list[Any] = []
        self.map(found.append)
        return found


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested tuples, lists, dicts and records, with each leaf changed."""
    kind = type(value)
    if kind is tuple or kind is torch.Size:
        return tuple([mapped(it, change) for it in value])
    if kind is list:
        return [mapped(it, change) for it in value]
    if kind is dict:
        return {key: mapped(it, change) for key, it in value.items()}
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return record(kind, [mapped(it, change) for it in value])
    if hasattr(kind, "__dataclass_fields__"):
        return record(kind, [mapped(getattr(value, it), change) for it in field_names(kind)])
    return change(value)


def field_names(kind: type) -> tuple[str, ...]:
    return tuple(it.name for it in dataclasses.fields(kind))


def record(kind: Any, values: Iterable[Any]) -> Any:
    """A named tuple or a dataclass. Its constructor has already had its say on these values."""
    if issubclass(kind, tuple):
        return tuple.__new__(kind, values)
    made = object.__new__(kind)
    for name, value in zip(field_names(kind), values, strict=True):
        object.__setattr__(made, name, value)
    return made


def evaluated(
    sizes: Any, given: Mapping[str, Any], defaults_and_configs: Sequence[Mapping[str, Any]]
) -> Any:
    """The sizes of a tuned launch, with each function called for each configuration.

    A graph cannot keep such a function, whose closure may hold symbolic sizes and fake tensors.
    """

    def part(size: Any) -> Any:
        if not callable(size):
            return size
        return ByConfig(tuple([size({**known, **given}) for known in defaults_and_configs]))

    return tuple([part(it) for it in sizes]) if isinstance(sizes, tuple) else part(sizes)
