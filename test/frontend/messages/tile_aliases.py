# RUN: %{refused}

import oven.language as ol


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
