"""`@oven.autotune`. Configurations differ by far more than any noise in their times."""

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal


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
