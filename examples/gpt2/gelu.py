"""GELU in its tanh form, which is x * sigmoid(A * x + B * x**3)."""

import math

import oven.language as ol
import torch

from .arrays import blocks

N = 1024
A = 2 * math.sqrt(2 / math.pi)
B = 0.044715 * A


def gate(x):
    return ol.fast.sigmoid(x * (A + B * x * x))


@ol.kernel(block=128)
def gelu(source: ol.array, out: ol.array):
    at = ol.get_bid_x(), ol.get_bid_y() * N
    x = ol.f32(ol.load_tile((N,), source, at))
    ol.store_tile(x * gate(x), out, at)


@ol.kernel(block=128)
def gelu_backward(source: ol.array, d_out: ol.array, d_source: ol.array):
    at = ol.get_bid_x(), ol.get_bid_y() * N
    x, d = ol.f32(ol.load_tile((N,), source, at)), ol.load_tile((N,), d_out, at)
    s = gate(x)
    ol.store_tile(d * s * (1 + x * (1 - s) * (A + 3 * B * x * x)), d_source, at)


class Gelu(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        out = x.new_empty(x.shape)
        gelu[(x.shape[0], blocks(x.shape[1], N)),](x, out)
        ctx.save_for_backward(x)
        return out

    @staticmethod
    def backward(ctx, d_out):
        (x,) = ctx.saved_tensors
        d_x = x.new_empty(x.shape)
        gelu_backward[(x.shape[0], blocks(x.shape[1], N)),](x, d_out, d_x)
        return d_x
