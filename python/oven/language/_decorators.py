"""`@ol.kernel` and `@ol.device`."""

import functools
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar, cast, overload

from .._identity import Decorated, Definition, Promises, Shape, follow_autoreload
from .._kernel import Kernel, Settings
from .._parcel import attach_parcel
from .._scopes import remember_locals
from .._sources import remember_file

_F = TypeVar("_F", bound=Callable[..., Any])


class _DeviceFunction(Decorated):
    def __init__(self, function: types.FunctionType) -> None:
        functools.update_wrapper(self, function, updated=())
        self._definition = Definition(function, Promises())

    def __call__(self, *arguments: Any, **named: Any) -> NoReturn:
        name = self._definition.function.__name__
        raise RuntimeError(f"{name}() can only be called in a kernel")

    def __get__(self, owner: object, kind: type | None = None) -> Callable[..., Any]:
        """It binds as a function does, so that no kernel calls a method without its `self`."""
        return self if owner is None else types.MethodType(self, owner)


def _plain_function(function: object) -> types.FunctionType:
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"expected a function, not {type(function).__name__}; options go by name")
    remember_file(function)
    remember_locals(function)
    attach_parcel(function)
    follow_autoreload()
    return function


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(
    *, block: Shape | None = None, restrict: bool = False, specialize: Sequence[str] = ()
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Callable[..., None] | None = None,
    /,
    *,
    block: Shape | None = None,
    restrict: bool = False,
    specialize: Sequence[str] = (),
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Marks a function that describes one thread, to be launched as `kernel[grid, block](...)`.

    `block` fixes the block's shape. `restrict` promises that the pointer arguments do not overlap.
    The values of the parameters in `specialize` are folded in, with one version for each.
    """
    promises = Promises(
        block, restrict, [specialize] if isinstance(specialize, str) else specialize
    )

    def decorate(function: Callable[..., None]) -> Kernel:
        return Kernel(_plain_function(function), promises, Settings())

    return decorate if function is None else decorate(function)


def device(function: _F) -> _F:
    """Marks a helper that only kernels may call."""
    return cast(_F, _DeviceFunction(_plain_function(function)))
