"""`@oven.autotune`. Configurations differ by far more than any noise in their times."""

import array
import contextlib
import gc
import os
import signal
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from execution.toolchain import ROOT

from .kernels import reverse, saxpy


def make(configs, key=("n",)):
    @oven.autotune(configs, key=key)
    @ol.kernel
    def increment(x: ol.ptr, n: int, WASTE: ol.constexpr, SHARED: ol.constexpr = 1):
        i = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
        scratch, value = ol.smem(SHARED), 1.0
        for _ in range(WASTE):
            value = ol.sin(value)
        if i == 0:
            scratch[0] = 0
        if i < n and value > 0:
            x[i] += 1

    return increment


CONFIGS = [{"WASTE": 200_000, "block": 32}, oven.Config(WASTE=0, block=64)]


def test_the_winner_runs_once_and_the_trials_leave_no_trace():
    tuned, x = make(CONFIGS), np.zeros(30, np.float32)
    tuned[lambda arguments: -(-arguments["n"] // 32)](x, 30)
    assert_array_equal(x, 1)
    assert list(tuned.best.values()) == [CONFIGS[1]]


def test_each_key_is_timed_once_even_across_processes(monkeypatch):
    x, grids = np.zeros(8, np.float32), []

    def launches(tuned, n):
        grids.clear()
        tuned[lambda arguments: grids.append(arguments["WASTE"]) or 1](x, n=n)
        return len(grids)

    tuned = make(CONFIGS)
    first = launches(tuned, 8)
    assert launches(tuned, 8) == 1 < first == launches(tuned, 4)
    assert launches(make(CONFIGS), 8) < first
    assert_array_equal(x, [4] * 4 + [3] * 4)


def test_a_configuration_that_cannot_run_is_passed_over():
    configs = [{"WASTE": 0, "SHARED": 2**24}, {"WASTE": 0, "block": 2048}, {"WASTE": 9}]
    configs = [{"block": 8} | config for config in configs]
    tuned, x = make(configs), np.zeros(8, np.float32)
    tuned[1](x, 8)
    assert [config.arguments for config in tuned.best.values()] == [{"WASTE": 9}]
    with pytest.raises(oven.CompilationError):
        make(configs[:1])[1](x, 8)
    assert_array_equal(x, 1)


def test_a_trial_that_fails_names_its_configuration_and_writes_nothing():
    @oven.autotune([{"K": 1}])
    @ol.kernel(block=1)
    def fails(x: ol.ptr, K: ol.constexpr):
        x[0] = K
        assert x[1] > 0

    x = np.zeros(2, np.float32)
    with pytest.raises(oven.KernelError, match=r"with Config\(K=1\)"):
        fails[1](x)
    assert_array_equal(x, 0)


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="no parameter `m`"):
        make(CONFIGS, key="m")
    with pytest.raises(TypeError, match="goes above @ol.kernel"):
        oven.autotune(CONFIGS)(make)
    with pytest.raises(ValueError, match="`WASTE` is tuned, so it cannot be in the key"):
        make(CONFIGS, key="WASTE")
    with pytest.raises(ValueError, match="lacks `WASTE`"):
        make([{"WASTE": 0}, {"SHARED": 2}])


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (lambda tuned, x: tuned[(4, 4)](x, 8), r"give its block.*increment\[\(x, y\),\]"),
        (lambda tuned, x: tuned[1, None, 8](x, 8), "give its shared bytes"),
        (lambda tuned, x: tuned[1](x), "lacks the argument `n`"),
        (lambda tuned, x: tuned[1](x, 8, n=8), "two values for `n`"),
        (lambda tuned, x: tuned[1](x, 8, 1, 1), "takes 3 positional"),
        (lambda tuned, x: tuned[1](x, 8, WASTE=1), "gets `WASTE` from its configurations"),
    ],
)
def test_a_wrong_launch_is_refused(launch, message):
    tuned = make([oven.Config(WASTE=0, block=4, shared_bytes=0)])
    with pytest.raises((TypeError, ValueError), match=message):
        launch(tuned, np.zeros(8, np.float32))


def test_a_grid_function_sees_the_default_of_a_tuned_parameter():
    tuned, x = make([{"WASTE": 0}, {"WASTE": 0, "SHARED": 2}]), np.zeros(8, np.float32)
    seen = set()
    tuned[lambda given: seen.add(given["SHARED"]) or 1, 8](x, 0)
    assert seen == {1, 2}


