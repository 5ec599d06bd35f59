"""Each docstring is a launch in which there is nothing to find."""

import oven.language as ol


def tid():
    return ol.get_tid_x()


@ol.kernel
def exchange_within_a_warp(p: ol.ptr):
    """--grid 2 --block 64 p=zeros:128"""
    tile = ol.smem(64)
    for _ in range(3):
        tile[tid()] = 1.0
        ol.warp_barrier()
        p[ol.get_bid_x() * 64 + tid()] += tile[tid() ^ 1]
        ol.warp_barrier()


@ol.kernel
def returns_before_the_barrier(p: ol.ptr):
    """--grid 1 --block 64 p=zeros:20"""
    tile = ol.smem(64)
    tile[tid()] = 1.0
    if tid() >= 20:
        return
    ol.barrier()
    p[tid()] = ol.warp_sum(tile[63 - tid()])


@ol.kernel
def neighbouring_bytes(p: ol.ptr[ol.u8]):
    """--grid 2 --block 33 p=zeros:66"""
    p[ol.get_bid_x() * 33 + tid()] += 1


@ol.kernel
def last_block_reads_all(parts: ol.ptr, done: ol.ptr[int], total: ol.ptr):
    """--grid 3000 --block 64 parts=zeros:192000 done=zeros:1 total=zeros:1"""
    parts[ol.get_bid_x() * 64 + tid()] = 1.0
    ol.fence()
    ol.barrier()
    is_last = ol.smem(1, dtype=bool)
    if tid() == 0:
        ol.fence()
        is_last[0] = ol.atomic_add(done, 0, 1) == ol.get_gdim_x() - 1
        ol.fence()
    ol.barrier()
    if is_last[0]:
        for i in range(tid(), 64 * ol.get_gdim_x(), 64):
            ol.atomic_add(total, 0, parts[i])


@ol.kernel
def lock_between_blocks(lock: ol.ptr[int], total: ol.ptr):
    """--grid 500 --block 32 lock=zeros:1 total=zeros:1"""
    if tid() == 0:
        while ol.atomic_cas(lock, 0, 0, 1, order="acquire") != 0:
            pass
        total[0] += 1.0
        ol.atomic_store(lock, 0, 0, order="release")


@ol.kernel
def chain_of_flags(flags: ol.ptr[int], sums: ol.ptr):
    """--grid 100 --block 32 flags=zeros:100 sums=zeros:3200"""
    block = ol.get_bid_x()
    if tid() == 0 and block > 0:
        while not ol.atomic_load(flags, block - 1, order="acquire"):
            pass
    ol.barrier()
    sums[32 * block + tid()] = sums[block // 2 * 32 + 31 - tid()] + 1 if block else 0.0
    ol.barrier()
    if tid() == 0:
        ol.atomic_store(flags, block, 1, order="release")


@ol.kernel
def retries_until_it_wins(p: ol.ptr[int]):
    """--grid 2 --block 64 p=zeros:1"""
    seen = ol.atomic_load(p, 0)
    while True:
        found = ol.atomic_cas(p, 0, seen, seen + 1)
        if found == seen:
            break
        seen = found


@ol.kernel
def reads_one_element_often(p: ol.ptr, n: int):
    """--grid 1 --block 1 p=ones:2 n=1100000"""
    total, i = 0.0, 0
    while i < n:
        total, i = total + p[0], i + 1
    p[1] = total


@ol.kernel
def hashes_wrap(p: ol.ptr, seed: int):
    """--grid 1 --block 1 p=zeros:16 seed=65536"""
    p[(seed * seed * 31) & 15] = p[int(seed * seed)] + p[ol.u64(seed) * 2**48]


@ol.kernel
def overflow_that_never_arrives(p: ol.ptr, n: int):
    """--grid 1 --block 2 p=zeros:1 n=65536"""
    i = tid() * n * n
    if tid() == 0:
        p[i] = 1.0


@ol.kernel
def arrays_start_anew():
    """--grid 1 --block 40"""
    for _ in range(3):
        own = ol.local(4, dtype=int)
        own[tid() % 4] += 1
        assert own[tid() % 4] == 1
    print("this is not shown")


@ol.kernel
def padded_and_coalesced(p: ol.ptr):
    """--grid 1 --block 32,8 p=zeros:2048 --perf"""
    tile, wide, y = ol.smem((32, 33)), ol.smem(1024), ol.get_tid_y()
    t = 32 * y + tid()
    tile[tid(), y] = p[t + 1]
    ol.vstore(ol.vload(p, 4 * t), wide, 4 * t)
    ol.barrier()
    p[1024 + t] = tile[tid(), y] + wide[y]


@ol.kernel
def loads_then_swaps(p: ol.ptr[int]):
    """--grid 2 --block 64 p=zeros:1"""
    while True:
        old = ol.atomic_load(p, 0)
        if old >= tid() or ol.atomic_cas(p, 0, old, tid()) == old:
            break


@ol.kernel
def drains_a_queue(head: ol.ptr[int], best: ol.ptr[int], stop: ol.ptr[int]):
    """--grid 1 --block 64 head=zeros:1 best=zeros:1 stop=zeros:1"""
    while not ol.atomic_load(stop, 0):
        i = ol.atomic_add(head, 0, 1)
        if i > ol.atomic_load(best, 0):
            ol.atomic_max(best, 0, i)
        if i == 200000:
            ol.atomic_store(stop, 0, 1)


@ol.kernel
def one_warp_drains_a_queue(head: ol.ptr[int]):
    """--grid 1 --block 64 head=zeros:1"""
    is_done = ol.smem(1, dtype=bool)
    while True:
        ol.barrier()
        if tid() == 0:
            is_done[0] = ol.atomic_add(head, 0, 1) == 10000
        ol.barrier()
        if is_done[0]:
            break


@ol.kernel
def counts_in_memory(p: ol.ptr[int]):
    """--grid 1 --block 1 p=zeros:2"""
    rounds, count = 0, ol.local(1, dtype=int)
    while p[0] == 0:
        count[0] += 1
        if count[0] == 10000:
            p[0] = 1
    while p[1] == 0:
        rounds += 1
        if rounds == 10000:
            p[1] = 1


@ol.kernel
def passes_a_wait_often(flag: ol.ptr[int]):
    """--grid 1 --block 1 flag=ones:1"""
    for _ in range(10000):
        while ol.atomic_load(flag, 0) == 0:
            pass


@ol.kernel
def warps_leave_one_by_one(p: ol.ptr):
    """--grid 2 --block 128 p=arange:256"""
    i = ol.get_bid_x() * 128 + tid()
    for step in range(8):
        if step % 2:
            ol.barrier()
        p[i] += 1.0
        if step == tid() // 32:
            return


@ol.kernel
def long_chain_from_one_source(flags: ol.ptr[int], p: ol.ptr):
    """--grid 100000 --block 1 flags=zeros:100000 p=zeros:100000"""
    block = ol.get_bid_x()
    while block > 0 and not ol.atomic_load(flags, block - 1, order="acquire"):
        pass
    p[block] = p[0] + p[block // 2]
    ol.atomic_store(flags, block, 1, order="release")


@ol.kernel(block=32)
def tile_is_stored_where_it_was_loaded(p: ol.ptr, n: int):
    """--grid 1 p=zeros:256 n=15"""
    for _ in range(2):
        ol.store_tile(ol.load_tile((16, 16), p, 0, 16) + 1, p, 0, 16, cols=n)
