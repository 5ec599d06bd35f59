"""What a test case is: plain data that names no compiler, target or device."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

KERNELS = Path(__file__).with_name("kernels")
OVEN_LANGUAGE_KERNELS = KERNELS / "oven_language"

# Not all ones: that is a NaN, which would pass wherever a NaN is expected.
POISON_BYTE = 0xA5


def poison(count: int, dtype: DTypeLike) -> np.ndarray:
    """What an output holds at launch, and so what is expected where a kernel must not write."""
    return np.full(count * np.dtype(dtype).itemsize, POISON_BYTE, np.uint8).view(dtype)


@dataclass(frozen=True, eq=False)
class Output:
    """A buffer that starts poisoned and must end as `expected`."""

    expected: np.ndarray


# A bare array is an input, which must come back unchanged. A scalar is passed by value.
# For a memref parameter, an array or an output has the memref's shape.
Argument = np.ndarray | np.generic | Output


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    source: Path
    kernel: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    arguments: tuple[Argument, ...]
    shared_bytes: int = 0
    ulps: int = 0  # How far a float may be from the expected one; 0 is exact.
    variant: str = ""  # Tells apart the cases of one kernel.
    needs_chip: bool = False  # The source compiles only when the compiler is told the chip.

    def __post_init__(self) -> None:
        if not any(isinstance(argument, Output) for argument in self.arguments):
            raise ValueError(f"the case {self.name} has no Output, so it checks nothing")

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.source.stem, self.kernel, self.variant)))
