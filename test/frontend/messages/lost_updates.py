# RUN: %{refused}

import oven.language as ol

VERBOSE = False


def rescale(acc):
    # CHECK:      error: this change to `acc` is lost when the helper ends
    # CHECK-NEXT: lost_updates.py:[[@LINE+2]]
    # CHECK:      help: {{.*}} return the new one and assign it
    acc *= 2


def set_first(v: ol.vec[ol.f32, 4], x):
    # CHECK: error: this change to `v` is lost
    v[0] = x


def half(x):
    return x / 2


def halve(lanes):
    for k in range(len(lanes)):
        x = lanes[k]
        # CHECK: error: this change to `lanes` is lost
        lanes[k] = half(x)


def draw(state):
    word = state[0]
    # CHECK: error: this change to `state` is lost
    state += 1
    return word


def scale_all(tiles, factor):
    for each in tiles:
        if VERBOSE:
            each /= factor
        else:
            # CHECK: error: this change to `each` is lost
            each *= factor


def steps(total, a, n):
    total = total * 2
    for _ in range(n):
        # CHECK:      error: this change to `total` is lost
        # CHECK-NEXT: lost_updates.py:[[@LINE+1]]
        ol.mma(total, a, a)
        n += 1
    return n


def add(total, a):
    ol.mma(total, a, a)


def double_and_add(inner, a):
    inner = inner * 2
    # CHECK: error: this change to `inner` is lost
    add(inner, a)


@ol.kernel(block=32)
def lost(p: ol.ptr, n: int):
    t, v, a = ol.accumulator((16, 16)), ol.vload(p, 0), ol.smem((16, 16), dtype=ol.f16)
    rescale(t)
    set_first(v, 1)
    halve(v)
    p[0] = draw(v)
    scale_all((t, v), 2)
    p[1] = steps(t, a, n)
    double_and_add(t, a)


def returned(total, a, n):
    total *= 2
    while n > 0:
        ol.mma(total, a, a)
        n //= 2
    return total


def add_and_save(total, a, out):
    add(total, a)
    ol.store_tile(total, out, 0, 16)


def passed_on(total, a, out):
    total *= 2
    add_and_save(total, a, out)


def ramp(v, out, turns):
    for k in ol.static_range(turns):
        ol.vstore(v, out, 4 * k)
        v += 1


def traced(v, out):
    v *= 2
    if VERBOSE:
        print(v)


def counted(v, out, n):
    n += 1
    v[0] = 1
    ol.atomic_add(out, 0, v[1])


@ol.kernel(block=32)
def kept(out: ol.ptr, n: int):
    total, v, a = ol.accumulator((16, 16)), ol.vload(out, 0), ol.smem((16, 16), dtype=ol.f16)
    total = returned(total, a, n)
    passed_on(total, a, out)
    ramp(v, out, 1)
    ramp(v, out, 3)
    traced(v, out)
    counted(v, out, n)
