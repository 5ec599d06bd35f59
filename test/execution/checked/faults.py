"""Each docstring is a launch. A comment names the kinds of finding that must point at its line."""

import oven.language as ol

PRIMES = (2, 3, 5, 7)


def tid():
    return ol.get_tid_x()


@ol.kernel
def past_the_end(p: ol.ptr):
    """--grid 4 --block 64 p=zeros:200"""
    p[ol.get_bid_x() * 64 + tid()] = 1.0  # out-of-bounds


@ol.kernel
def into_another_argument(p: ol.ptr, q: ol.ptr, far: ol.i64):
    """--grid 1 --block 1 p=zeros:8 q=zeros:8 far=70368744177664"""
    q[0] = p[far]  # out-of-bounds


@ol.kernel
def through_a_joined_pointer(p: ol.ptr):
    """--grid 1 --block 8 p=zeros:64"""
    small = ol.smem(4)
    chosen = p if tid() % 2 else small
    chosen[tid()] = 1.0  # out-of-bounds


@ol.kernel
def vector_over_the_end(p: ol.ptr):
    """--grid 1 --block 3 p=zeros:10"""
    ol.vstore(ol.vec[ol.f32, 4](1), p, 4 * tid())  # out-of-bounds


@ol.kernel
def past_a_table_and_a_vector(p: ol.ptr):
    """--grid 1 --block 5 p=zeros:8"""
    prime = PRIMES[tid()]  # out-of-bounds
    p[tid()] = ol.vector(1, 2, 3, prime)[tid()]  # out-of-bounds


@ol.kernel
def slice_past_its_dimension(p: ol.ptr):
    """--grid 1 --block 3 p=zeros:8"""
    own = ol.local((2, 4))
    row = own[tid()]  # out-of-bounds
    p[tid()] = row[1]


@ol.kernel
def atomic_past_the_end(p: ol.ptr[int]):
    """--grid 1 --block 9 p=zeros:8"""
    ol.atomic_add(p, tid(), 1)  # out-of-bounds


@ol.kernel
def misaligned_scalar(p: ol.ptr[ol.u8]):
    """--grid 1 --block 1 p=zeros:16"""
    ol.ptr[int](p + 2)[0] = 1  # misaligned


@ol.kernel
def reader_runs_first(p: ol.ptr):
    """--grid 1 --block 64 p=zeros:64"""
    tile = ol.smem(64)
    if tid() >= 32:
        tile[tid()] = 1.0  # race
    else:
        p[tid()] = tile[tid() + 32]  # race


@ol.kernel
def warp_barrier_is_too_weak(p: ol.ptr):
    """--grid 1 --block 64 p=zeros:64"""
    tile = ol.smem(64)
    tile[tid()] = 1.0  # race
    ol.warp_barrier()
    p[tid()] = tile[tid() ^ 32]  # race


@ol.kernel
def block_sum_orders_nothing(p: ol.ptr):
    """--grid 1 --block 64 p=zeros:64"""
    tile = ol.smem(64)
    tile[tid()] = 1.0  # race
    total = ol.block_sum(1.0)
    p[tid()] = tile[63 - tid()] + total  # race


@ol.kernel
def early_reader_in_another_block(p: ol.ptr, out: ol.ptr):
    """--grid 3 --block 64 p=zeros:1 out=zeros:192"""
    out[ol.get_bid_x() * 64 + tid()] = p[0]  # race
    ol.barrier()
    if ol.get_bid_x() == 2 and tid() == 63:
        p[0] = 1.0  # race


@ol.kernel
def bytes_within_a_word(p: ol.ptr[int], out: ol.ptr[int]):
    """--grid 1 --block 2 p=zeros:4 out=zeros:1"""
    if tid() == 0:
        ol.vstore(ol.vec[int, 4](1), p, 0)  # race
    else:
        out[0] = ol.ptr[ol.u8](p)[9]  # race


@ol.kernel
def plain_read_of_a_counter(p: ol.ptr[int], out: ol.ptr[int]):
    """--grid 1 --block 64 p=zeros:1 out=zeros:64"""
    ol.atomic_add(p, 0, 1)  # race
    out[tid()] = p[0]  # race


@ol.kernel
def write_after_the_release(p: ol.ptr, done: ol.ptr[int]):
    """--grid 2 --block 1 p=zeros:3 done=zeros:1"""
    is_last = ol.atomic_add(done, 0, 1, order="acq_rel") == 1
    p[ol.get_bid_x()] = 1.0  # race
    if is_last:
        p[2] = p[1 - ol.get_bid_x()]  # race


@ol.kernel
def release_without_a_barrier(p: ol.ptr, done: ol.ptr[int]):
    """--grid 2 --block 64 p=zeros:129 done=zeros:1"""
    p[ol.get_bid_x() * 64 + tid()] = 1.0  # race
    if tid() == 0 and ol.atomic_add(done, 0, 1, order="acq_rel") == 1:
        p[128] = p[(1 - ol.get_bid_x()) * 64 + 5]  # race


