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
