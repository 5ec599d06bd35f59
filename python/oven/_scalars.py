"""Other libraries' numbers as Python's."""

import math
import operator
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

_USUAL = {np.dtype(code).type for code in "?efd" + np.typecodes["AllInteger"]}


def plain_number(value: Any, name: str) -> int | float | None:
    """The bool, integer or float that the value is. Having `__float__` does not make it one."""
    if type(value) in _USUAL:
        return value.item()
    if isinstance(value, int | float):
        return value
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.longdouble | Decimal | Fraction):
        size: Any = abs(value) if value == value else 0
        if math.inf > size > sys.float_info.max:
            raise OverflowError(f"`{name}` is {value!s}, which does not fit f64")
        return float(value)
    if isinstance(value, np.ndarray | np.timedelta64 | np.datetime64):
        return None
    try:
        number = _only_item(value) if hasattr(value, "shape") else operator.index(value)
    except Exception:  # Each library has its own for an array whose value is not at hand.
        return None
    return number if isinstance(number, int | float) else None


def _only_item(array: Any) -> object:
    """One with a dimension is surely meant for another parameter, even if it has one element."""
    if len(array.shape):
        return None
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        # PyTorch would read a freed storage.
        needed = (array.storage_offset() + 1) * array.element_size()
        if array.untyped_storage().nbytes() < needed:
            return None
    return array.item()
