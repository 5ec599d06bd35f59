# RUN: %{refused}

import oven.language as ol


@ol.kernel(block=32)
def products(p: ol.ptr):
    a, b = ol.smem((16, 32), dtype=ol.f16), ol.smem((32, 8), dtype=ol.f16)
    total = ol.accumulator((16, 8))
    # CHECK: error: a product needs equal inner sizes, but these operands are 16x32 and 16x32
    ol.mma(total, a, a)
    total = ol.accumulator((8, 8))
    # CHECK: error: a product of 16x8 cannot be added to a
    ol.mma(total, a, b)
    total = ol.accumulator((16, 8))
    # CHECK: error: the operands must have one type, not f16 and bf16
    ol.mma(total, a, ol.smem((32, 8), dtype=ol.bf16))
    total = ol.accumulator((16, 8), dtype=ol.i32)
    # CHECK: error: products of f16 cannot be added in i32
    ol.mma(total, a, b)
    total = ol.accumulator((16, 8))
    # CHECK: error: expected a tile or a shared array of one or two dimensions
    ol.mma(total, a, p)
    # CHECK: error: `mma` adds to its first argument, which must be a variable or an item of one
    ol.mma(ol.accumulator((16, 8)), a, b)


@ol.kernel(block=32)
def copies(p: ol.ptr):
    # CHECK: error: a copy moves 4, 8 or 16 bytes, not 12
    ol.copy_async(ol.smem(8), 0, p, 0, 3)
    # CHECK: error: a copy goes from global to shared memory
    ol.copy_async(p, 0, ol.smem(8), 0, 4)
    # CHECK: error: a copy cannot convert f32 to f16
    ol.copy_tile(ol.smem((8, 8), dtype=ol.f16), p, 0, 8)


@ol.kernel(block=32)
def as_arrays(p: ol.ptr, a: ol.array[ol.f32, 2], n: int):
    t = ol.zeros((16, 8))
    # CHECK: error: a tile f32[16, 8] cannot be combined with a tile f32[16]
    p[0] = (t - t.max(1)).sum()
    # CHECK: error: this tile has no axis 2
    t.sum(2)
    # CHECK: error: a tile has 1 or 2 dimensions, not 3
    t[None]
    # CHECK: error: a slice of a tile must be known at compile time
    t[n:]
    # CHECK: error: a tile f32[16, 8] cannot be reshaped to a tile f32[5, 25]
    t.reshape(5, -1)
    # CHECK: error: a tile's elements cannot be assigned
    t[0, 0] = 1
    # CHECK: error: a bound of `arange` must be known at compile time
    ol.arange(n)
    # CHECK: error: a tile of one dimension is one row
    ol.store_tile(ol.zeros(8), p, 0, 1, rows=n)
    # CHECK: error: a tile in this array needs 2 coordinates, not 1
    ol.load_tile((8, 8), a, n)
    # CHECK: error: an element of this array[f32, 2] needs 2 indices, not 1
    a[ol.arange(8)]
    # CHECK: error: a local array is one thread's, so a tile cannot index it
    ol.local(8)[ol.arange(8)]
    # CHECK: error: expected a tile of indices, but this is `0`
    ol.atomic_add(p, 0, ol.zeros((8, 8)))
