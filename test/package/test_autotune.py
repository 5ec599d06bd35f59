"""`@oven.autotune`. Configurations differ by far more than any noise in their times."""

import array

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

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


def test_arrays_are_restored_after_a_trial_fails():
    @oven.autotune([{"K": 1}])
    @ol.kernel(block=1)
    def fails(x: ol.ptr, K: ol.constexpr):
        x[0] = K
        assert x[1] > 0

    x = np.zeros(2, np.float32)
    with pytest.raises(oven.KernelError):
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
    @oven.autotune([{"WIDE": True}, {"WIDE": False}])
    @ol.kernel(block=1)
    def mark(x: ol.ptr, WIDE: ol.constexpr):
        if WIDE:
            ol.vstore(ol.vector(4.0, 4.0, 4.0, 4.0), x, 0)
        else:
            for _ in range(200_000):
                x[1] = ol.sin(x[1] + 1)
            x[0] = 1

    x = np.zeros(8, np.float32)
    for start, expected in (0, 4), (1, 1), (1, 1), (0, 4):
        mark[1](x[start:])
        assert x[start] == expected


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
