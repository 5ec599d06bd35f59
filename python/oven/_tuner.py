"""Launches one version of a tuned kernel, and times its configurations where it must."""

import contextlib
import dataclasses
import os
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _native
from ._constexprs import description
from ._errors import CompilationError, KernelError
from ._identity import Shape
from ._kernel import Kernel, slots_of
from ._tuning_keys import PLAIN, Key, Keys


class Over(NamedTuple):
    """The arguments of `kernel.over`."""

    shape: Any
    block: Any
    shared_bytes: Any


@dataclasses.dataclass(frozen=True)
class ByConfig:
    """What a function for the grid or the block has given for each configuration."""

    values: tuple[Any, ...]


Launch = tuple[Any, Any, Any, bool] | Over
"""The grid, the block and the shared bytes, and whether those are really the sizes of one grid."""
Arguments = dict[str, Any]
_T = TypeVar("_T")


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
        parts = [
            description(name, value)
            if isinstance(value, PLAIN) or callable(value)
            else f"{name}={value!r}"
            for name, value in self.arguments.items()
        ]
        launch = {"block": self.block, "shared_bytes": self.shared_bytes}
        parts += [f"{name}={value}" for name, value in launch.items() if value is not None]
        return f"Config({', '.join(parts)})"


class Tuner:
    def __init__(self, kernel: Kernel, configs: Sequence[Config], key: Sequence[str]) -> None:
        function = kernel._definition.function
        self._name, slots = function.__name__, slots_of(function, kernel._promises)
        self._tuned = {name for config in configs for name in config.arguments}
        if unknown := (self._tuned | set(key)) - {it.name for it in slots}:
            raise ValueError(f"{self._name}() has no parameter `{min(unknown)}`")
        if both := self._tuned & set(key):
            raise ValueError(f"`{min(both)}` is tuned, so it cannot be in the key")
        self._defaults = {it.name: it.default for it in slots if it.has_default}
        for config in configs:
            if lacking := self._tuned - {*config.arguments, *self._defaults}:
                raise ValueError(f"{config} lacks `{min(lacking)}`, which has no default")
        if any(not it.by_name for it in slots):
            raise ValueError(f"{self._name}() cannot be tuned: it has positional-only parameters")
        slots = [it for it in slots if it.name not in self._tuned]
        self._open = {it.name for it in slots}
        self._required = self._open - set(self._defaults)
        self._in_order = [it.name for it in slots if it.by_position]
        self._gives_block = any(it.block is not None for it in configs)
        self._gives_bytes = any(it.shared_bytes is not None for it in configs)
        self._kernel = self._for_trials = kernel
        self._configs, self._keys = configs, Keys(slots, key)
        self.source: _native.Source | None = None
        self.subject = ""
        """All that decides the winners, besides the key and the device."""
        self.best: dict[Key, Config] = {}
        self._stand_ins: dict[Key, Config] = {}
        """For launches that the winner does not fit."""
        self._turns: dict[tuple[int, Key], threading.RLock] = {}

    def read_kernel(self) -> None:
        """For the first launch, since the kernel may use names that are defined after it."""
        kernel, (snapshot, capture) = self._kernel, self._kernel._snapshot()
        # A function that has only moved keeps its winners.
        functions = [function._replace(file="", line=0) for function in snapshot.functions]
        options = snapshot.block, snapshot.restrict, sorted(kernel._promises.specialize)
        self.subject = repr((functions, options, kernel._options, self._configs, self._keys.names))
        self._for_trials = kernel._silenced() if capture.has_prints else kernel

    def check(self, subscript: Any, positional: tuple[Any, ...], named: Arguments) -> None:
        launch, given = self._accept(subscript, positional, named)

        def check(config: Config) -> None:
            self._launcher(self._kernel.check, launch, given, config)(**given, **config.arguments)

        list(_usable(self._configs, check))

    def accesses(
        self, subscript: Any, positional: tuple[Any, ...], named: Arguments
    ) -> tuple[list[tuple[object, bool]], bool]:
        """As a launcher's `_accesses`, for all the configurations that fit."""
        launch, given = self._accept(subscript, positional, named)

        def accesses(config: Config) -> Any:
            launcher = self._launcher(self._kernel, launch, given, config)
            return launcher._accesses(**given, **config.arguments)

        found = dict(_usable(self._configs, accesses)).values()
        return [it for arrays, _ in found for it in arrays], any(prints for _, prints in found)

    def known_arguments(self) -> tuple[list[str], list[Arguments]]:
        """The names of a call's positional arguments, and each configuration with the defaults."""
        return self._in_order, [self._defaults | it.arguments for it in self._configs]

    def launch(self, subscript: Any, positional: tuple[Any, ...], named: Arguments) -> None:
        launch, given = self._accept(subscript, positional, named)
        candidates, winners = self._configs, self.best
        if not (key := self._keys.at_a_glance(given)) or key not in winners:
            _, (device, _, deciding, arrays) = next(self._devices(launch, given, candidates))
            key = self._keys.of_accepted(given, device, deciding, arrays)
        while True:
            config = winners.get(key)
            if config is None or config not in candidates:
                config = self._choose(launch, given, candidates, winners, key)
            try:
                launcher = self._launcher(self._kernel, launch, given, config)
                return launcher(**given, **config.arguments)
            except Exception as error:
                candidates, winners = [it for it in candidates if it is not config], self._stand_ins
                if not (candidates and _is_refusal(error)):
                    raise

    def plans(
        self,
        subscript: Any,
        positional: tuple[Any, ...],
        named: Arguments,
        replace: Callable[[Arguments], Arguments],
        plan: Callable[[_native.Launcher, Arguments], _T],
    ) -> tuple[list[tuple[_T, _T | None]], str]:
        """For a launch that is timed later, elsewhere. `replace` gives stand-ins for its arguments.

        The result has a plan for each configuration that fits, with one for its trials if it
        prints, and a text that is the same for launches that share a winner.
        """
        launch, given = self._accept(subscript, positional, named)
        stand_ins = replace(given)

        def plan_of(kernel: Kernel, config: Config) -> _T:
            launcher = self._launcher(kernel, launch, given, config)
            return plan(launcher, {**stand_ins, **config.arguments})

        def both(config: Config) -> tuple[_T, _T | None]:
            prints = self._for_trials is not self._kernel
            return plan_of(self._kernel, config), plan_of(
                self._for_trials, config
            ) if prints else None

        plans = dict(_usable(self._configs, both))
        first = next(iter(plans))
        launcher = self._launcher(self._kernel, launch, given, first)
        device, _, _, arrays = launcher._device(**stand_ins, **first.arguments)
        key = self._keys.of_accepted(stand_ins, device, None, arrays)
        return list(plans.values()), repr((self.subject, list(plans), key[1:]))

    def _accept(
        self, launch: Any, positional: tuple[Any, ...], named: Arguments
    ) -> tuple[Launch, Arguments]:
        """The launch, and the arguments by name."""
        if isinstance(launch, Over):
            self._refuse_tuned(launch)
        elif not isinstance(launch, tuple):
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
            given, has_block = "shared bytes", self._kernel._promises.block is not None
        else:
            return grid, block, shared_bytes, False
        sizes = grid, block, 1 if shared_bytes is None else shared_bytes
        if has_block and all(isinstance(size, int | np.integer) for size in sizes):
            return grid, block, shared_bytes, True
        raise ValueError(
            f"the configurations of {self._name} give its {given}, so the launch cannot"
        )

    def _refuse_tuned(self, launch: Over) -> None:
        if self._gives_block and launch.block is not None:
            given = "block"
        elif self._gives_bytes and launch.shared_bytes is not None:
            given = "shared bytes"
        else:
            return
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

    def _launcher(self, kernel: Any, launch: Launch, given: Arguments, config: Config) -> Any:
        """`kernel` is a kernel or its `check`."""
        if isinstance(launch, Over):
            shape, block, shared_bytes = self._evaluated(launch, given, config)
            launcher = kernel.over(shape, block=block, shared_bytes=shared_bytes)
            return launcher._configured(config.block, config.shared_bytes, False)
        grid, block, shared_bytes, is_grid = launch
        is_by_config = ByConfig in (type(grid), type(block), type(shared_bytes))
        if is_by_config or callable(grid) or callable(block) or callable(shared_bytes):
            grid, block, shared_bytes = self._evaluated(launch[:3], given, config)
            # A function gives a whole grid or block, never one size of a grid.
            grid = (grid,) if isinstance(grid, int | np.integer) else grid
        launcher = kernel[grid, block, shared_bytes]
        return launcher._configured(config.block, config.shared_bytes, is_grid)

    def _evaluated(self, sizes: Sequence[Any], given: Arguments, config: Config) -> list[Any]:
        known = {**self._defaults, **given, **config.arguments}
        return [
            it.values[self._configs.index(config)]
            if type(it) is ByConfig
            else (it(known) if callable(it) else it)
            for it in sizes
        ]

    def _devices(
        self, launch: Launch, given: Arguments, configs: Sequence[Config]
    ) -> Iterator[tuple[Config, tuple[str, str, str | None, list[str]]]]:
        def device(config: Config) -> Any:
            launcher = self._launcher(self._kernel, launch, given, config)
            return launcher._device(**given, **config.arguments)

        return _usable(configs, device)

    def _choose(
        self,
        launch: Launch,
        given: Arguments,
        candidates: Sequence[Config],
        winners: dict[Key, Config],
        key: Key,
    ) -> Config:
        # A forked child must not wait for a thread of its parent.
        with self._turns.setdefault((os.getpid(), key), threading.RLock()):
            if (winner := winners.get(key)) and winner in candidates:
                return winner
            models = {config: it[1] for config, it in self._devices(launch, given, candidates)}
            fitting, is_cached = list(models), self._kernel._options.cache
            record = repr(("autotune", self.subject, fitting, models[fitting[0]], key[1:])).encode()
            if remembered := is_cached and _native.cache_get(record):
                winner = fitting[int(remembered)]
            else:
                times = dict(_usable(fitting, lambda it: self._time(launch, given, it)))
                timed = {config: time for config, time in times.items() if time is not None}
                if not timed:  # The grid is empty, a graph is being captured, or memory is short.
                    return next(iter(times))
                winner = min(timed, key=timed.__getitem__)
                if is_cached:
                    _native.cache_put(record, str(fitting.index(winner)).encode())
            winners[key] = winner
            return winner

    def _time(self, launch: Launch, given: Arguments, config: Config) -> float | None:
        def time(kernel: Kernel) -> Any:
            return self._launcher(kernel, launch, given, config)._time(**given, **config.arguments)

        if self._for_trials is not self._kernel:
            # After a failure, what the kernel prints may tell why.
            with contextlib.suppress(KernelError):
                return time(self._for_trials)
        return time(self._kernel)


def _is_refusal(error: Exception) -> bool:
    """Whether Oven has turned a launch down before its start, as one too large for the device.

    What a grid's function or a signal's handler raises is no such thing.
    """
    *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
    is_ours = (innermost.f_globals.get("__package__") or "").partition(".")[0] == __package__
    return is_ours and isinstance(error, CompilationError | ValueError)


def _usable(configs: Sequence[Config], act: Callable[[Config], _T]) -> Iterator[tuple[Config, _T]]:
    """Each that is not refused, with its outcome. If all are, this raises the first refusal."""
    refusals: list[Exception] = []
    try:
        for config in configs:
            try:
                outcome = act(config)
            except Exception as error:
                if isinstance(error, KernelError):
                    error.add_note(f"with {config}")
                if not _is_refusal(error):
                    raise
                refusals.append(error)
            else:
                yield config, outcome
        if len(refusals) == len(configs):
            raise refusals[0]
    finally:
        # Their tracebacks lead back here, and such a cycle would keep the arguments alive.
        refusals.clear()
