"""Choosing among a kernel's configurations by timing them."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from . import _native
from ._identity import Decorated
from ._kernel import Checks, Kernel
from ._torch import Traceable
from ._tuner import Config, Over, Tuner
from ._tuning_keys import Key

__all__ = ["Autotuned", "Config", "autotune"]


class Autotuned(Decorated, Traceable):
    """A kernel that is launched with the quickest of its configurations. See `autotune`."""

    _tuner: Tuner | None = None

    def __init__(self, kernel: Kernel, configs: Sequence[Config], key: Sequence[str]) -> None:
        functools.update_wrapper(self, kernel, updated=())
        self.kernel, self.configs, self.key = kernel, configs, key
        self._definition = kernel._definition
        self._tuner = Tuner(kernel, configs, key)

    @property
    def best(self) -> dict[Key, Config]:
        """The winner for each device and each key, since the kernel last changed."""
        return self._tuner.best if self._tuner else {}

    @property
    def check(self) -> Checks:
        """As a kernel's `check`, for every configuration that fits, since any may win."""
        return Checks(
            lambda launch: functools.partial(self._check, launch),
            lambda shape, **more: functools.partial(self._check, Over(shape, **more)),
        )

    def with_options(self, **options: bool | None) -> "Autotuned":
        """As a kernel's `with_options`. The result is tuned anew."""
        return Autotuned(self.kernel.with_options(**options), self.configs, self.key)

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        return functools.partial(self._launch, launch)

    def over(
        self, shape: Any, *, block: Any = None, shared_bytes: Any = None
    ) -> Callable[..., None]:
        """As a kernel's `over`. Each part may be a function of a dictionary of the arguments."""
        return functools.partial(self._launch, Over(shape, block, shared_bytes))

    def __call__(self, *arguments: Any, **named: Any) -> None:
        self.kernel()

    def __repr__(self) -> str:
        return f"<tuned kernel {self._definition.function.__qualname__}>"

    def _become(self, newer: Decorated) -> None:
        super()._become(newer)
        self.configs, self.key = cast(Autotuned, newer).configs, cast(Autotuned, newer).key

    def _parts(self) -> dict[str, Any]:
        return {"kernel": self.kernel, "configs": self.configs, "key": self.key}

    def _launch(self, launch: Any, /, *positional: Any, **named: Any) -> None:
        self._start(launch, positional, named)

    def _start(self, launch: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> None:
        """It offers the launch to PyTorch as a native launcher does."""
        is_over = isinstance(launch, Over)
        if _native.is_in_torch_mode() and self._offer(launch, is_over, positional, named, False):
            return
        try:
            self._current().launch(launch, positional, named)
        except (TypeError, ValueError):
            if not self._offer(launch, is_over, positional, named, True):
                raise

    def _check(self, launch: Any, /, *positional: Any, **named: Any) -> None:
        self._current().check(launch, positional, named)

    def _current(self) -> Tuner:
        """A launch keeps to one tuner, whatever other threads make of the kernel meanwhile."""
        source, tuner = self.kernel._source(), self._tuner
        if not tuner or tuner.source is not source:
            tuner = Tuner(self.kernel, self.configs, self.key)
            tuner.read_kernel()
            # Threads that start together each get a source of their own, with the same contents.
            if self._tuner and self._tuner.subject == tuner.subject:
                tuner = self._tuner
            self._tuner, tuner.source = tuner, source
        return tuner


def autotune(
    configs: Sequence[Config | Mapping[str, Any]], key: Sequence[str] | str = ()
) -> Callable[[Kernel], Autotuned]:
    """Above `@ol.kernel`: times each configuration, once for each value of the parameters in `key`.

    The call leaves out the arguments that the configurations give. In `kernel[grid, block]`, either
    may be a function, which gets a dictionary of all the arguments. The trials run on copies of
    the arrays, and the winner is remembered on disk.
    """
    all_configs = [it if isinstance(it, Config) else Config(**it) for it in configs]
    if not all_configs:
        raise ValueError("autotune needs at least one configuration")

    def decorate(kernel: Kernel) -> Autotuned:
        if not isinstance(kernel, Kernel):
            raise TypeError("@oven.autotune goes above @ol.kernel")
        return Autotuned(kernel, all_configs, [key] if isinstance(key, str) else list(key))

    return decorate
