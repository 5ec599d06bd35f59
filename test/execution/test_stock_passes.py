"""Kernels mean the same after MLIR's own passes."""

from dataclasses import replace

import pytest

from .catalog import CASES
from .check import check
from .cpu import on_cpu
from .routes import oven, oven_opt
from .simulator import simulate

PASSES = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--inline",
    "--canonicalize",
    "--cse",
    "--loop-invariant-code-motion",
)
QUICK = {"memrefs.mlir", "memref_tiles.mlir"}
SLOW = {"arrays.mlir", "barriers.mlir", "exits.mlir", "atomics.py", "collectives.py", "tiles.py"}


@pytest.mark.parametrize(
    "name", [*sorted(QUICK), *(pytest.param(name, marks=pytest.mark.slow) for name in sorted(SLOW))]
)
def test_a_kernel_survives(name, tmp_path):
    cases = [case for case in CASES if case.source.name == name]
    source = tmp_path / "after.mlir"
    source.write_text(oven_opt(cases[0].source, *PASSES))
    for case in cases:
        check(replace(case, source=source), on_cpu())
        check(replace(case, source=source), simulate(oven(source, "sm_90")))
