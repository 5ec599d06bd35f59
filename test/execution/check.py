"""The one check that every case goes through, whatever compiled it and whatever runs it."""

from collections.abc import Callable

import numpy as np

from .case import Argument, Case, Output, poison

LaunchArgument = np.ndarray | np.generic

# Launches the case's kernel on the given arguments, and updates their arrays in place.
Executor = Callable[[Case, list[LaunchArgument]], None]

_MISMATCHES_SHOWN = 5


def check(case: Case, execute: Executor) -> None:
    launched = [at_launch(argument) for argument in case.arguments]
    execute(case, launched)
    for position, (argument, actual) in enumerate(zip(case.arguments, launched, strict=True)):
        if isinstance(argument, Output):
            label = f"{case.name}: output {position}"
            _check_output(label, np.asarray(actual), argument.expected, case.ulps)
        elif actual.tobytes() != argument.tobytes():
            raise AssertionError(f"{case.name}: input {position} was changed")


def at_launch(argument: Argument) -> LaunchArgument:
    if isinstance(argument, Output):
        return poison(argument.expected.size, argument.expected.dtype).reshape(
            argument.expected.shape
        )
    return argument.copy()


def _check_output(label: str, actual: np.ndarray, expected: np.ndarray, ulps: int) -> None:
    actual, expected = actual.ravel(), expected.ravel()
    if expected.dtype.kind == "c":
        actual, expected = actual.view(actual.real.dtype), expected.view(expected.real.dtype)
    if expected.dtype.kind in "biu":
        matches = actual == expected
    else:
        matches = _floats_match(actual, expected, ulps)
    wrong = np.flatnonzero(~matches)
    if wrong.size == 0:
        return

    unwritten = _bits(actual) == _bits(poison(1, actual.dtype))
    lines = [f"{label}: {wrong.size} of {expected.size} elements are off by over {ulps} ulp"]
    for i in wrong[:_MISMATCHES_SHOWN]:
        found = "never written" if unwritten[i] else str(actual[i])
        lines.append(f"  [{i}] is {found}, expected {expected[i]!s}")
    raise AssertionError("\n".join(lines))


def _floats_match(actual: np.ndarray, expected: np.ndarray, ulps: int) -> np.ndarray:
    """Any NaN matches any other. No tolerance excuses a wrong sign or a wrong infinity."""
    # Neighbouring floats of one sign have neighbouring bit patterns.
    pair = _bits(actual), _bits(expected)
    distance = np.maximum(*pair) - np.minimum(*pair)
    finite = np.isfinite(actual) & np.isfinite(expected)
    close = finite & (np.signbit(actual) == np.signbit(expected)) & (distance <= ulps)
    return (distance == 0) | close | (np.isnan(actual) & np.isnan(expected))


def _bits(values: np.ndarray) -> np.ndarray:
    return values.view(f"u{values.itemsize}")
