"""x @ weight + bias. One kernel makes all three products, on views that may be transposed."""

import oven.language as ol
import torch

from .arrays import blocks, empty_matrix, sum_of_rows

# So many tiles down the output are started together, and find their operands in the cache.
GROUP = 8
CPU_TILE = 64, 64, 128
# By the bytes of an element. A large tile reads less, but a GPU needs a few hundred of them.
GPU_TILES = {2: ((64, 64, 64), (128, 128, 64)), 4: ((64, 64, 32), (128, 64, 32))}


@ol.kernel(block=128)
def matmul(a: ol.array, b: ol.array, bias: ol.array, out: ol.array, TILE: ol.constexpr):
    M, N, K = TILE
    row, column = (ol.get_bid_z() * GROUP + ol.get_bid_x()) * M, ol.get_bid_y() * N
    if row >= len(out):
        return
    total = ol.zeros((M, N))
    for k in ol.range(0, len(b), K, stages=3):
        left, right = ol.load_tile((M, K), a, (row, k)), ol.load_tile((K, N), b, (k, column))
        if a.dtype == ol.f32:
            total += ol.dot(left, right)  # Summed apart, small terms survive beside a large total.
        else:
            total += left @ right
    if bias is not None:
        total += ol.load_tile((N,), bias, column)
    ol.store_tile(total, out, (row, column))


def tile_for(out: torch.Tensor) -> tuple[int, int, int]:
    if not out.is_cuda:
        return CPU_TILE
    small, large = GPU_TILES[out.element_size()]
    return large if out.numel() >= 256 * large[0] * large[1] else small


def multiply(
    a: torch.Tensor, b: torch.Tensor, bias: torch.Tensor | None, out: torch.Tensor
) -> torch.Tensor:
    tile = tile_for(out)
    grid = GROUP, blocks(out.shape[1], tile[1]), blocks(out.shape[0], GROUP * tile[0])
    matmul[grid](a, b, bias, out, tile)
    return out


class Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias):
        ctx.save_for_backward(x, weight)
        return multiply(x, weight, bias, empty_matrix(x, x.shape[0], weight.shape[1]))

    @staticmethod
    def backward(ctx, d_out):
        x, weight = ctx.saved_tensors
        d_x = d_weight = d_bias = None
        if ctx.needs_input_grad[0]:
            d_x = multiply(d_out, weight.T, None, x.new_empty(x.shape))
        if ctx.needs_input_grad[1] and weight.stride(0) == 1:  # Its gradient is transposed too.
            d_weight = multiply(d_out.T, x, None, x.new_empty(weight.T.shape)).T
        elif ctx.needs_input_grad[1]:
            d_weight = multiply(x.T, d_out, None, x.new_empty(weight.shape))
        if ctx.needs_input_grad[2]:
            d_bias = sum_of_rows(d_out, weight.dtype)
        return d_x, d_weight, d_bias
