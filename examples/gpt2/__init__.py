"""GPT-2 on Oven kernels, forward and backward. Each file has a layer's kernels and its gradient."""

from .model import GPT2

__all__ = ["GPT2"]
