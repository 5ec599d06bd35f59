"""Oven's kernels as operations of JAX."""

from collections.abc import Callable
from typing import Any

import jax

from ._binding import bind
from ._lowering import DISABLED_CHECKS
from ._primitive import apply

__all__ = ["DISABLED_CHECKS", "call"]


def call(launch: Callable[..., None], /, *arguments: Any, **named: Any) -> tuple[jax.Array, ...]:
    """Runs `launch(*arguments, **named)`, where `launch` is `kernel[grid, block]` or its like.

    It returns the arrays that the kernel writes, in the order of its parameters, and changes none
    that it is given. A `jax.ShapeDtypeStruct` stands for an output, which starts as zeros.
    """
    bound, inputs = bind(launch, arguments, named)
    return tuple(apply(bound, *inputs))
