"""Rounds exact numbers to the narrow floats, once. ml_dtypes goes through float32, so twice."""

from functools import cache

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike


@cache
def every(dtype: DTypeLike) -> np.ndarray:
    size = np.dtype(dtype).itemsize
    return np.arange(256**size).astype(f"u{size}").view(dtype)


@cache
def ties(dtype: DTypeLike) -> np.ndarray:
    """For each finite value from zero up, the float64 that lies halfway to the next."""
    with np.errstate(invalid="ignore"):
        values = np.split(every(dtype), 2)[0].astype(np.float64)
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    return values + np.append(steps, steps[-1]) / 2


def nearest(exact: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """`exact` holds floats, or Python's integers and fractions. The 8-bit floats saturate."""
    halfway = ties(dtype).astype(np.result_type(exact, np.float64), copy=False)
    below, above = (np.searchsorted(halfway, abs(exact), side) for side in ("left", "right"))
    magnitude = every(dtype)[np.where(below % 2, above, below)].astype(np.float64)
    if np.dtype(dtype).itemsize == 1:
        magnitude = np.fmin(magnitude, float(ml_dtypes.finfo(dtype).max))
    roughly = exact.astype(np.float64)
    return np.where(np.isnan(roughly), np.nan, np.copysign(magnitude, roughly)).astype(dtype)
