"""Oven leaves its host process as it found it, and works in whatever state that is in."""

import ctypes
import ctypes.util
import platform
import weakref
from contextlib import contextmanager

import numpy as np
import oven
import oven.language as ol
import pytest

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
FLUSHES, ROUNDS_UP = 0x8040, 0x4000
TINY, TINY_SINGLE = 1e-310, np.float32(1e-40)


def float_mode():
    """The x87's control word, and MXCSR."""
    mode = (ctypes.c_uint32 * 2)()
    LIBM.fegetmode(mode)
    return mode


@contextmanager
def mxcsr(bits):
    before, changed = float_mode(), float_mode()
    changed[1] |= bits
    LIBM.fesetmode(changed)
    try:
        yield
        assert float_mode()[1] & (FLUSHES | ROUNDS_UP) == bits
    finally:
        LIBM.fesetmode(before)


@ol.kernel
def delicate(single: ol.ptr, double: ol.ptr[ol.f64], given: ol.f32):
    i = ol.get_bid_x() * 4
    single[i] *= 0.5
    single[i + 1] = given
    single[i + 2] = TINY_SINGLE + ol.f32(1e-41)
    single[i + 3] = ol.f32(ol.get_bdim_x()) + 1e-9
    double[ol.get_bid_x()] = TINY / 3


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets MXCSR")


@on_x86
@pytest.mark.parametrize("bits", [FLUSHES, ROUNDS_UP])
@pytest.mark.parametrize("blocks", [1, 100])
def test_the_hosts_float_mode_changes_no_result(bits, blocks):
    single, double = np.full((blocks, 4), 2.0**-126, np.float32), np.zeros(blocks)
    expected = np.float32([2.0**-127, 1e-42, TINY_SINGLE + np.float32(1e-41), 1])
    with mxcsr(bits):
        delicate.with_options(cache=False)[blocks, 1](single, double, 1e-42)
    assert (single == expected).all() and (double == TINY / 3).all()


@on_x86
def test_the_hosts_float_mode_changes_no_constant():
    plain = oven.compile(delicate, target="sm_90", cache=False).ptx
    with mxcsr(FLUSHES):
        assert oven.compile(delicate, target="sm_90", cache=False).ptx == plain


# Each of malloc's arenas takes 64 MiB of address space, and there are up to eight for a core.
ON_EIGHT_CORES = {"MALLOC_ARENA_MAX": "64", "RAYON_NUM_THREADS": "8", "OPENBLAS_NUM_THREADS": "1"}
KERNELS = """
import atexit, os, resource, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np
{}
import oven, oven.language as ol

@ol.kernel
def reverse(x: ol.ptr, ADDED: ol.constexpr = 0):
    tile, t = ol.smem(1024), ol.get_tid_x()
    tile[t] = x[t]
    ol.barrier()
    x[t] = tile[1023 - t] + ADDED

@ol.kernel
def wait(flag: ol.ptr[int]):
    while ol.atomic_load(flag, 0) == 0:
        pass

x = np.zeros(1024, np.float32)
"""


@pytest.fixture
def script(python, tmp_path):
    def script(text, before=""):
        (tmp_path / "script.py").write_text(KERNELS.format(before) + text)
        return python(tmp_path / "script.py", **ON_EIGHT_CORES)

    return script


@pytest.mark.parametrize(
    "work",
    [
        "reverse[1, 1024](x)",
        "reverse[8, 1024](x)",
        "reverse.check[1, 1024](x)",
        "reverse[type('Slow', (), {'__index__': lambda _: time.sleep(0.01) or 1})(), 1024](x)",
        "wait[2, 1](np.zeros(1, np.int32))",
        "reverse.with_options(cache=False)[1, 1024](x)",
        "oven.compile(reverse, target='gfx942', cache=False)",
    ],
)
def test_python_exits_while_daemon_threads_are_inside(script, work):
    text = f"""
def work():
    while True:
        {work}
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    assert script(text) == ""


def test_an_earlier_exit_hook_can_still_use_a_thread(script):
    hook = """
def finish():
    go.set()
    worker.join()
    print(x[0])
atexit.register(finish)"""
    text = """
go = threading.Event()
worker = threading.Thread(target=lambda: go.wait() and reverse[1, 1024](x, 7), daemon=True)
worker.start()
"""
    assert script(text, before=hook) == "7.0\n"


def test_a_child_forked_while_a_thread_compiles_can_compile(script):
    text = """
def work():
    while True:
        oven.compile(reverse, target="cpu", cache=False)
threading.Thread(target=work, daemon=True).start()
for added in range(4):
    time.sleep(0.03)
    if not os.fork():
        __import__("signal").alarm(60)
        reverse[1, 1024](x, added)
        os._exit(int(x[0]))
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert script(text, before="__import__('warnings').simplefilter('ignore')").split() == list(
        "0123"
    )


def test_an_unfamiliar_intrinsic_runs_no_fork_handler_of_another_library(script):
    text = """
import ctypes
forks = []
handler = ctypes.CFUNCTYPE(None)(lambda: forks.append(1))
getattr(ctypes.CDLL(None), "__register_atfork")(handler, None, None, None)
@ol.kernel
def clock(out: ol.ptr[int]):
    out[0] = ol.intrinsic("llvm.nvvm.read.ptx.sreg.clock", ol.i32)
print("%clock" in oven.compile(clock, target="sm_90", cache=False).ptx, forks)
"""
    assert script(text) == "True []\n"


def test_64_threads_work_in_8_gb_of_address_space(script):
    text = """
together = threading.Barrier(64)
def work(number):
    own = np.arange(1024, dtype=np.float32)
    for launch in reverse[1, 1024], reverse.check[1, 1024]:
        together.wait(60)
        launch(own, number % 4)
    together.wait(60)
    return own[0] - number % 4
with ThreadPoolExecutor(64) as pool:
    print(set(map(int, pool.map(work, range(64)))))
"""
    limit = "resource.setrlimit(resource.RLIMIT_AS, [8_000_000 * 1024] * 2)"
    assert script(text, before=limit) == "{1023}\n"


def test_a_launch_keeps_no_array_that_was_a_constexpr():
    @ol.kernel
    def put(out: ol.ptr, VALUE: ol.constexpr):
        out[0] = VALUE

    out, value = np.zeros(1, np.float32), np.array(3, np.float32)
    reference = weakref.ref(value)
    put[1, 1](out, value)
    del value
    assert out[0] == 3 and reference() is None
