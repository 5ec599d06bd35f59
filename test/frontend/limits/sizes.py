# RUN: %{refused}

import oven.language as ol


@ol.kernel
def integer_constant():
    _ = 1 << 4095
    # CHECK: error: this constant is over the limit of 4096 bits
    _ = 1 << 4096
    # CHECK: error: this constant is over the limit of 4096 bits
    _ = 10**10**10


@ol.kernel
def tuple_length():
    _ = (0,) * 100_000
    # CHECK: error: this tuple is over the limit of 100000 items
    _ = (0,) * 100_001
    half = (0,) * 50_001
    # CHECK: error: this tuple is over the limit of 100000 items
    _ = (*half, *half)
    # CHECK: error: this tuple is over the limit of 100000 items
    _ = (half, half)
    # CHECK: error: unrolling 100001 iterations is over the limit of 100000
    ol.static_range(100_001)


@ol.kernel
def tuple_contents(n: int):
    # CHECK: error: this tuple is over the limit of 4096 run-time values
    _ = (n,) * 4097
    nested = ()
    for _ in ol.static_range(64):
        # CHECK: error: tuples are nested over the limit of 64 deep
        nested = (nested,)


@ol.kernel
def unroll_hints(n: int):
    for _ in ol.range(n, unroll=32):
        for _ in ol.range(n, unroll=32):
            pass
        # CHECK: error: `unroll` asks for over the limit of 1024 copies
        for _ in ol.range(n, unroll=33):
            pass


@ol.kernel
def array_shape():
    ol.local((1,) * 8)
    # CHECK: error: an array has 1 to 8 dimensions, not 9
    ol.local((1,) * 9)
    # CHECK: error: an array must be smaller than 2 GiB
    ol.smem(2**29)


# CHECK: error: the block {{.*}}1024
@ol.kernel(block=(32, 33))
def block_size():
    pass