@ol.kernel
def fence_on_one_side_only(p: ol.ptr, done: ol.ptr[int]):
    """--grid 2 --block 1 p=zeros:3 done=zeros:1"""
    p[ol.get_bid_x()] = 1.0  # race
    ol.fence()
    if ol.atomic_add(done, 0, 1) == 1:
        p[2] = p[1 - ol.get_bid_x()]  # race


@ol.kernel
def race_from_long_ago(p: ol.ptr, q: ol.ptr):
    """--grid 20000 --block 1 p=zeros:1 q=zeros:1"""
    tile = ol.smem(1)
    tile[0] = 1.0
    if ol.get_bid_x() == 7:
        p[0] = tile[0]  # race
    if ol.get_bid_x() == 19999:
        q[0] = p[0]  # race


@ol.kernel
def same_value(flag: ol.ptr[int]):
    """--grid 2 --block 64 flag=zeros:1"""
    flag[0] = 1  # same-value


@ol.kernel
def in_place_shift(x: ol.ptr, y: ol.ptr):
    """--grid 1 --block 8 x=arange:9 y=x+1"""
    value = x[tid()]  # race
    y[tid()] = value  # race


@ol.kernel(restrict=True)
def broken_promise(x: ol.ptr, y: ol.ptr):  # restrict
    """--grid 1 --block 8 x=zeros:8 y=x"""
    y[tid()] = x[tid()]


@ol.kernel
def only_the_first_block_writes(p: ol.ptr):
    """--grid 2 --block 1 p=zeros:2"""
    tile = ol.smem(1)
    if ol.get_bid_x() == 0:
        tile[0] = 1.0
    p[ol.get_bid_x()] = tile[0]  # uninitialised


@ol.kernel
def bins_never_cleared():
    """--grid 1 --block 32"""
    ol.atomic_add(ol.smem(4, dtype=int), tid() % 4, 1)  # uninitialised


@ol.kernel
def barrier_passed_by(p: ol.ptr):
    """--grid 1 --block 32 p=zeros:32"""
    if p[tid()] < tid() - 5:
        ol.barrier()  # divergence
    p[tid()] = 1.0  # divergence


@ol.kernel
def half_a_warp_shuffles(p: ol.ptr):
    """--grid 1 --block 32 p=zeros:32"""
    v = 1.0
    if tid() < 16:
        v = ol.shuffle_xor(v, 1)  # divergence
    p[tid()] = v  # divergence


@ol.kernel
def waits_for_a_later_warp(flag: ol.ptr[int]):
    """--grid 1 --block 64 flag=zeros:1"""
    if tid() == 0:
        while ol.atomic_load(flag, 0) == 0:  # spin
            pass
    if tid() == 63:
        ol.atomic_store(flag, 0, 1)


@ol.kernel
def waits_for_an_earlier_warp(flag: ol.ptr[int]):
    """--grid 1 --block 64 flag=zeros:1"""
    if tid() == 0:
        ol.atomic_store(flag, 0, 1)  # spin
    if tid() == 63:
        while ol.atomic_load(flag, 0) == 0:  # spin
            pass


@ol.kernel
def lock_within_a_warp(lock: ol.ptr[int], tries: ol.ptr[int]):
    """--grid 1 --block 2 lock=zeros:1 tries=zeros:2"""
    while ol.atomic_cas(lock, 0, 0, 1) != 0:  # spin
        tries[tid()] += 1
    ol.atomic_store(lock, 0, 0)


@ol.kernel
def overflow_that_is_also_tested(p: ol.ptr, n: int):
    """--grid 1 --block 2 p=zeros:8 n=65536"""
    i = tid() * n * n + tid()
    if i < 8:
        p[i] = 1.0  # overflow


@ol.kernel
def remainder_by_zero(p: ol.ptr[ol.u8]):
    """--grid 1 --block 1 p=arange:4"""
    ol.vstore(9 % ol.vload(p, 0), p, 0)  # division


@ol.kernel
def asserts(n: int):
    """--grid 2 --block 40 n=35"""
    assert tid() < n  # assertion


@ol.kernel
def transposes_without_padding(p: ol.ptr):
    """--grid 1 --block 32,32 p=zeros:1024 --perf"""
    tile, y = ol.smem((32, 32)), ol.get_tid_y()
    tile[y, tid()] = p[32 * y + tid()]
    ol.barrier()
    value = tile[tid(), y]  # bank-conflict
    p[32 * tid() + y] = value  # uncoalesced


@ol.kernel
def lines_are_judged_as_a_whole(p: ol.ptr):
    """--grid 1 --block 32 p=zeros:1024 --perf"""
    p[tid()] = p[tid()] + p[tid()] + p[tid()] + p[2 * tid() + 32]
    ol.barrier()
    p[tid()] = p[tid()] + p[31 * tid() + 32]  # uncoalesced


@ol.kernel
def whole_block_waits(flags: ol.ptr[int]):
    """--grid 1 --block 64 flags=zeros:64"""
    while ol.block_any(ol.atomic_load(flags, tid()) == 0):  # spin
        pass


