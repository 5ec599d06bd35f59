"""Expected values whose roundings the manual fixes and NumPy has no function for."""

from fractions import Fraction
from typing import Any

import numpy as np


def fused(a: np.ndarray, b: Any, c: Any) -> np.ndarray:
    """`a * b + c` with one rounding, in `a`'s type. All values are finite."""
    kind, results = a.dtype.type, []
    for x, y, z in np.broadcast(a, kind(b), kind(c)):
        exact = Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z))
        guess = kind(float(exact))  # rounded twice, so a neighbour may be nearer
        options = [guess, *np.nextafter(guess, kind([-np.inf, np.inf]))]
        results.append(min(options, key=lambda v: abs(Fraction(float(v)) - exact)))
    return np.array(results, kind).reshape(a.shape)


def tree_sum(values: np.ndarray, live: Any = True) -> np.floating:
    """Neighbours first, then pairs of pairs. Adding -0.0 leaves a value out."""
    level = np.full(1024, -0.0, values.dtype)
    level[: len(values)] = np.where(live, values, -0.0)
    while len(level) > 1:
        level = level[::2] + level[1::2]
    return level[0]
