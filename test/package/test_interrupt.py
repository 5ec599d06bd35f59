"""Python's signal handlers run during a launch on the CPU, and one that raises ends the launch."""

import signal
import threading
from contextlib import contextmanager

import numpy as np
import oven
import oven.language as ol
import pytest


@contextmanager
def handling(handler, seconds=0.1):
    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@contextmanager
def interrupted(seconds=0.1):
    with pytest.raises(KeyboardInterrupt), handling(signal.default_int_handler, seconds):
        yield


def grow(x):
    while x > 0.0:
        x += 1.0
    return x


@ol.kernel
def endless(out: ol.ptr, n: ol.i64, FORM: ol.constexpr):
    t, total = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x(), 0.0
    if FORM == 0:
        for _ in range(n):
            total = ol.sin(total + 1)
    elif FORM == 1:
        total = grow(ol.f32(n))
    elif FORM == 2:
        for _ in range(n):
            total = ol.sin(total + 1)
            ol.barrier()
    elif n:
        for _ in range(2000):
            for _ in range(2000):
                for _ in range(2000):
                    for _ in range(2000):
                        total = ol.sin(total + 1)
    out[t] = total + 1


@pytest.mark.parametrize("form", range(4))
@pytest.mark.parametrize(("is_check", "grid"), [(False, 1), (False, 8), (True, 8)])
def test_ctrl_c_ends_a_launch_and_the_next_one_works(form, is_check, grid):
    launch, out = (endless.check if is_check else endless)[grid, 40], np.zeros(320, np.float32)
    launch(out, 0, form)
    with interrupted():
        launch(out, 2**62, form)
    endless[grid, 40](out, 0, form)
    assert out.sum() == 40 * grid


@ol.kernel
def idle(unused: ol.ptr):
    ol.fence()


@pytest.mark.parametrize("kernel", [idle, idle.check])
def test_ctrl_c_ends_a_vast_grid_of_short_blocks(kernel):
    kernel[1, 1024](np.zeros(1, np.float32))
    with interrupted():
        kernel[(65535, 65535), 1024](np.zeros(1, np.float32))


@ol.kernel
def count_draws(counts: ol.ptr[ol.i32], started: ol.ptr[bool]):
    started[ol.get_bid_x()] = True
    v = ol.u32(ol.get_tid_x())
    for _ in range(10_000):
        v = v * 1664525 + 1013904223
        ol.atomic_add(counts, v >> 24, 1)


def test_ctrl_c_ends_the_blocks_that_share_a_private_copy():
    counts, started = np.zeros(256, np.int32), np.zeros(2**20, bool)
    count_draws[1, 1024](counts, started)
    with interrupted():
        count_draws[started.size, 1024](counts, started)
    assert not started[:256].all()


@ol.kernel
def wait(flag: ol.ptr[ol.i32]):
    while ol.atomic_load(flag, 0) == 0:
        pass


@ol.kernel
def release(flag: ol.ptr[ol.i32]):
    ol.atomic_store(flag, 0, 1)


@pytest.mark.parametrize("grid", [1, 256])
def test_a_handler_that_does_not_raise_may_launch_and_the_kernel_goes_on(grid):
    flag = np.ones(1, np.int32)
    wait[grid, 1](flag)
    flag[0] = 0
    with handling(lambda *_: release[grid, 1](flag)):
        wait[grid, 1](flag)
    assert flag[0] == 1


def test_ctrl_c_ends_a_launch_that_waits_for_another_threads():
    flag = np.ones(1, np.int32)
    wait[64, 1](flag)
    flag[0] = 0
    other = threading.Thread(target=wait[64, 1], args=[flag])
    other.start()
    with interrupted():
        wait[64, 1](flag)
    flag[0] = 1
    other.join()


def test_ctrl_c_ends_a_trial():
    tuned = oven.autotune([oven.Config(block=1), oven.Config(block=2)], key=[])(wait)
    with interrupted(0.5):
        tuned[1](np.zeros(1, np.int32))


SLOW = """
import os, signal, numpy, oven.language as ol
@ol.kernel
def k(x: ol.ptr):
    for j in ol.static_range(30):
        x[ol.get_tid_x() * j] += ol.exp(x[j])
def interrupt_once_compiling(*_):
    if len(os.listdir("/proc/self/task")) > 1:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt_once_compiling)
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
try:
    k[1, 32](numpy.zeros(1024, numpy.float32))
except KeyboardInterrupt:
    print(len(os.listdir("/proc/self/task")) > 1)
"""


def test_ctrl_c_does_not_wait_for_the_compiler_and_python_exits_cleanly(python, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    assert python(tmp_path / "slow.py", OPENBLAS_NUM_THREADS="1") == "True\n"
