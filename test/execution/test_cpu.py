"""The CPU target computes NumPy's result with each instruction set."""

import pytest

from .catalog import CASES
from .check import check
from .cpu import TARGETS, can_run, on_cpu
from .matrix import marks

# Without the processor's own FMA, these large tiles take long to compile.
SLOW_WHEN_PORTABLE = {"attention", "matmul_tensor"}


def pair(case, target):
    is_slow = target == "cpu-portable" and case.source.stem in SLOW_WHEN_PORTABLE
    own = [pytest.mark.slow] * is_slow + marks(case.source, target, TARGETS, 2)
    return pytest.param(case, target, id=f"{case.name}-{target}", marks=own)


@pytest.mark.parametrize(("case", "target"), [pair(case, it) for case in CASES for it in TARGETS])
def test_cpu_computes_the_expected_result(case, target):
    if not can_run(target):
        pytest.skip(f"this machine cannot run {target}")
    check(case, on_cpu(target))
