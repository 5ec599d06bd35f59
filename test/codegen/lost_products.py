# RUN: not oven %s --kernel lost --target sm_90 -o - 2>&1 | FileCheck %s --check-prefix=LOST
# RUN: not oven %s --kernel lost_in_a_loop --target cpu -o - 2>&1 | FileCheck %s --check-prefix=LOOP
# RUN: oven %s --kernel kept --target sm_90 -o %t

import oven.language as ol


def step(total, a):
    total *= 2
    # LOST:      error: this product is lost when the helper ends
    # LOST-NEXT: lost_products.py:[[@LINE+1]]
    ol.mma(total, a, a)


def steps(total, a, n):
    total *= 2
    for _ in range(n):
        # LOOP:      error: this product is lost when the helper ends
        # LOOP-NEXT: lost_products.py:[[@LINE+1]]
        ol.mma(total, a, a)
        n += 1
    return n


def returned(total, a, n):
    total *= 2
    while n > 0:
        ol.mma(total, a, a)
        n //= 2
    return total


def save(total, out):
    ol.store_tile(total, out, 0, 16)
    return 0


def passed_on(total, a, out):
    total *= 2
    ol.mma(total, a, a)
    save(total, out)


@ol.kernel(block=32)
def lost(out: ol.ptr):
    total = ol.accumulator((16, 16))
    step(total, ol.smem((16, 16), dtype=ol.f16))
    save(total, out)


@ol.kernel(block=32)
def lost_in_a_loop(out: ol.ptr, n: int):
    total = ol.accumulator((16, 16))
    out[256] = steps(total, ol.smem((16, 16), dtype=ol.f16), n)
    save(total, out)


@ol.kernel(block=32)
def kept(out: ol.ptr, n: int):
    total, a = ol.accumulator((16, 16)), ol.smem((16, 16), dtype=ol.f16)
    total = returned(total, a, n)
    passed_on(total, a, out)
