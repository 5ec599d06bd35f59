# RUN: %{refused}

import oven.language as ol


@ol.kernel(block=32)
def products(p: ol.ptr):
    a, b = ol.smem((16, 32), dtype=ol.f16), ol.smem((32, 8), dtype=ol.f16)
    total = ol.accumulator((16, 8))
    # CHECK: error: a product needs equal inner sizes, but these factors are 16x32 and 16x32
    ol.mma(total, a, a)
    total = ol.accumulator((8, 8))
    # CHECK: error: a product of 16x8 cannot be added to a
    ol.mma(total, a, b)
    total = ol.accumulator((16, 8))
    # CHECK: error: the factors must have one type, not f16 and bf16
    ol.mma(total, a, ol.smem((32, 8), dtype=ol.bf16))
    total = ol.accumulator((16, 8), dtype=ol.i32)
    # CHECK: error: products of f16 cannot be added in i32
    ol.mma(total, a, b)
    total = ol.accumulator((16, 8))
    # CHECK: error: expected a shared array or slice of two dimensions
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


def add(total, a):
    ol.mma(total, a, a)
    return True


def add_to_both(first, second, a):
    # CHECK: [[ALIASED:error: `mma` cannot change a tile that may also have another name]]
    ol.mma(first, a, a)


def add_and_assign(total, a):
    # CHECK: [[ALIASED]]
    ol.mma(total, a, a)
    total = total * 2


def unchanged(tile):
    return tile


def either(tile, n):
    if n:
        return tile
    return tile + 1


def zeros():
    return ol.accumulator((16, 16))


@ol.kernel(block=32)
def second_names(n: int):
    a = ol.smem((16, 16))
    t = zeros()
    add_to_both(t, t, a)
    add_and_assign(zeros(), a)
    for each in t, zeros():
        # CHECK: [[ALIASED]]
        ol.mma(each, a, a)
    pair = (zeros(),) * 2
    # CHECK: [[ALIASED]]
    ol.mma(pair[0], a, a)
    t = u = zeros()
    # CHECK: [[ALIASED]]
    ol.mma(t, a, a)
    t = zeros()
    u = unchanged(t)
    # CHECK: [[ALIASED]]
    ol.mma(t, a, a)
    t = zeros()
    u = either(t, n)
    # CHECK: [[ALIASED]]
    ol.mma(t, a, a)
    t = zeros()
    t, u = t, either(t, n)
    # CHECK: [[ALIASED]]
    ol.mma(t, a, a)
    t = zeros()
    u = t if n else u
    # CHECK: [[ALIASED]]
    ol.mma(t, a, a)


@ol.kernel(block=32)
def second_name_from_the_last_round(p: ol.ptr, n: int):
    a, t, last = ol.smem((16, 16)), zeros(), zeros()
    for _ in range(n):
        # CHECK: [[ALIASED]]
        ol.mma(t, a, a)
        ol.store_tile(last, p, 0, 16)
        last = t


@ol.kernel(block=32)
def change_in_a_condition(p: ol.ptr):
    a, t = ol.smem((16, 16)), zeros()
    # CHECK: error: this call changes a tile, so it cannot be part of an expression or a condition
    while add(t, a):
        pass
    ol.store_tile(t, p, 0, 16)
