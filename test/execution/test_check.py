"""`check` itself fails when it should; otherwise the other tests would prove nothing."""

from pathlib import Path

import numpy as np
import pytest

from .case import Case, Output
from .check import check

ULP_OF_ONE = 2.0**-23
LARGEST = np.finfo(np.float32).max


def case_expecting(value, ulps=0):
    arguments = np.zeros(1, np.float32), Output(np.array([value], np.float32))
    shape = 1, 1, 1
    return Case(
        source=Path("k"), kernel="k", grid=shape, block=shape, arguments=arguments, ulps=ulps
    )


def writing(value, *positions):
    def execute(case, arguments):
        for position in positions:
            arguments[position][0] = value

    return execute


@pytest.mark.parametrize(
    ("expected", "ulps", "accepted", "rejected"),
    [
        (1, 0, 1, 1 + ULP_OF_ONE),
        (1, 2, 1 + 2 * ULP_OF_ONE, 1 + 3 * ULP_OF_ONE),
        (-1, 2, -1 + ULP_OF_ONE, -1 + 1.5 * ULP_OF_ONE),
        (0.0, 2, 0.0, -0.0),
        (np.inf, 2, np.inf, LARGEST),
        (LARGEST, 2, LARGEST, np.inf),
        (np.nan, 2, -np.nan, np.inf),
        (1, 2, 1, np.nan),
    ],
)
def test_tolerance_separates_right_from_wrong(expected, ulps, accepted, rejected):
    case = case_expecting(expected, ulps)
    check(case, writing(accepted, 1))
    with pytest.raises(AssertionError, match="output 1: 1 of 1 elements"):
        check(case, writing(rejected, 1))


@pytest.mark.parametrize("expected", [0.0, np.nan])
def test_unwritten_output_fails(expected):
    with pytest.raises(AssertionError, match="never written"):
        check(case_expecting(expected), writing(expected))


def test_changed_input_fails():
    with pytest.raises(AssertionError, match="input 0 was changed"):
        check(case_expecting(1), writing(1, 0, 1))
