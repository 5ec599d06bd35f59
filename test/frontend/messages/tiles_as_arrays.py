# RUN: %{refused}

import oven.language as ol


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
