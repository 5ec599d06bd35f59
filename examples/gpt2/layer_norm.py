"""Layer normalisation. A warp holds a whole row of N elements."""

import oven.language as ol
import torch

from .arrays import blocks, sum_of_rows

ROWS_PER_BLOCK = 4


def standardised(row, epsilon, N):
    """The row with a mean of 0 and a variance of 1, and the factor that this took."""
    x = ol.f32(ol.load_tile((N,), row))
    centred = x - x.mean()
    scale = ol.rsqrt((centred * centred).mean() + epsilon)
    return centred * scale, scale


@ol.kernel(block=32)
def normalise(
    x: ol.array, weight: ol.array, bias: ol.array, out: ol.array, epsilon: float, N: ol.constexpr
):
    row = ol.get_bid_x()
    unit, _ = standardised(x[row], epsilon, N)
    out[row] = unit * ol.load_tile((N,), weight) + ol.load_tile((N,), bias)


@ol.kernel(block=32)
def normalise_backward(
    x: ol.array,
    weight: ol.array,
    d_out: ol.array,
    d_x: ol.array,
    parts: ol.array,
    epsilon: float,
    N: ol.constexpr,
):
    """`parts` gets each block's share of the gradients of the weight and the bias."""
    block, weights = ol.get_bid_x(), ol.load_tile((N,), weight)
    d_weight, d_bias = ol.zeros(N), ol.zeros(N)
    for row in range(block, len(x), len(parts)):
        d = ol.f32(ol.load_tile((N,), d_out[row]))
        unit, scale = standardised(x[row], epsilon, N)
        d_weight, d_bias, d_unit = d_weight + d * unit, d_bias + d, d * weights
        d_x[row] = (d_unit - d_unit.mean() - unit * (d_unit * unit).mean()) * scale
    parts[block, 0], parts[block, 1] = d_weight, d_bias


class LayerNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, bias, epsilon):
        out = x.new_empty(x.shape)
        normalise[x.shape[0]](x, weight, bias, out, epsilon, len(weight))
        ctx.save_for_backward(x, weight)
        ctx.epsilon = epsilon
        return out

    @staticmethod
    def backward(ctx, d_out):
        x, weight = ctx.saved_tensors
        count, width = blocks(x.shape[0], ROWS_PER_BLOCK), len(weight)
        d_x, parts = x.new_empty(x.shape), x.new_empty(count, 2, width, dtype=torch.float32)
        normalise_backward[count](x, weight, d_out, d_x, parts, ctx.epsilon, width)
        sums = sum_of_rows(parts.flatten(1), weight.dtype)
        return d_x, sums[:width], sums[width:], None
