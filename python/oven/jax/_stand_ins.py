"""What a launcher is given in place of JAX's values, so that it checks them as it does any others.

Each has `oven_operand`, its position among the operands of the custom call, and `oven_type`,
Oven's name for the type that JAX has it in.
"""

import copy
from collections.abc import Container
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._arrays import Abstract, dtype_name
from .._classes import parts_of
from .._kernel import Slot


class Array(Abstract):
    def __init__(self, operand: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(dtype_name(dtype.name), dtype.itemsize, shape)
        self.oven_operand, self.ndim, self._own_dtype = operand, len(shape), dtype
        self.oven_type = self.dtype

    def item(self) -> object:
        """For a parameter that is a number. Only its kind counts."""
        is_float = jnp.issubdtype(self._own_dtype, jnp.floating)
        return 0.0 if is_float else self._own_dtype.type(0).item()


class Int(int):
    oven_operand: int
    oven_type: str


class Float(float):
    oven_operand: int
    oven_type: str


class Complex(complex):
    real: Any = None
    imag: Any = None


# An error names the type of the argument.
Int.__name__, Float.__name__, Complex.__name__ = "int", "float", "complex"


def is_traced(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return any(map(is_traced, value))
    return isinstance(value, jax.core.Tracer)


class StandIns:
    def __init__(self, *, arrays: Container[str], is_eager: bool) -> None:
        """A value without dimensions is taken for a number if it is complex, or was one of Python's
        before `jit`, unless `arrays` has its name. In an eager call each float is an operand too,
        as XLA would compile anew for each value of a constant."""
        self._arrays, self._is_eager = arrays, is_eager
        self.guessed: list[str] = []
        self.operands: list[Any] = []

    def of_argument(self, slot: Slot, value: Any) -> Any:
        """The same argument, with a stand-in for each operand in it."""
        if not slot.is_constexpr:
            return self._of(value, slot.name, self._is_eager and not slot.is_specialised)
        if is_traced(value):
            raise TypeError(
                f"`{slot.name}` is a constexpr, so it cannot be traced; see `static_argnums` of jit"
            )
        return value

    def _of(self, value: Any, name: str, takes_floats: bool) -> Any:
        def part(position: int, item: Any) -> Any:
            return self._of(item, f"{name}[{position}]", takes_floats)

        if isinstance(value, jax.Array | np.ndarray | jax.ShapeDtypeStruct):
            return self._of_array(value, name)
        if type(value) is float and takes_floats:
            return self._number(Float(value), value)
        if isinstance(value, tuple):
            return tuple.__new__(type(value), [part(*it) for it in enumerate(value)])
        if record := parts_of(value):
            value = copy.copy(value)
            for position, (field, item) in enumerate(zip(*record, strict=True)):
                object.__setattr__(value, field, part(position, item))
        return value

    def _of_array(self, value: Any, name: str) -> Any:
        if not isinstance(value.dtype, np.dtype) or value.dtype.names:
            raise TypeError(f"`{name}` is an array of {value.dtype}, which a call cannot take")
        if not all(isinstance(length, int | np.integer) for length in value.shape):
            raise TypeError(f"`{name}` must have a known shape, not {value.shape}")
        if isinstance(value, jax.Array) and not value.ndim and name not in self._arrays:
            if jnp.iscomplexobj(value):
                self.guessed.append(name)
                number = Complex()
                number.real = self._number(Float(), value.real)
                number.imag = self._number(Float(), value.imag)
                return number
            if value.weak_type:
                self.guessed.append(name)
                is_float = jnp.issubdtype(value.dtype, jnp.floating)
                return self._number(Float() if is_float else Int(), value)
        shape, dtype = tuple(map(int, value.shape)), jax.dtypes.canonicalize_dtype(value.dtype)
        is_output = isinstance(value, jax.ShapeDtypeStruct)
        self.operands.append(jax.ShapeDtypeStruct(shape, dtype) if is_output else value)
        return Array(len(self.operands) - 1, shape, dtype)

    def _number(self, stand_in: Float | Int, value: jax.Array | float) -> Float | Int:
        stand_in.oven_operand = len(self.operands)
        stand_in.oven_type = "f64" if isinstance(value, float) else dtype_name(value.dtype.name)
        self.operands.append(value)
        return stand_in
