import oven.language as ol

THREADS = 80


def in_the_first_arm(leaves: ol.ptr[int], out: ol.ptr[int]):
    t, box = ol.get_tid_x(), ol.smem(THREADS, dtype=int)
    if leaves[t]:
        box[t] = -t
        return
    box[t] = t
    ol.barrier()
    out[t] = box[THREADS - 1 - t]


def in_the_second_arm(leaves: ol.ptr[int], box: ol.ptr[int], out: ol.ptr[int]):
    t = ol.get_tid_x()
    if not leaves[t]:
        box[t] = t
        ol.barrier()
        out[t] = box[THREADS - 1 - t]
    else:
        box[t] = -t
        return


def in_a_loop_before_the_barrier(leaves: ol.ptr[int], out: ol.ptr[int]):
    t, box = ol.get_tid_x(), ol.smem(THREADS, dtype=int)
    box[t] = t
    for step in range(1, 2 + t):
        if leaves[t] and step >= min(leaves[t], t):
            box[t] = -t
            return
    ol.barrier()
    out[t] = box[THREADS - 1 - t]


def in_a_loop_with_the_barrier(leaves: ol.ptr[int], rounds: int, out: ol.ptr[int]):
    t, box = ol.get_tid_x(), ol.smem(THREADS, dtype=int)
    box[t], total = t, 0
    for step in range(1, rounds + 1):
        if leaves[t] == step:
            box[t] = -t
            return
        ol.barrier()
        total += box[THREADS - 1 - t]
        ol.barrier()
    out[t] = total
