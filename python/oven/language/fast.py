"""A GPU's quick approximations. On the CPU and the host, these are the accurate functions."""

from typing import Any

from ._host import on_floats
from ._marks import name_all

__all__ = [
    "cos",
    "div",
    "exp",
    "exp2",
    "log",
    "log10",
    "log2",
    "rsqrt",
    "sigmoid",
    "sin",
    "sqrt",
    "tan",
    "tanh",
]


def exp(x: Any) -> Any:
    """About `ol.exp(x)`."""
    return on_floats(exp, x)


def exp2(x: Any) -> Any:
    """About `ol.exp2(x)`."""
    return on_floats(exp2, x)


def log(x: Any) -> Any:
    """About `ol.log(x)`."""
    return on_floats(log, x)


def log2(x: Any) -> Any:
    """About `ol.log2(x)`."""
    return on_floats(log2, x)


def log10(x: Any) -> Any:
    """About `ol.log10(x)`."""
    return on_floats(log10, x)


def sin(x: Any) -> Any:
    """About `ol.sin(x)`."""
    return on_floats(sin, x)


def cos(x: Any) -> Any:
    """About `ol.cos(x)`."""
    return on_floats(cos, x)


def tan(x: Any) -> Any:
    """About `ol.tan(x)`."""
    return on_floats(tan, x)


def tanh(x: Any) -> Any:
    """About `ol.tanh(x)`."""
    return on_floats(tanh, x)


def sigmoid(x: Any) -> Any:
    """About `ol.sigmoid(x)`."""
    return on_floats(sigmoid, x)


def sqrt(x: Any) -> Any:
    """About `ol.sqrt(x)`."""
    return on_floats(sqrt, x)


def rsqrt(x: Any) -> Any:
    """About `ol.rsqrt(x)`."""
    return on_floats(rsqrt, x)


def div(a: Any, b: Any) -> Any:
    """About `a / b`."""
    return on_floats(div, a, b)


name_all(globals(), __all__, "fast.")
