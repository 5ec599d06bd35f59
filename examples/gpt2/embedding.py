"""The sum of a token's vector and its position's."""

import oven.language as ol
import torch


@ol.kernel
def embed(ids: ol.array, tokens: ol.array, positions: ol.array, out: ol.array):
    text, t, i = ol.position(3)
    out[text, t, i] = tokens[ids[text, t], i] + positions[t, i]


@ol.kernel
def embed_backward(ids: ol.array, d_out: ol.array, d_tokens: ol.array, d_positions: ol.array):
    text, t, i = ol.position(3)
    ol.atomic_add(d_tokens, (ids[text, t], i), d_out[text, t, i])
    ol.atomic_add(d_positions, (t, i), d_out[text, t, i])


class Embedding(torch.autograd.Function):
    @staticmethod
    def forward(ctx, ids, tokens, positions):
        out = tokens.new_empty(*ids.shape, tokens.shape[1])
        embed.over(out.shape, block=256)(ids, tokens, positions, out)
        ctx.save_for_backward(ids, tokens, positions)
        return out

    @staticmethod
    def backward(ctx, d_out):
        ids, tokens, positions = ctx.saved_tensors
        d_tokens = torch.zeros_like(tokens, dtype=torch.float32)
        d_positions = torch.zeros_like(positions, dtype=torch.float32)
        embed_backward.over(d_out.shape, block=256)(ids, d_out, d_tokens, d_positions)
        return None, d_tokens.to(tokens.dtype), d_positions.to(positions.dtype)
