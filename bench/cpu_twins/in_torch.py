"""PyTorch's own operators. One that has no `out` returns its result."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def convert(array: Any) -> Any:
    return torch.from_numpy(array)


def vector_add(a: Tensor, b: Tensor, c: Tensor, n: int) -> None:
    torch.add(a, b, out=c)


def saxpy(alpha: float, x: Tensor, y: Tensor, n: int) -> None:
    y.add_(x, alpha=alpha)


def sigmoid(x: Tensor, y: Tensor, n: int) -> None:
    torch.sigmoid(x, out=y)


def gelu(x: Tensor, y: Tensor, n: int) -> None:
    torch.ops.aten.gelu.out(x, approximate="tanh", out=y)


def transpose(src: Tensor, dst: Tensor, rows: int, cols: int) -> None:
    dst.copy_(src.T)


def reduce_sum(x: Tensor, total: Tensor, n: int) -> None:
    total += x.sum()


def softmax(x: Tensor, y: Tensor, rows: int, cols: int) -> None:
    torch.softmax(x, 1, out=y)


def layernorm(
    x: Tensor, gamma: Tensor, beta: Tensor, y: Tensor, rows: int, cols: int, eps: float
) -> Tensor:
    return functional.layer_norm(x, (cols,), gamma, beta, eps)


def histogram(data: Tensor, bins: Tensor, n: int) -> Tensor:
    return torch.bincount(data, minlength=256)
