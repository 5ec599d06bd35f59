"""Random kernels give the same bits in CPython, on the CPU, and as PTX in the simulator."""

import os
from dataclasses import replace

import numpy as np
import oven
import pytest

from .case import Case, Output
from .check import at_launch, check
from .cpu import TARGETS, can_run, on_cpu
from .cpython import in_cpython
from .random_kernels import INPUTS, SLOTS, kernel_source
from .simulator import simulate

SEEDS = range(*map(int, os.environ.get("OVEN_SEEDS", "0:8").split(":")))
STATEMENTS = int(os.environ.get("OVEN_STATEMENTS", "7"))
BLOCKS = (64, 1, 1), (45, 1, 1), (16, 3, 1), (5, 3, 4), (32, 2, 2), (1, 1, 1), (9, 7, 1)


@pytest.mark.filterwarnings("ignore::oven.KernelWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_cpu_and_simulator_agree_with_cpython(seed, tmp_path):
    source, block = tmp_path / "random.py", BLOCKS[seed % len(BLOCKS)]
    source.write_text(kernel_source(seed, STATEMENTS))
    random, slots = np.random.default_rng(seed), 2 * np.prod(block) * SLOTS
    inputs = random.integers(-20, 50, INPUTS, np.int32), random.standard_normal(INPUTS, np.float32)
    outputs = Output(np.empty(slots, np.int32)), Output(np.empty(slots, np.float32))
    arguments = *inputs, *outputs, np.int32(3)
    case = Case(source=source, kernel="kernel", grid=(1, 2, 1), block=block, arguments=arguments)

    expected = [at_launch(argument) for argument in arguments]
    in_cpython(case, expected)
    case = replace(case, arguments=(*inputs, *map(Output, expected[2:4]), np.int32(3)))
    check(case, simulate(oven.compile(source, "sm_90", cache=False).ptx))
    targets = list(filter(can_run, TARGETS))
    check(case, on_cpu(targets[seed % len(targets)]))
