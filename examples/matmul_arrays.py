"""Multiply on tensor cores: c = a @ b, for arrays of any shapes and strides.

Each block sums one tile of `c`. A tile that reaches past an array's edge reads zeros there, and is
not written there. The compiler overlaps the loads with the arithmetic, which `matmul_tensor.py`
does by hand.

Launch ceil(columns / N) x ceil(rows / M) blocks, for the rows and columns of `c`.
"""

# mypy: disable-error-code=valid-type
import oven.language as ol

M, N, K = 64, 64, 32


@ol.kernel(block=128)
def matmul(a: ol.array[ol.f16, 2], b: ol.array[ol.f16, 2], c: ol.array[ol.f32, 2]):
    row, column = ol.get_bid_y() * M, ol.get_bid_x() * N
    total = ol.zeros((M, N))
    for k in range(0, a.shape[1], K):
        total += ol.load_tile((M, K), a, (row, k)) @ ol.load_tile((K, N), b, (k, column))
    ol.store_tile(total, c, (row, column))
