"""GPU kernels in Python, with the same bits on NVIDIA, AMD and the CPU.

Write kernels with `oven.language`, and launch one as `kernel[grid, block](arguments)`.
"""

from . import language
from ._autotune import Autotuned, Config, autotune
from ._compile import Compiled, compile
from ._errors import CompilationError, KernelError, KernelWarning
from ._kernel import Kernel
from ._mlir import MlirKernel
from ._native import VERSION as __version__
from ._torch import follow_dynamo as _follow_dynamo
from .compiler import STAR_NAMES as _STAR_NAMES
from .compiler import PythonToMLIRCompiler
from .compiler import top_level_name as __getattr__  # noqa: F401

__all__ = [
    "Autotuned",
    "CompilationError",
    "Compiled",
    "Config",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "MlirKernel",
    "PythonToMLIRCompiler",
    "__version__",
    "autotune",
    "compile",
    "language",
]
__all__ += _STAR_NAMES

_follow_dynamo()
