"""Choosing among a kernel's configurations by timing them."""

import functools
import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from . import _native
from ._arrays import layout_of
from ._errors import CompilationError, KernelError
from ._identity import Decorated, Shape
from ._kernel import Checks, Kernel, define, slots_of

_REFUSALS = CompilationError, ValueError
"""A configuration may well be too large for the device, or its vectors for an array."""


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


Key = tuple[Any, ...]
Launch = tuple[Any, Any, Any, bool]
"""The grid, the block and the shared bytes, and whether those are really the sizes of one grid."""
Arguments = dict[str, Any]


class Autotuned(Decorated):
    """A kernel that is launched with the quickest of its configurations. See `autotune`."""

    def __init__(self, kernel: Kernel, configs: Sequence[Config], key: Sequence[str]) -> None:
        functools.update_wrapper(self, kernel, updated=())
        self.kernel, self.configs, self.key = kernel, configs, key
        self._definition = kernel._definition
        self._source: _native.Source | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        function = self._definition.function
        self._name, slots = function.__name__, slots_of(function, self.kernel._promises)
        self._tuned = {name for config in self.configs for name in config.arguments}
        if unknown := (self._tuned | set(self.key)) - {it.name for it in slots}:
            raise ValueError(f"{self._name}() has no parameter `{min(unknown)}`")
        if both := self._tuned & set(self.key):
            raise ValueError(f"`{min(both)}` is tuned, so it cannot be in the key")
        self._defaults = {it.name: it.default for it in slots if it.has_default}
        for config in self.configs:
            if lacking := self._tuned - {*config.arguments, *self._defaults}:
                raise ValueError(f"{config} lacks `{min(lacking)}`, which has no default")
        if any(not it.by_name for it in slots):
            raise ValueError(f"{self._name}() cannot be tuned: it has positional-only parameters")
        slots = [it for it in slots if it.name not in self._tuned]
        self._open = {it.name for it in slots}
        self._required = self._open - set(self._defaults)
        self._in_order = [it.name for it in slots if it.by_position]
        # A winner for `f16` says nothing about `f64`.
        self._keyed = [*self.key, *(it.name for it in slots if it.is_constexpr)]
        self._gives_block = any(it.block is not None for it in self.configs)
        self._gives_bytes = any(it.shared_bytes is not None for it in self.configs)
        self._array: str | None = None
        """The parameter whose array tells the device, once a launch has shown it."""
        self.best: dict[Key, Config] = {}
        """The winner for each device and each key, since the kernel last changed."""
        self._stand_ins: dict[Key, Config] = {}
        """For launches that the winner does not fit."""

    def _become(self, newer: Decorated) -> None:
        super()._become(newer)
        self.configs, self.key = cast(Autotuned, newer).configs, cast(Autotuned, newer).key

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        return functools.partial(self._launch, launch)

    def __call__(self, *arguments: Any, **named: Any) -> None:
        self.kernel()

    @property
    def check(self) -> Checks:
        """As a kernel's `check`, for every configuration that fits, since any may win."""
        return Checks(lambda launch: functools.partial(self._check, launch))

    def _check(self, launch: Any, /, *positional: Any, **named: Any) -> None:
        launch, given = self._accept(launch, positional, named)

        def check(config: Config) -> None:
            try:
                self._launcher(self.kernel.check, launch, given, config)(
                    **given, **config.arguments
                )
            except KernelError as error:
                error.add_note(f"with {config}")
                raise

        self._for_usable(self.configs, check)

    def _launch(self, launch: Any, /, *positional: Any, **named: Any) -> None:
        launch, given = self._accept(launch, positional, named)
        key, candidates = self._key(given), self.configs
        config = self.best.get(key)
        while True:
            config = config or self._choose(launch, given, candidates)
            try:
                return self._launcher(self.kernel, launch, given, config)(
                    **given, **config.arguments
                )
            except _REFUSALS:
                if not (candidates := [it for it in candidates if it is not config]):
                    raise
            config = self._stand_ins.get(key) if self._stand_ins.get(key) in candidates else None

    def _accept(
        self, launch: Any, positional: tuple[Any, ...], named: Arguments
    ) -> tuple[Launch, Arguments]:
        """The launch, and the arguments by name."""
        if (source := self.kernel._source()) is not self._source:
            self._start_afresh()
            self._source = source
        if not isinstance(launch, tuple):
            launch = launch, None, None, False
        elif 1 <= len(launch) <= 3:
            launch = self._read(*launch)
        else:
            raise TypeError("a launch is kernel[grid, block] or kernel[grid, block, shared_bytes]")
        given = dict(zip(self._in_order, positional))  # noqa: B905
        if named or len(positional) != len(self._in_order) or len(given) != len(self._open):
            self._refuse_mismatch(len(positional), given, named)
            given.update(named)
        return launch, given

    def _read(self, grid: Any, block: Any = None, shared_bytes: Any = None) -> Launch:
        """Integers in the place of what the configurations give can only be sizes of the grid."""
        if self._gives_block and block is not None:
            given, has_block = "block", True
        elif self._gives_bytes and shared_bytes is not None:
            given, has_block = "shared bytes", self.kernel._promises.block is not None
        else:
            return grid, block, shared_bytes, False
        sizes = grid, block, 1 if shared_bytes is None else shared_bytes
        if has_block and all(isinstance(size, int | np.integer) for size in sizes):
            return grid, block, shared_bytes, True
        raise ValueError(
            f"the configurations of {self._name} give its {given}, so the launch cannot"
        )

    def _refuse_mismatch(self, count: int, given: Arguments, named: Arguments) -> None:
        if count > len(given):
            fault = f"takes {len(given)} positional arguments when tuned, but {count} were given"
        elif names := named.keys() & self._tuned:
            fault = f"gets `{min(names)}` from its configurations, so the call cannot give it"
        elif names := named.keys() & given.keys():
            fault = f"got two values for `{min(names)}`"
        elif names := self._required.difference(given, named):
            fault = f"lacks the argument `{min(names)}`"
        else:
            return
        raise TypeError(f"{self._name}() {fault}")

    def _key(self, given: Arguments) -> Key:
        array = given.get(self._array or "")
        key: list[Any] = ["cpu" if type(array) is np.ndarray else str(getattr(array, "device", ""))]
        for name in self._keyed:
            value = given[name] if name in given else self._defaults[name]
            key.append(value if type(value) is int else _summary(name, value))
        return tuple(key)

    def _launcher(self, kernel: Any, launch: Launch, given: Arguments, config: Config) -> Any:
        """`kernel` is the kernel or its `check`."""
        grid, block, shared_bytes, is_grid = launch
        if callable(grid) or callable(block) or callable(shared_bytes):
            known = {**self._defaults, **given, **config.arguments}
            grid, block, shared_bytes = [it(known) if callable(it) else it for it in launch[:3]]
            # A function gives a whole grid or block, never one size of a grid.
            grid = (grid,) if isinstance(grid, int | np.integer) else grid
        launcher = kernel[grid, block, shared_bytes]
        return launcher._configured(config.block, config.shared_bytes, is_grid)

    def _choose(self, launch: Launch, given: Arguments, candidates: Sequence[Config]) -> Config:
        def ask(question: Callable[..., Any], config: Config) -> Any:
            launcher = self._launcher(self.kernel, launch, given, config)
            return question(launcher, **given, **config.arguments)

        devices = self._for_usable(candidates, functools.partial(ask, _native.Launcher._device))
        fitting = list(devices)
        device, self._array = devices[fitting[0]]
        key = self._key(given)
        texts = [text for text, _, _ in self.kernel._captured().excerpts.values()]
        record = repr(("autotune", texts, self.kernel._options, fitting, device, key[1:])).encode()
        is_cached = self.kernel._options.cache
        if remembered := is_cached and _native.cache_get(record):
            winner = fitting[int(remembered)]
        else:
            times = self._for_usable(fitting, functools.partial(ask, _native.Launcher._time))
            timed = {config: time for config, time in times.items() if time is not None}
            if not timed:  # The grid is empty, or a graph is being captured.
                return next(iter(times))
            winner = min(timed, key=timed.__getitem__)
            if is_cached:
                _native.cache_put(record, str(fitting.index(winner)).encode())
        (self.best if candidates is self.configs else self._stand_ins)[key] = winner
        return winner

    @staticmethod
    def _for_usable(configs: Sequence[Config], act: Callable[[Config], Any]) -> dict[Config, Any]:
        outcomes, refusals = {}, []
        for config in configs:
            try:
                outcomes[config] = act(config)
            except _REFUSALS as refusal:
                refusals.append(refusal)
        if not outcomes:
            raise refusals[0]
        return outcomes


def _summary(name: str, value: Any) -> Any:
    """What an argument adds to a key: an array its shape, and anything else itself."""
    if isinstance(value, numbers.Real | np.generic | type | np.dtype):
        return define("", value)[1:]
    if hasattr(value, "shape"):
        return tuple(value.shape) or define("", value)[1:]
    return (layout_of(value, name).length,)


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
