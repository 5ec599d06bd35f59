"""Causal flash attention on a fused projection, `qkv[text, position, 3, head, D]`.

A block holds M positions of one head, and passes over the others N at a time. The scores never
leave its registers: the backward kernels compute them again, from each row's `log_mass`.
"""

import math

import oven.language as ol
import torch

from .arrays import blocks, empty_matrix

M = 64
LOG2_E = math.log2(math.e)


def causal(scores, first_query, first_key):
    """Hides the keys that come after their query."""
    if first_key + scores.shape[1] > first_query:
        is_visible = ol.col_index(scores) - ol.row_index(scores) <= int(first_query - first_key)
        scores = ol.where(is_visible, scores, -math.inf)
    return scores


@ol.kernel(block=128)
def attend(qkv: ol.array, out: ol.array, log_mass: ol.array, N: ol.constexpr, D: ol.constexpr):
    head, text = ol.get_bid_x(), ol.get_bid_y()
    first = (ol.get_gdim_z() - 1 - ol.get_bid_z()) * M  # The longest rows start first.
    q, k, v = (qkv[text, :, part, head] for part in range(3))
    queries, scale = ol.load_tile((M, D), q, (first, 0)), LOG2_E / math.sqrt(D)
    top, mass, total = ol.full((M, 1), -math.inf), ol.zeros((M, 1)), ol.zeros((M, D))
    for start in ol.range(0, min(first + M, len(k)), N, stages=2):
        keys, values = ol.load_tile((N, D), k, (start, 0)), ol.load_tile((N, D), v, (start, 0))
        scores = causal(queries @ keys.T, first, start)
        higher = max(top, scores.max(axis=1, keepdims=True) * scale)
        fade, weights = ol.fast.exp2(top - higher), ol.fast.exp2(scores * scale - higher)
        top, mass = higher, mass * fade + weights.sum(axis=1, keepdims=True)
        total = total * fade + weights.astype(v.dtype) @ values
    ol.store_tile(total * (1 / mass), out[text, :, head], (first, 0))
    ol.store_tile(top + ol.log2(mass), log_mass[text, head], first)


@ol.kernel(block=128)
def attend_backward_q(
    qkv: ol.array,
    out: ol.array,
    log_mass: ol.array,
    d_out: ol.array,
    d_qkv: ol.array,
    d_mean: ol.array,
    N: ol.constexpr,
    D: ol.constexpr,
):
    """`d_mean` gets the weighted mean of each row of the weights' gradient, for the next kernel."""
    head, text = ol.get_bid_x(), ol.get_bid_y()
    first = (ol.get_gdim_z() - 1 - ol.get_bid_z()) * M
    q, k, v = (qkv[text, :, part, head] for part in range(3))
    queries, scale = ol.load_tile((M, D), q, (first, 0)), LOG2_E / math.sqrt(D)
    o, d = (ol.load_tile((M, D), x[text, :, head], (first, 0)) for x in (out, d_out))
    mean = (ol.f32(o) * d).sum(axis=1, keepdims=True)
    shift, d_queries = ol.load_tile((M, 1), log_mass[text, head], first), ol.zeros((M, D))
    for start in ol.range(0, min(first + M, len(k)), N, stages=2):
        keys, values = ol.load_tile((N, D), k, (start, 0)), ol.load_tile((N, D), v, (start, 0))
        weights = ol.fast.exp2(causal(queries @ keys.T, first, start) * scale - shift)
        d_queries += (weights * (d @ values.T - mean)).astype(k.dtype) @ keys
    ol.store_tile(d_queries * D**-0.5, d_qkv[text, :, 0, head], (first, 0))
    ol.store_tile(mean, d_mean[text, head], first)


@ol.kernel(block=128)
def attend_backward_kv(
    qkv: ol.array,
    log_mass: ol.array,
    d_out: ol.array,
    d_mean: ol.array,
    d_qkv: ol.array,
    N: ol.constexpr,
    D: ol.constexpr,
):
    """Here a row of the scores is a key, and a column is a query."""
    head, text, first = ol.get_bid_x(), ol.get_bid_y(), ol.get_bid_z() * M
    q, k, v = (qkv[text, :, part, head] for part in range(3))
    keys, values = ol.load_tile((M, D), k, (first, 0)), ol.load_tile((M, D), v, (first, 0))
    d_o, shifts, means = d_out[text, :, head], log_mass[text, head], d_mean[text, head]
    d_keys, d_values, scale = ol.zeros((M, D)), ol.zeros((M, D)), LOG2_E / math.sqrt(D)
    for start in ol.range(first, len(q), N, stages=2):
        queries, d = ol.load_tile((N, D), q, (start, 0)), ol.load_tile((N, D), d_o, (start, 0))
        shift, mean = ol.load_tile((N,), shifts, start), ol.load_tile((N,), means, start)
        weights = ol.fast.exp2(keys @ queries.T * scale - shift)
        if start < first + M:
            is_visible = ol.row_index(weights) - ol.col_index(weights) <= int(start - first)
            weights = ol.where(is_visible, weights, 0)
        d_values += weights.astype(d.dtype) @ d
        d_keys += (weights * (values @ d.T - mean)).astype(q.dtype) @ queries
    ol.store_tile(d_keys * D**-0.5, d_qkv[text, :, 1, head], (first, 0))
    ol.store_tile(d_values, d_qkv[text, :, 2, head], (first, 0))


def geometry(qkv: torch.Tensor) -> tuple[tuple[int, int, int], int, int]:
    """The grid, N and D."""
    texts, length, _, heads, width = qkv.shape
    return (heads, texts, blocks(length, M)), 128 // qkv.element_size(), int(width)


def number_for_each_query(qkv: torch.Tensor) -> torch.Tensor:
    texts, length, _, heads, _ = qkv.shape
    return empty_matrix(qkv, texts * heads, length, torch.float32).view(texts, heads, length)


class Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx, qkv):
        texts, length, _, heads, width = qkv.shape
        out = qkv.new_empty(texts, length, heads, width)
        log_mass = number_for_each_query(qkv)
        grid, n, d = geometry(qkv)
        attend[grid](qkv, out, log_mass, n, d)
        ctx.save_for_backward(qkv, out, log_mass)
        return out

    @staticmethod
    def backward(ctx, d_out):
        qkv, out, log_mass = ctx.saved_tensors
        d_qkv, d_mean = qkv.new_empty(qkv.shape), number_for_each_query(qkv)
        grid, n, d = geometry(qkv)
        attend_backward_q[grid](qkv, out, log_mass, d_out, d_qkv, d_mean, n, d)
        attend_backward_kv[grid](qkv, log_mass, d_out, d_mean, d_qkv, n, d)
        return d_qkv
