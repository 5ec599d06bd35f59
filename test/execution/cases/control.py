"""Ranges, jumps out of nested loops, and variables whose type depends on the path."""

import numpy as np

from ..case import KERNELS, Case, Output, poison
from ..kernels.control_helpers import nested, search, unrolled, walk

LOW, HIGH = -(2**31), 2**31 - 1


def case(kernel, inputs, expected):
    return Case(
        source=KERNELS / "control.py",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(len(expected), 1, 1),
        arguments=(*inputs, Output(expected)),
    )


def ranges():
    bounds = [(0, 10, 3), (10, 0, -3), (5, 5, 1), (0, 10, -1), (10, 0, 1), (0, 10, 0), (10, 0, 0)]
    # The step past the last value, or the distance between the bounds, does not fit an i32.
    bounds += [(HIGH - 5, HIGH, 4), (LOW + 5, LOW, -4), (LOW, HIGH, HIGH), (HIGH, LOW, LOW)]
    expected = [walk(start, stop, step) if step else (0, -1) for start, stop, step in bounds]
    return case("ranges", [np.array(bounds, np.int32)], np.array(expected, np.int32))


def jumps():
    expected = np.array([search(n) for n in range(48)], np.int32)
    expected[9::10] = poison(1, np.int32)
    return case("jumps", [], expected)


def loops():
    return case("loops", [], np.array([(unrolled(n), nested(n)) for n in range(32)], np.int32))


def long_chain():
    expected = np.array([i + 1 if i < 35 else -i for i in range(40)], np.int32)
    expected[:1] = poison(1, np.int32)
    return case("long_chain", [], expected)


def joins():
    i = np.arange(8)
    small = (200 + i).astype(np.uint8)
    x = np.random.default_rng(0).standard_normal(8, np.float32)
    columns = [
        np.cumsum(small) - small,
        np.where(i % 2, x.astype(np.float64) / 3, small),
        x * 2 ** (i % 3),
        np.tile([3, 0.5, -1, 4], 2),
    ]
    return case("joins", [small, x], np.stack(columns, axis=1))


CASES = [ranges(), jumps(), loops(), long_chain(), joins()]
