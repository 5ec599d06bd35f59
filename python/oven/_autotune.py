"""Choosing among a kernel's configurations by timing them."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _native
from ._errors import CompilationError
from ._kernel import Kernel, Shape, define


class Config:
    """Arguments for a kernel, usually `constexpr` ones, and perhaps a block and shared bytes."""

    def __init__(
        self,
        arguments: Mapping[str, Any] | None = None,
        /,
        *,
        block: Shape | None = None,
        shared_bytes: int | None = None,
        **more: Any,
    ) -> None:
        self.arguments = {**(arguments or {}), **more}
        self.block, self.shared_bytes = block, shared_bytes

    def __repr__(self) -> str:
        launch = [
            f"{name}={value}"
            for name, value in (("block", self.block), ("shared_bytes", self.shared_bytes))
            if value
        ]
        return f"Config({', '.join([define(*item) for item in self.arguments.items()] + launch)})"


class Autotuned:
    """A kernel that is launched with the quickest of its configurations. See `autotune`."""

    def __init__(self, kernel: Kernel, configs: Sequence[Config], key: Sequence[str]) -> None:
        functools.update_wrapper(self, kernel, updated=())
        self.kernel, self.configs, self.key = kernel, configs, key
        self.best: dict[tuple[Any, ...], Config] = {}
        """The winner for each device and each key so far."""
        self._signature = inspect.signature(kernel._oven_function)
        self._tuned = {name for config in configs for name in config.arguments}
        if unknown := (self._tuned | set(key)) - set(self._signature.parameters):
            raise ValueError(
                f"{kernel._oven_function.__name__}() has no parameter `{min(unknown)}`"
            )
        parameters = self._signature.parameters.values()
        self._open = self._signature.replace(
            parameters=[it for it in parameters if it.name not in self._tuned]
        )
        # A winner for `f16` says nothing about `f64`.
        self._keyed = [
            *key,
            *(it.name for it in kernel._slots if it.is_constexpr and it.name not in self._tuned),
        ]

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        return functools.partial(self._launch, launch if isinstance(launch, tuple) else (launch,))

    def __call__(self, *arguments: Any, **named: Any) -> None:
        self.kernel()

    def _launch(self, launch: tuple[Any, ...], /, *positional: Any, **named: Any) -> None:
        bound = self._open.bind(*positional, **named)
        given = dict(bound.arguments)
        bound.apply_defaults()

        def attempt(config: Config, act: Callable[[_native.Launcher], Callable[..., Any]]) -> Any:
            known = {**bound.arguments, **config.arguments}
            parts = [part(known) if callable(part) else part for part in launch] + [None, None]
            grid, block, shared_bytes = (
                parts[0],
                config.block or parts[1],
                config.shared_bytes or parts[2],
            )
            launcher = self.kernel[
                (grid, block) if shared_bytes is None else (grid, block, shared_bytes)
            ]
            return act(launcher)(**given, **config.arguments)

        values = [_summary(bound.arguments[name]) for name in self._keyed]
        arrays = (value for value in given.values() if hasattr(value, "shape"))
        key = (str(getattr(next(arrays, None), "device", "")), *values)
        config = self.best.get(key) or self._choose(key, attempt)
        attempt(config, lambda launcher: launcher)

    def _choose(self, key: tuple[Any, ...], attempt: Callable[..., Any]) -> Config:
        refusals: list[Exception] = []

        def usable(act: Callable[[_native.Launcher], Callable[..., Any]]) -> dict[int, Any]:
            """A configuration may well be too large for the device."""
            outcomes = {}
            for number, config in enumerate(self.configs):
                try:
                    outcomes[number] = attempt(config, act)
                except (CompilationError, ValueError) as refusal:
                    refusals.append(refusal)
            if not outcomes:
                raise refusals[0]
            return outcomes

        device = next(iter(usable(lambda launcher: launcher._device).values()))
        kernel = (
            [text for text, _, _ in self.kernel._captured().excerpts.values()],
            self.kernel._options,
        )
        record = repr(("autotune", kernel, self.configs, device, key[1:])).encode()
        if remembered := _native.cache_get(record):
            winner = int(remembered)
        else:
            times = usable(lambda launcher: launcher._time)
            timed = {number: time for number, time in times.items() if time is not None}
            if not timed:  # The grid is empty, or a graph is being captured.
                return self.configs[min(times)]
            winner = min(timed, key=timed.__getitem__)
            _native.cache_put(record, str(winner).encode())
        self.best[key] = self.configs[winner]
        return self.configs[winner]


def _summary(value: Any) -> Any:
    """What an argument adds to a key: an array its shape, and anything else itself."""
    return tuple(value.shape) if getattr(value, "shape", ()) else define("", value)[1:]


def autotune(
    configs: Sequence[Config | Mapping[str, Any]], key: Sequence[str] | str = ()
) -> Callable[[Kernel], Autotuned]:
    """Above `@ol.kernel`: times each configuration, once for each value of the parameters in `key`.

    The call leaves out the arguments that the configurations give. In `kernel[grid, block]`, either
    may be a function, which gets a dictionary of all the arguments. The trials leave no trace in
    the arrays, and the winner is remembered on disk.
    """
    all_configs = [it if isinstance(it, Config) else Config(**it) for it in configs]
    if not all_configs:
        raise ValueError("autotune needs at least one configuration")

    def decorate(kernel: Kernel) -> Autotuned:
        if not isinstance(kernel, Kernel):
            raise TypeError("@oven.autotune goes above @ol.kernel")
        return Autotuned(kernel, all_configs, [key] if isinstance(key, str) else key)

    return decorate