def test_a_kernel_that_is_not_cached_leaves_no_winner_on_disk(cache):
    tuned = oven.autotune(CONFIGS)(make(CONFIGS).kernel.with_options(cache=False))
    tuned[1](np.zeros(8, np.float32), 8)
    assert tuned.best and not cache.exists()


def test_a_changed_constant_starts_the_trials_again():
    slow = 1

    @oven.autotune([{"B": 0}, {"B": 1}])
    @ol.kernel(block=1)
    def spin(x: ol.ptr, B: ol.constexpr):
        for _ in range(200_000 * (B == slow)):
            x[0] = ol.sin(x[0] + 1)

    for slow in 1, 0:
        spin[1](np.zeros(1, np.float32))
        assert [config.arguments["B"] for config in spin.best.values()] == [1 - slow]


def test_another_configuration_stands_in_where_the_winner_does_not_fit():
    @oven.autotune([{"QUICK": True}, {"QUICK": False}])
    @ol.kernel(block=1)
    def mark(x: ol.ptr, height: int, QUICK: ol.constexpr):
        for _ in range(0 if QUICK else 200_000):
            x[1] = ol.sin(x[1] + 1)
        x[0] = 4 if QUICK else 1

    x = np.zeros(2, np.float32)
    for height, expected in (1, 4), (70_000, 1), (70_000, 1), (1, 4):
        mark[lambda given: (1, given["height"] if given["QUICK"] else 1)](x, height)
        assert x[0] == expected


def test_the_key_has_the_device_of_an_array_and_the_length_of_a_buffer():
    tuned = oven.autotune([{"block": 2}], key="y")(saxpy)
    elsewhere = type("Scalar", (float,), {"shape": (), "device": "elsewhere"})(1)
    tuned[1](elsewhere, np.zeros(2, np.float32), array.array("f", [0, 0]), 2)
    assert list(tuned.best) == [("cpu", (2,))]


def test_check_tries_every_configuration():
    x = np.zeros(64, np.float32)
    oven.autotune([{"SYNC": True}])(reverse).check[1, 64, 256](x)
    with pytest.raises(oven.KernelError, match=r"(?s)race.*Config\(SYNC=False\)"):
        oven.autotune([{"SYNC": True}, {"SYNC": False}])(reverse).check[1, 64, 256](x)


@ol.kernel
def bump(x: ol.ptr, start: int, n: int):
    for i in range(ol.get_tid_x(), n, ol.get_bdim_x()):
        x[start + i] += 1


def by_block(kernel, key=()):
    return oven.autotune([{"block": 1}, {"block": 2}], key)(kernel)


def test_threads_share_one_tuning_and_lose_no_write():
    tuned, x, together = by_block(bump, "n"), np.zeros(4000, np.float32), threading.Barrier(4)
    tuners = set()

    def grid(given):
        frames = traceback.extract_stack()
        tuners.update(given["start"] for frame in frames if frame.name == "_time")
        return 1

    def launch(part):
        together.wait(60)
        tuned[grid](x, 1000 * part, 1000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(launch, range(4)))
    assert_array_equal(x, 1)
    assert len(tuned.best) == len(tuners) == 1


def test_copies_overlap_as_the_arrays_do():
    @oven.autotune([{"block": 1}])
    @ol.kernel
    def shift(low: ol.ptr, high: ol.ptr, seen: ol.ptr):
        low[3] += 1
        high[1] += 1
        assert low[3] == 2 and seen[0] == 2

    x = np.zeros(8, np.float32)
    seen = x[3:4]
    seen.flags.writeable = False
    shift[1](x[:4], x[2:], seen)
    assert x.tolist() == [0, 0, 0, 2, 0, 0, 0, 0]


def test_only_the_launch_prints_unless_a_trial_fails(capfd):
    def say(value):
        print(f"it is {value}")

    @ol.kernel
    def talk(x: ol.ptr[int]):
        if ol.get_tid_x() == 0:
            print("before", x[0])
            x[0] += 1
            say(x[0])
            assert x[0] == 1

    x = np.zeros(1, np.int32)
    by_block(talk)[1](x)
    assert capfd.readouterr().out == "before 0\nit is 1\n"
    with pytest.raises(oven.KernelError):
        by_block(talk).with_options(cache=False)[1](x)
    assert capfd.readouterr().out == "before 1\nit is 2\n" and x == 1