@ol.kernel
def waits_for_every_block(flags: ol.ptr[int]):
    """--grid 3 --block 1 flags=zeros:3"""
    ol.atomic_store(flags, ol.get_bid_x(), 1)
    arrived = 0
    while arrived < 3:
        arrived = 0
        for block in range(3):
            arrived += ol.atomic_load(flags, block)  # spin


@ol.kernel
def counts_beside_the_flag(p: ol.ptr[int]):
    """--grid 1 --block 1 p=zeros:2"""
    while ol.atomic_load(p, 0) == 0:  # spin
        p[1] += 1


@ol.kernel
def nothing_ends_the_loop(n: int):
    """--grid 1 --block 1 n=1"""
    while n > 0:  # spin
        pass


@ol.kernel
def waits_out_of_bounds(flags: ol.ptr[int]):
    """--grid 1 --block 1 flags=zeros:1"""
    while ol.atomic_load(flags, ol.get_bid_x() - 1) == 0:  # out-of-bounds spin
        pass


@ol.kernel
def scans_past_the_end(p: ol.ptr[int]):
    """--grid 1 --block 1 p=zeros:4"""
    i = ol.i64(0)
    while p[i] != 7:  # out-of-bounds
        i += 1


@ol.kernel
def same_value_then_another(p: ol.ptr[int]):
    """--grid 1 --block 32 p=zeros:1"""
    p[0] = 0  # same-value race
    if tid() == 31:
        p[0] = 5  # race


@ol.kernel
def half_raced_and_half_unwritten(p: ol.ptr):
    """--grid 1 --block 64 p=zeros:64"""
    tile = ol.smem(64)
    if tid() < 32:
        tile[tid()] = 1.0  # race
    p[tid()] = tile[63 - tid()]  # race uninitialised


@ol.kernel
def adds_to_what_nothing_wrote():
    """--grid 1 --block 64"""
    tile = ol.smem(64)
    value = tile[tid()]  # uninitialised
    tile[tid()] = value + 1.0


@ol.kernel
def whole_warp_passes_by(p: ol.ptr):
    """--grid 1 --block 64 p=arange:64"""
    x = p[tid()]
    if x < 32:
        x = ol.block_sum(x)  # divergence
    p[tid()] = x  # divergence


@ol.kernel
def whole_warp_leaves_the_loop(p: ol.ptr):
    """--grid 1 --block 64 p=zeros:64"""
    for _ in range(tid(), 96, 64):
        ol.barrier()  # divergence
    p[tid()] = 1.0  # divergence


@ol.kernel
def past_a_row():
    """--grid 1 --block 9"""
    tile = ol.smem((2, 4, 8))
    tile[1][2, tid()] = 1.0  # out-of-bounds


@ol.kernel
def last_of_many_accesses(p: ol.ptr, n: int):
    """--grid 1 --block 2 p=zeros:200 n=2147483647"""
    own = ol.local((2, 4))
    for k in ol.static_range(70):
        own[1, 0] += p[tid() + k]
    own[1, tid() + 3] = 1.0  # out-of-bounds
    own[0, 1] = p[n * tid() + tid()]  # overflow
    own[0, 0] = n // tid()  # division


@ol.kernel
def copy_is_not_awaited(p: ol.ptr):
    """--grid 1 --block 32 p=zeros:32"""
    tile = ol.smem(32)
    ol.copy_async(tile, tid(), p, tid(), 1)  # unfinished-copy
    ol.commit_copies()
    ol.barrier()
    p[tid()] = tile[tid()]  # unfinished-copy


@ol.kernel
def latest_group_is_still_pending(p: ol.ptr, q: ol.ptr):
    """--grid 1 --block 32 p=zeros:32 q=zeros:32"""
    tile = ol.smem((2, 32))
    for stage in range(2):
        ol.copy_async(tile[stage], tid(), p, tid(), 1)  # unfinished-copy
        ol.commit_copies()
    ol.wait_copies(pending=1)
    q[tid()] = tile[0, tid()]
    q[tid()] += tile[1, tid()]  # unfinished-copy


@ol.kernel
def copy_is_awaited_but_not_shared(p: ol.ptr, q: ol.ptr):
    """--grid 1 --block 32 p=zeros:32 q=zeros:32"""
    tile = ol.smem(32)
    ol.copy_async(tile, tid(), p, tid(), 1)  # race
    ol.commit_copies()
    ol.wait_copies()
    q[tid()] = tile[31 - tid()]  # race


@ol.kernel
def copy_is_misaligned(p: ol.ptr):
    """--grid 1 --block 1 p=zeros:32"""
    ol.copy_async(ol.smem(32), 0, p, 2, 4)  # misaligned


@ol.kernel(block=32)
def tile_past_its_matrix(p: ol.ptr):
    """--grid 1 p=zeros:250"""
    ol.store_tile(ol.accumulator((16, 16)), p, 0, 16)  # out-of-bounds


@ol.kernel(block=32)
def product_of_unwritten_factors(p: ol.ptr):
    """--grid 1 p=zeros:256"""
    factor, total = ol.smem((16, 16), dtype=ol.f16), ol.accumulator((16, 16))
    ol.mma(total, factor, factor)  # uninitialised
    ol.store_tile(total, p, 0, 16)
