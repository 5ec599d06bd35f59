"""The twelve kernels on arrays, for the same launches. None is given a size."""

import oven.language as ol
from _reduce import BLOCK, LOWEST, block_max, block_sum, warp_sum

TILE = 32


@ol.kernel(restrict=True)
def vector_add(a: ol.array, b: ol.array, c: ol.array):
    i = ol.position(1)[0] * 4
    if i + 3 < len(c):
        ol.vstore(ol.vload(a, i) + ol.vload(b, i), c, i)
    else:
        for k in ol.static_range(3):
            if i + k < len(c):
                c[i + k] = a[i + k] + b[i + k]


@ol.kernel(restrict=True)
def saxpy(alpha: float, x: ol.array, y: ol.array):
    for i in range(ol.position(1)[0], len(y), ol.get_gdim_x() * ol.get_bdim_x()):
        y[i] = alpha * x[i] + y[i]


@ol.kernel(restrict=True)
def sigmoid(x: ol.array, y: ol.array):
    (i,) = ol.position(1)
    if i < len(y):
        y[i] = 1.0 / (1.0 + ol.exp(-x[i]))


@ol.kernel(restrict=True)
def gelu(x: ol.array, y: ol.array):
    (i,) = ol.position(1)
    if i < len(y):
        v = x[i]
        inner = 0.7978845608 * (v + 0.044715 * v * v * v)
        y[i] = 0.5 * v * (1.0 + ol.tanh(inner))


@ol.kernel(restrict=True)
def stencil2d(src: ol.array, dst: ol.array):
    (r, c), (rows, cols) = ol.position(2), dst.shape
    if r >= rows or c >= cols:
        return
    v = src[r, c]
    if 0 < r < rows - 1 and 0 < c < cols - 1:
        v = 0.2 * (v + src[r, c - 1] + src[r, c + 1] + src[r - 1, c] + src[r + 1, c])
    dst[r, c] = v


@ol.kernel(restrict=True)
def transpose(src: ol.array, dst: ol.array):
    tile, (rows, cols) = ol.smem((32, 33)), src.shape
    tx, ty = ol.get_tid_x(), ol.get_tid_y()
    row0, col0 = ol.get_bid_y() * 32, ol.get_bid_x() * 32

    for j in range(0, 32, 8):
        r, c = row0 + ty + j, col0 + tx
        if r < rows and c < cols:
            tile[ty + j, tx] = src[r, c]
    ol.barrier()
    for j in range(0, 32, 8):
        r, c = row0 + tx, col0 + ty + j
        if r < rows and c < cols:
            dst[c, r] = tile[tx, ty + j]


@ol.kernel(restrict=True)
def matmul_naive(a: ol.array, b: ol.array, c: ol.array):
    (row, col), (m, n) = ol.position(2), c.shape
    if row < m and col < n:
        acc = 0.0
        for i in range(len(b)):
            acc += a[row, i] * b[i, col]
        c[row, col] = acc


@ol.kernel(restrict=True)
def matmul_tiled(a: ol.array, b: ol.array, c: ol.array):
    a_tile, b_tile = ol.smem((TILE, TILE)), ol.smem((TILE, TILE))
    tx, ty = ol.get_tid_x(), ol.get_tid_y()
    (row, col), (m, n), k = ol.position(2), c.shape, len(b)

    acc = 0.0
    for k0 in range(0, k, TILE):
        a_tile[ty, tx] = a[row, k0 + tx] if row < m and k0 + tx < k else 0.0
        b_tile[ty, tx] = b[k0 + ty, col] if k0 + ty < k and col < n else 0.0
        ol.barrier()
        for i in range(TILE):
            acc += a_tile[ty, i] * b_tile[i, tx]
        ol.barrier()
    if row < m and col < n:
        c[row, col] = acc


@ol.kernel(restrict=True)
def reduce_sum(x: ol.array, total: ol.array):
    part = ol.smem(BLOCK // 32)
    lane, warp = ol.get_tid_x() % 32, ol.get_tid_x() // 32

    acc = 0.0
    for i in range(ol.position(1)[0], len(x), ol.get_gdim_x() * BLOCK):
        acc += x[i]

    acc = warp_sum(acc)
    if lane == 0:
        part[warp] = acc
    ol.barrier()
    if warp == 0:
        acc = warp_sum(part[lane] if lane < BLOCK // 32 else 0.0)
        if lane == 0:
            ol.atomic_add(total, 0, acc)


@ol.kernel(restrict=True)
def softmax(x: ol.array, y: ol.array):
    max_part, sum_part = ol.smem(BLOCK // 32), ol.smem(BLOCK // 32)
    row, (rows, cols) = ol.get_bid_x(), x.shape
    if row >= rows:
        return
    src, dst = x[row], y[row]

    top = LOWEST
    for c in range(ol.get_tid_x(), cols, BLOCK):
        top = ol.fmax(top, src[c])
    top = block_max(top, max_part)

    total = 0.0
    for c in range(ol.get_tid_x(), cols, BLOCK):
        total += ol.exp(src[c] - top)
    scale = 1.0 / block_sum(total, sum_part)

    for c in range(ol.get_tid_x(), cols, BLOCK):
        dst[c] = ol.exp(src[c] - top) * scale


@ol.kernel(restrict=True)
def layernorm(x: ol.array, gamma: ol.array, beta: ol.array, y: ol.array, eps: float):
    mean_part, var_part = ol.smem(BLOCK // 32), ol.smem(BLOCK // 32)
    row, (rows, cols) = ol.get_bid_x(), x.shape
    if row >= rows:
        return
    src, dst = x[row], y[row]

    total = 0.0
    for c in range(ol.get_tid_x(), cols, BLOCK):
        total += src[c]
    mean = block_sum(total, mean_part) / cols

    squares = 0.0
    for c in range(ol.get_tid_x(), cols, BLOCK):
        d = src[c] - mean
        squares += d * d
    rstd = ol.rsqrt(block_sum(squares, var_part) / cols + eps)

    for c in range(ol.get_tid_x(), cols, BLOCK):
        dst[c] = (src[c] - mean) * rstd * gamma[c] + beta[c]


@ol.kernel(restrict=True)
def histogram(data: ol.array, bins: ol.array):
    counts = ol.smem(256, dtype=ol.u32)
    t = ol.get_tid_x()
    counts[t] = 0
    ol.barrier()
    for i in range(ol.position(1)[0], len(data), ol.get_gdim_x() * ol.get_bdim_x()):
        ol.atomic_add(counts, data[i], 1)
    ol.barrier()
    ol.atomic_add(bins, t, counts[t])
