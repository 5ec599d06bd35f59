"""The description of one launch and of what it must produce."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Shape = int | tuple[int, ...]


@dataclass(frozen=True)
class Out:
    """A buffer that the kernel writes. With no tolerance it must hold `want` bit for bit."""

    want: np.ndarray
    start: np.ndarray | None = None  # by default poison: every bit of `want` flipped
    ulps: int = 0
    atol: float = 0.0
    view: Callable[[np.ndarray], np.ndarray] | None = None  # compare `view(buffer)` instead
    same_bits: bool = True  # False where the manual lets the targets differ


@dataclass(frozen=True)
class Launch:
    """`args` maps each parameter to a number, an `Out` or an array that must stay unchanged."""

    kernel: Callable
    grid: Shape
    block: Shape
    args: dict[str, Any]
    defines: dict[str, Any] = field(default_factory=dict)  # numbers, bools and `ol` types
    shared_bytes: int = 0
    no_fma: bool = False
    divides_by_zero: bool = False  # so `oven check` must flag it
    prints: Sequence[str] = ()  # lines that must be printed, in any order
    fails_assert: bool = False  # at the line marked `# fails`


def three(shape: Shape) -> tuple[int, ...]:
    return (*(shape if isinstance(shape, tuple) else (shape,)), 1, 1)[:3]
