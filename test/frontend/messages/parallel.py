# RUN: %{refused}

import oven.language as ol


def atomics(p: ol.ptr, h: ol.ptr[ol.f16]):
    # CHECK: error: "strict" is not an order
    ol.atomic_add(p, 0, 1, order="strict")
    # CHECK: error: an atomic xor needs integers, not f32
    ol.atomic_xor(p, 0, 1)
    # CHECK: error: there is no atomic max on f16
    ol.atomic_max(h, 0, 1)
    # CHECK: error: a load can acquire, but not release
    ol.atomic_load(p, 0, order="release")
    # CHECK: error: a store can release, but not acquire
    ol.atomic_store(p, 0, 1, order="acquire")
    # CHECK: error: an atomic access needs global or shared memory
    ol.atomic_add(ol.local(4), 0, 1)


def warps(x: float):
    # CHECK: error: `mask` must be an integer
    ol.shuffle_xor(x, x)
