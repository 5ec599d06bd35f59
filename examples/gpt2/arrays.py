"""What the layers share: grids, outputs with aligned rows, and sums over a batch."""

import oven.language as ol
import torch

TILE, PARTS = 64, 32


def blocks(length: int, size: int) -> int:
    return (length + size - 1) // size


def empty_matrix(
    like: torch.Tensor, rows: int, columns: int, dtype: torch.dtype | None = None
) -> torch.Tensor:
    """Its rows are aligned for vector accesses, even if they have 50,257 elements."""
    return like.new_empty_strided((rows, columns), (blocks(columns, 64) * 64, 1), dtype=dtype)


@ol.kernel(block=128)
def add_rows(x: ol.array, out: ol.array):
    """Each row of `out` gets the sum of its share of the rows of `x`."""
    column, part = ol.get_bid_x() * TILE, ol.get_bid_y()
    total = ol.zeros((TILE, TILE))
    for row in range(part * TILE, len(x), len(out) * TILE):
        total += ol.load_tile((TILE, TILE), x, (row, column))
    ol.store_tile(total.sum(axis=0), out[part], column)


def sum_of_rows(x: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """In two steps, so that a tall matrix has work for many blocks."""
    columns = x.shape[1]
    parts, out = x.new_empty(PARTS, columns, dtype=torch.float32), x.new_empty(columns, dtype=dtype)
    add_rows[(blocks(columns, TILE), PARTS),](x, parts)
    add_rows[blocks(columns, TILE)](parts, out[None])
    return out
