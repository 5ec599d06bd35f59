"""The CPU target computes NumPy's result with each instruction set."""

import pytest

from .catalog import CASES
from .check import check
from .cpu import TARGETS, can_run, on_cpu


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_cpu_computes_the_expected_result(case, target):
    if not can_run(target):
        pytest.skip(f"this machine cannot run {target}")
    check(case, on_cpu(target))
