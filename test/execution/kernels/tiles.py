import oven.language as ol

M, K = 32, 16


def arrive():
    ol.commit_copies()
    ol.wait_copies()
    ol.barrier()


def add_square(total, factor):
    ol.mma(total, factor, factor)


def with_square(total, factor):
    add_square(total, factor)
    return total


@ol.kernel(block=64)
def through_helpers(a: ol.ptr[ol.f16], out: ol.ptr, rounds: int):
    """Tiles in a tuple, a helper, both kinds of loop and a branch."""
    factor = ol.smem((M, M), dtype=ol.f16)
    ol.copy_tile(factor, a, 0, M)
    arrive()
    sums = ol.accumulator((M, M)), ol.accumulator((M, M))
    for i in range(rounds):
        add_square(sums[0], factor)
        if i % 2:
            ol.mma(sums[1], factor, factor, trans_a=True)
    first, second = sums[0] * 1, sums[1] * 1
    for _ in range(2):
        second, first = first, second
        first = with_square(first, factor)
    second = ol.where(ol.row_index(ol.row_sum(second)) > 0, second, 0)
    while rounds > 1:
        second, rounds = second * 2, rounds // 2
    ol.store_tile(first - second, out, 0, M)


@ol.kernel(block=64)
def own_accesses(a: ol.ptr[ol.bf16], out: ol.ptr, seen: ol.ptr[ol.bf16]):
    """One array is swizzled and the other is used flat. Neither may show it."""
    indexed, flat = ol.smem((M, M), dtype=ol.bf16), ol.smem((M, M), dtype=ol.bf16)
    ol.copy_tile(indexed, a, 0, M)
    for i in range(8 * ol.get_tid_x(), M * M, 8 * 64):
        ol.copy_async(flat, i, a, i, 8)
    arrive()
    if ol.get_tid_x() < M:
        indexed[ol.get_tid_x(), ol.get_tid_x()] += 1
    ol.barrier()
    total = ol.accumulator((M, M))
    ol.mma(total, indexed, flat)
    ol.store_tile(total, out, 0, M)
    for i in range(ol.get_tid_x(), M * M, 64):
        seen[i] = indexed[i % M, i // M] + ol.load(flat, i)


@ol.kernel(block=64)
def fixed_order(a: ol.ptr, b: ol.ptr, out: ol.ptr, sums: ol.ptr):
    """Without tensor cores, and along a row, every target adds in one order."""
    right = ol.smem((K, 21))
    ol.copy_tile(right, b, 0, 21)
    arrive()
    total = ol.accumulator((M, 21))
    ol.mma(total, ol.load_tile((M, K), a, 0, K), right)
    ol.store_tile(total, out, 0, 21)
    ol.store_tile(ol.row_sum(total), sums, 0, 1)
