# RUN: %{refused}

import oven.language as ol


def tables(n: int):
    # CHECK: error: a tuple of 2 has no item 2
    _ = (1, 2)[2]
    # CHECK: error: a run-time index needs rows of one length
    _ = ((1, 2), (3,))[n]
    # CHECK: error: a run-time index into nested tuples needs constants in them
    _ = ((1, 2), (3, n))[n]
    # CHECK: error: a constant table cannot be written
    ((1, 2), (3, 4))[n][0] = 5
    row = ((1, 2), (3, 4))[n]
    # CHECK: error: a tuple of 2 has no item -3
    _ = row[-3]
    # CHECK: error: a row of a constant table is not a pointer
    (row + 1)[0] = 5
    # CHECK: error: a row of a constant table is not a pointer
    ol.ptr[int](row)[0] = 5
    # CHECK: error: one path gives a value of type constant array i32[2], and another
    (row if n else ol.local(2, int))[0] = 5
