"""Multiply by weights of four bits: c = a @ b, where b[k, n] = (code - 8) * scales[k // GROUP, n].

Within a group of rows, a byte of `codes` holds row i in its low bits and row i + GROUP / 2 in its
high ones. The weights are unpacked in registers, so global memory never holds them as `f16`.

Launch ceil(columns / N) x ceil(rows / M) blocks, for the rows and columns of `c`.
"""

# mypy: disable-error-code=valid-type
import oven.language as ol

M, N, GROUP = 32, 64, 64
HALF = GROUP // 2


@ol.kernel(block=128)
def matmul(
    a: ol.array[ol.f16, 2],
    codes: ol.array[ol.u8, 2],
    scales: ol.array[ol.f16, 2],
    c: ol.array[ol.f32, 2],
):
    row, column = ol.get_bid_y() * M, ol.get_bid_x() * N
    total = ol.zeros((M, N))
    for group in range(len(scales)):
        pairs = ol.load_tile((HALF, N), codes, (group * HALF, column))
        scale = ol.load_tile((N,), scales, (group, column))
        for k, code in (0, pairs & 15), (HALF, pairs >> 4):
            left = ol.load_tile((M, HALF), a, (row, group * GROUP + k))
            total += left @ ((ol.f16(code) - 8) * scale)
    ol.store_tile(total, c, (row, column))
