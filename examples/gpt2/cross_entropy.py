"""The loss of each row of logits, or 0 if its label is `IGNORED`."""

import math

import oven.language as ol
import torch

from .arrays import blocks, empty_matrix

N = 1024
IGNORED = -100


@ol.kernel(block=32)
def cross_entropy(
    logits: ol.array, labels: ol.array, losses: ol.array, tops: ol.array, masses: ol.array
):
    """A row's softmax is `exp(x - top) / mass`."""
    row = ol.get_bid_x()
    top, mass = -math.inf, 0.0
    for start in range(0, logits.shape[1], N):
        x = ol.f32(ol.load_tile((N,), logits[row], start, fill=-math.inf))
        higher = max(top, x.max())
        top, mass = higher, mass * ol.fast.exp(top - higher) + ol.fast.exp(x - higher).sum()
    if ol.get_tid_x() == 0:
        label, tops[row], masses[row] = labels[row], top, mass
        losses[row] = 0 if label == IGNORED else top - logits[row, label] + ol.log(mass)


@ol.kernel(block=128)
def cross_entropy_backward(
    logits: ol.array,
    labels: ol.array,
    tops: ol.array,
    masses: ol.array,
    d_losses: ol.array,
    d_logits: ol.array,
):
    row, start = ol.get_bid_x(), ol.get_bid_y() * 4 * N
    chances = ol.fast.exp(ol.load_tile((4 * N,), logits[row], start) - tops[row]) * (
        1 / masses[row]
    )
    is_label = start + ol.arange(4 * N) == int(labels[row])
    d_loss = 0 if labels[row] == IGNORED else d_losses[row]
    ol.store_tile((chances - is_label) * d_loss, d_logits[row], start)


class CrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(ctx, logits, labels):
        losses = logits.new_empty(labels.shape, dtype=torch.float32)
        tops, masses = torch.empty_like(losses), torch.empty_like(losses)
        cross_entropy[logits.shape[0]](logits, labels, losses, tops, masses)
        ctx.save_for_backward(logits, labels, tops, masses)
        return losses

    @staticmethod
    def backward(ctx, d_losses):
        logits, labels, tops, masses = ctx.saved_tensors
        rows, columns = logits.shape
        d_logits, grid = empty_matrix(logits, rows, columns), (rows, blocks(columns, 4 * N), 1)
        cross_entropy_backward[grid](logits, labels, tops, masses, d_losses, d_logits)
        return d_logits, None
