"""What a launcher is given in place of JAX's values, so that it checks them as it does any others.

Each has `oven_operand`, its position among the operands of the custom call.
"""

import copy
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._classes import parts_of

_ADDRESS_BITS = 48


class Array:
    """It lends an address of its own, where there is no memory."""

    def __init__(self, operand: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.oven_operand, self.shape, self.ndim, self.dtype = operand, shape, len(shape), dtype

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return {"shape": self.shape, "data": (self.oven_operand + 1 << _ADDRESS_BITS, False)}

    def item(self) -> object:
        """For a parameter that is a number. Only its kind counts."""
        return 0.0 if jnp.issubdtype(self.dtype, jnp.floating) else self.dtype.type(0).item()


class TracedInt(int):
    oven_operand: int


class TracedFloat(float):
    oven_operand: int


class TracedComplex(complex):
    real: Any = None
    imag: Any = None


class StandIns:
    def __init__(self, *, guesses_numbers: bool) -> None:
        """Where an annotation leaves it open, a value without dimensions may be meant as a number.
        The guess is that it is if it was one of Python's before `jit`, or if it is complex."""
        self._guesses_numbers, self.has_guessed = guesses_numbers, False
        self.operands: list[Any] = []

    def of(self, value: Any, name: str) -> Any:
        """The same argument, with a stand-in for each array in it."""
        if isinstance(value, jax.Array | np.ndarray | jax.ShapeDtypeStruct):
            return self._of_array(value, name)
        if isinstance(value, tuple):
            items = [self.of(item, f"{name}[{at}]") for at, item in enumerate(value)]
            return tuple.__new__(type(value), items)
        if record := parts_of(value):
            value = copy.copy(value)
            for at, (field, item) in enumerate(zip(*record, strict=True)):
                object.__setattr__(value, field, self.of(item, f"{name}[{at}]"))
        return value

    def _of_array(self, value: Any, name: str) -> Any:
        if not isinstance(value.dtype, np.dtype) or value.dtype.names:
            raise TypeError(f"`{name}` is an array of {value.dtype}, which a call cannot take")
        if not all(isinstance(length, int | np.integer) for length in value.shape):
            raise TypeError(f"`{name}` must have a known shape, not {value.shape}")
        if self._guesses_numbers and isinstance(value, jax.Array) and not value.ndim:
            if jnp.iscomplexobj(value):
                number = TracedComplex()
                number.real, number.imag = self._number(value.real), self._number(value.imag)
                return number
            if value.weak_type:
                return self._number(value)
        shape, dtype = tuple(map(int, value.shape)), jax.dtypes.canonicalize_dtype(value.dtype)
        is_output = isinstance(value, jax.ShapeDtypeStruct)
        self.operands.append(jax.ShapeDtypeStruct(shape, dtype) if is_output else value)
        return Array(len(self.operands) - 1, shape, dtype)

    def _number(self, value: jax.Array) -> TracedFloat | TracedInt:
        number = TracedFloat() if jnp.issubdtype(value.dtype, jnp.floating) else TracedInt()
        number.oven_operand, self.has_guessed = len(self.operands), True
        self.operands.append(value)
        return number
