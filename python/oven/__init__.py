"""GPU kernels in Python, with the same bits on NVIDIA, AMD and the CPU.

Write kernels with `oven.language`, and launch one as `kernel[grid, block](arguments)`.
"""

from typing import Any

from . import language
from ._autotune import Autotuned, Config, autotune
from ._compile import Compiled, compile
from ._errors import CompilationError, KernelError, KernelWarning
from ._kernel import Kernel
from ._native import VERSION as __version__
from .compiler import PythonToMLIRCompiler
from .language import (
    cos,
    exp,
    get_bdim_x,
    get_bid_x,
    get_bid_y,
    get_tid_x,
    get_tid_y,
    load,
    log,
    sigmoid,
    sin,
    sqrt,
    store,
    tan,
)

__all__ = [
    "Autotuned",
    "CompilationError",
    "Compiled",
    "Config",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "PythonToMLIRCompiler",
    "__version__",
    "autotune",
    "compile",
    "language",
]
# What `from oven import *` gives with `oven-language`.
__all__ += [
    "cos",
    "exp",
    "get_bdim_x",
    "get_bid_x",
    "get_bid_y",
    "get_tid_x",
    "get_tid_y",
    "load",
    "log",
    "sigmoid",
    "sin",
    "sqrt",
    "store",
    "tan",
]


def __getattr__(name: str) -> Any:
    """`oven-language` also has its vocabulary here, as in `oven.exp`."""
    if name in language.__all__:
        return getattr(language, name)
    raise AttributeError(f"module 'oven' has no attribute '{name}'")
