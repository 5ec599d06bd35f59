import oven.language as ol

THREADS = 48
STEPS = 11


def contend(cells, v, out, has_bits: ol.constexpr):
    """All threads update the same cells."""
    t = ol.get_tid_x()
    if t < 5:
        cells[t] = 1
    ol.barrier()
    ol.atomic_add(cells, 0, v)
    ol.atomic_sub(cells, 1, v)
    ol.atomic_min(cells, 2, v)
    ol.atomic_max(cells, 3, v)
    if has_bits:
        ol.atomic_xor(cells, 4, v)
    ol.barrier()
    if t < 5:
        out[t] = cells[t]


def take_steps(cells, v, w, olds, has_bits: ol.constexpr):
    """Each thread updates a cell of its own, and keeps what each step gives."""
    i = 5 + ol.get_tid_x()
    ol.atomic_store(cells, i, v)
    olds[0] = ol.atomic_cas(cells, i, w, 7)
    olds[1] = ol.atomic_cas(cells, i, v, w)
    olds[2] = ol.atomic_exchange(cells, i, v)
    olds[3] = ol.atomic_min(cells, i, w)
    olds[4] = ol.atomic_max(cells, i, v)
    olds[5] = ol.atomic_add(cells, i, w)
    olds[6] = ol.atomic_sub(cells, i, v)
    if has_bits:
        olds[7] = ol.atomic_xor(cells, i, v)
        olds[8] = ol.atomic_or(cells, i, w)
        olds[9] = ol.atomic_and(cells, i, v)
    olds[10] = ol.atomic_load(cells, i)


def exercise(x, out, has_bits: ol.constexpr):
    """`out` is the global cells, the contended shared ones, and the steps in both memories."""
    t, shared = ol.get_tid_x(), ol.smem(5 + THREADS, dtype=x.dtype)
    contend(out, x[3 * t], out, has_bits)
    contend(shared, x[3 * t], out + 5 + THREADS, has_bits)
    olds = out + 10 + THREADS + 2 * STEPS * t
    take_steps(out, x[3 * t + 1], x[3 * t + 2], olds, has_bits)
    take_steps(shared, x[3 * t + 1], x[3 * t + 2], olds + STEPS, has_bits)


def signed(x: ol.ptr[ol.i32], y: ol.ptr[ol.i64], x_out: ol.ptr[ol.i32], y_out: ol.ptr[ol.i64]):
    exercise(x, x_out, True)
    exercise(y, y_out, True)


def unsigned(x: ol.ptr[ol.u32], y: ol.ptr[ol.u64], x_out: ol.ptr[ol.u32], y_out: ol.ptr[ol.u64]):
    exercise(x, x_out, True)
    exercise(y, y_out, True)


def floats(x: ol.ptr, y: ol.ptr[ol.f64], x_out: ol.ptr, y_out: ol.ptr[ol.f64]):
    exercise(x, x_out, False)
    exercise(y, y_out, False)


def add_to_neighbours(x, out):
    """Three cells, so that both halves of a word change and one half of another must not."""
    t, shared = ol.get_tid_x(), ol.smem(4, dtype=x.dtype)
    if t < 4:
        out[t] = shared[t] = 1
    ol.barrier()
    ol.atomic_add(out, t % 3, x[t])
    ol.atomic_add(shared, t % 3, x[t])
    ol.barrier()
    if t < 4:
        out[4 + t] = ol.atomic_add(shared, t, 1)


def halves(x: ol.ptr[ol.f16], y: ol.ptr[ol.bf16], x_out: ol.ptr[ol.f16], y_out: ol.ptr[ol.bf16]):
    add_to_neighbours(x, x_out)
    add_to_neighbours(y, y_out)


def last_block_sums(untouched: int, count: ol.ptr[int], parts: ol.ptr[int], total: ol.ptr[int]):
    block, blocks = ol.get_bid_x(), ol.get_gdim_x()
    if ol.get_tid_x() == 0:
        parts[block] = block * block
        if ol.atomic_add(count, 0, 1, order="acq_rel") == untouched + blocks - 1:
            ol.fence()
            total[0] = 0
            for other in range(blocks):
                total[0] += parts[other]