def test_an_error_of_the_grids_function_is_no_refusal():
    def grid(given):
        return int("wrong") if given["WASTE"] else 1

    x = np.zeros(8, np.float32)
    with pytest.raises(ValueError, match="wrong"):
        make(CONFIGS)[grid](x, 8)
    assert_array_equal(x, 0)


def test_no_launch_follows_one_that_has_begun():
    @ol.kernel
    def wait(state: ol.ptr[int]):
        ol.atomic_add(state, 0, 1)
        while ol.atomic_load(state, 1) == 0:
            pass

    def stop(*_):
        if state[0] and not state[1]:
            state[1] = 1
            raise ValueError("stop")

    tuned, state = by_block(wait), np.int32([0, 1])
    tuned[1](state)
    state[:] = 0
    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(ValueError, match="stop"):
            tuned[1](state)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert [state[0]] == [config.block for config in tuned.best.values()]


WITHOUT_ROOM = """
import resource, numpy as np, oven
from package.kernels import saxpy

tuned, x = oven.autotune([{"block": 1}, {"block": 2}], "y")(saxpy), np.ones(2, np.float32)
y = np.zeros(2**28, np.float32)
tuned[1](1, x, x.copy(), 1)
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**29, resource.RLIM_INFINITY))
tuned[1](1, x, y, 2)
print(y[:2], len(tuned.best))
"""


def test_without_room_for_copies_the_first_configuration_runs(python):
    path = os.pathsep.join(map(str, [ROOT / "python", ROOT / "test"]))
    assert python("-c", WITHOUT_ROOM, PYTHONPATH=path) == "[1. 0.] 1\n"


@pytest.mark.parametrize(("length", "is_refused"), [(8, False), (7, False), (8, True)])
def test_nothing_keeps_an_argument_alive(length, is_refused):
    configs = [{"block": 2048}, {"block": 4096 if is_refused else 8}]
    x = np.zeros(length, np.float32)

    @ol.kernel
    def clear(x: ol.ptr):
        x[ol.get_tid_x()] = 0

    tuned, reference = oven.autotune(configs, "x")(clear), weakref.ref(x)
    gc.disable()
    try:
        for launcher in (
            tuned[lambda _: 1],
            tuned[1],
            tuned.check[1],
            clear[1, 8],
            clear.check[1, 8],
        ):
            with contextlib.suppress(oven.KernelError, ValueError, oven.CompilationError):
                launcher(x)
        del x
        assert reference() is None
    finally:
        gc.enable()


def test_what_counts_in_a_key():
    @oven.autotune([{"block": 1}], key=("x", "a"))
    @ol.kernel
    def add(x: ol.ptr, a: float = 1.0, K: ol.constexpr = 1, PAIR: ol.constexpr = (1, 2)):
        x[0] += 1

    def count(*calls):
        add.best.clear()
        for x, *rest in calls:
            add[1](x, *rest)
        return len(add.best)

    x, single, nan = np.zeros(4, np.float32), np.zeros((), np.float32), float("nan")
    assert count([x], [x.copy()], [array.array("f", x)], [memoryview(x)]) == 1
    assert count([x], [x.reshape(2, 2)], [x[:2]], [memoryview(x.reshape(2, 2))]) == 3
    assert count([single], [single]) == 1
    assert count([x], [x, 1], [x, True], [x, np.float32(1)], [x, np.array(1.0)], [x, 1, 1]) == 1
    assert count([x, nan], [x, -nan], [x, np.float32(nan)], [x, 0.5], [x, np.inf]) == 3
    assert count([x, 1, 1], [x, 1, True], [x, 1, 1.0], [x, 1, np.int64(1)]) == 4
    with pytest.raises(TypeError, match="`a` must be a number"):
        add[1](x, "one")


def test_a_winner_on_disk_is_for_its_own_parameter(cache):
    x = np.zeros(8, np.float32)
    by_block(bump, "n")[1](x, 2, 2)
    before = len(list(cache.rglob("*.oven")))
    by_block(bump, "start")[1](x, 2, 2)
    assert len(list(cache.rglob("*.oven"))) == before + 1
