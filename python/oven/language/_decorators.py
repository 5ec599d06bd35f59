"""`@ol.kernel` and `@ol.device`."""

import inspect
import re
import types
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from .._kernel import Kernel, Promises, Settings, Shape
from .._sources import remember_file
from ._marks import only_on_device

_F = TypeVar("_F", bound=Callable[..., Any])


def _plain_function(function: object) -> types.FunctionType:
    """A postponed annotation may name a variable of the function around, which no closure keeps."""
    if not isinstance(function, types.FunctionType):
        raise TypeError(f"expected a function, not {type(function).__name__}; options go by name")
    remember_file(function)
    texts = [text for text in function.__annotations__.values() if isinstance(text, str)]
    frame = inspect.currentframe()
    while frame and function.__code__ not in frame.f_code.co_consts:
        frame = frame.f_back
    if frame and frame.f_locals is not frame.f_globals:
        named = {
            name: value
            for name, value in frame.f_locals.items()
            if any(name in re.findall(r"\w+", text) for text in texts)
        }
        function.__dict__["_oven_locals"] = named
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
    _plain_function(function)
    return only_on_device(function)
