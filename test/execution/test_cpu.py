"""The CPU target computes NumPy's result with each instruction set."""

import pytest

from .catalog import CASES
from .check import check
from .cpu import TARGETS, can_run, on_cpu
from .matrix import marks

WIDE = [target for target in TARGETS if target != "cpu-portable" and can_run(target)]
# Without the processor's own FMA, most sources take long to compile.
QUICK_WHEN_PORTABLE = {"barriers", "collectives", "control", "floats", "memrefs", "vectors"}


def pair(case, target):
    slow = [pytest.mark.slow] * (case.source.stem not in QUICK_WHEN_PORTABLE)
    own = marks(case.source, target, WIDE) if target in WIDE else slow
    return pytest.param(case, target, id=f"{case.name}-{target}", marks=own)


@pytest.mark.parametrize(("case", "target"), [pair(case, it) for case in CASES for it in TARGETS])
def test_cpu_computes_the_expected_result(case, target):
    if not can_run(target):
        pytest.skip(f"this machine cannot run {target}")
    check(case, on_cpu(target))
