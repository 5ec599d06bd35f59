"""The types. A kernel's numbers mix freely, so to a type checker each is a kind of `Any`."""

import copyreg
import functools
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias

import ml_dtypes
import numpy as np

from . import _host

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    _Loose: TypeAlias = Any
    _Element = TypeVar("_Element", default=Any)
else:
    _Loose = object


class _Scalar(_Loose):
    _on_host: ClassVar[Any]

    def __new__(cls, x: Any) -> Any:
        """Converts a number, or each lane, and rounds once."""
        if type(x) is int and np.dtype(cls._on_host).kind in "iu":
            x %= 2**64
        return unstored(_host.each(cls, x, result=cls._on_host))


class i8(_Scalar):
    """A signed integer of 8 bits."""

    _on_host = np.int8


class i16(_Scalar):
    """A signed integer of 16 bits."""

    _on_host = np.int16


class i32(_Scalar):
    """A signed integer of 32 bits."""

    _on_host = np.int32


class i64(_Scalar):
    """A signed integer of 64 bits."""

    _on_host = np.int64


class u8(_Scalar):
    """An unsigned integer of 8 bits."""

    _on_host = np.uint8


class u16(_Scalar):
    """An unsigned integer of 16 bits."""

    _on_host = np.uint16


class u32(_Scalar):
    """An unsigned integer of 32 bits."""

    _on_host = np.uint32


class u64(_Scalar):
    """An unsigned integer of 64 bits."""

    _on_host = np.uint64


class f16(_Scalar):
    """A float of 16 bits, with 11 of precision."""

    _on_host = np.float16


class bf16(_Scalar):
    """A float of 16 bits, with the range of `f32`."""

    _on_host = ml_dtypes.bfloat16


class f32(_Scalar):
    """A float of 32 bits. Unlike `float`, it stays one where it meets an `f64`."""

    _on_host = np.float32


class f64(_Scalar):
    """A float of 64 bits."""

    _on_host = np.float64


class f8e4m3(_Scalar):
    """OCP's float of 8 bits that reaches 448, for storage. It is read as an `f32`."""

    _on_host = ml_dtypes.float8_e4m3fn


class f8e5m2(_Scalar):
    """OCP's float of 8 bits that reaches 57,344, for storage. It is read as an `f32`."""

    _on_host = ml_dtypes.float8_e5m2


class _Complex(_Loose):
    _on_host: ClassVar[Any]
    _part: ClassVar[Any]

    def __new__(cls, real: Any = 0, imag: Any = None) -> Any:
        """Converts a number, or makes one of two parts."""
        parts = (real.real, real.imag) if imag is None else (real, imag)
        return np.stack(np.broadcast_arrays(*map(cls._part, parts)), -1).view(cls._on_host)[..., 0][
            ()
        ]


class c64(_Complex):
    """A complex number of two `f32`s."""

    _on_host, _part = np.complex64, f32


class c128(_Complex):
    """A complex number of two `f64`s."""

    _on_host, _part = np.complex128, f64


index = i64


class _Subscripted(type):
    """Such as `ptr[f32]`, which `pickle` cannot find by its name."""


@functools.cache
def _subscripted(generic: type, *arguments: Any) -> type:
    name = f"{generic.__name__}[{', '.join(getattr(it, '__name__', str(it)) for it in arguments)}]"
    return _Subscripted(name, (generic,), {"_oven_arguments": arguments})


def _reduce_subscripted(kind: Any) -> Any:
    return _subscripted, (kind.__base__, *kind._oven_arguments)


copyreg.pickle(_Subscripted, _reduce_subscripted)


if TYPE_CHECKING:

    class ptr(_Loose, Generic[_Element]):
        """A pointer to `T`, by default `f32`. `p[i]` is an element; `p + n` moves it."""

        def __init__(self, p: Any) -> None:
            """The same address with another element type."""

        def __add__(self, elements: Any) -> Self: ...
        def __radd__(self, elements: Any) -> Self: ...

    array: Any
    """A view with a shape and strides. `ol.array[T, N]` has `N` dimensions of `T`."""

    constexpr: TypeAlias = Any
    """Marks a parameter whose number, bool or type is fixed at compile time."""

    vec: Any
    """`ol.vec[T, N]` is a vector of 2 to 16 lanes."""
else:

    class ptr:
        """A pointer to `T`, by default `f32`. `p[i]` is an element; `p + n` moves it."""

        def __class_getitem__(cls, element: Any) -> type:
            return _subscripted(cls, element)

        def __new__(cls, p: Any) -> Any:
            return p.view(host_type(getattr(cls, "_oven_arguments", [f32])[0]))

    class array:
        """A view with a shape and strides. `ol.array[T, N]` has `N` dimensions of `T`.

        What the subscript leaves out comes from the argument. On the host it is a NumPy array.
        """

        def __class_getitem__(cls, arguments: Any) -> type:
            return _subscripted(cls, *(arguments if type(arguments) is tuple else [arguments]))

    class constexpr:
        """Marks a parameter whose number, bool or type is fixed at compile time."""

    class vec:
        """`ol.vec[T, N]` is a vector of 2 to 16 lanes. On the host it is a NumPy array."""

        def __class_getitem__(cls, arguments: tuple[Any, int]) -> type:
            return _subscripted(cls, *arguments)

        def __new__(cls, x: Any) -> Any:
            element, lanes = cls._oven_arguments
            return np.full(lanes, {int: i32, float: f32}.get(element, element)(x))


def unstored(x: Any) -> Any:
    """A number or an array of a type that is only for storage, as a kernel reads it."""
    return x.astype(np.float32) if x.dtype in (f8e4m3._on_host, f8e5m2._on_host) else x


def host_type(dtype: Any) -> Any:
    """The NumPy type that holds a kernel's."""
    dtype = {int: i32, float: f32}.get(dtype, dtype)
    return getattr(dtype, "_on_host", dtype)
