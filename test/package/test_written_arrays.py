"""A read-only array suits exactly the parameters that a kernel cannot write through."""

import re

import numpy as np
import oven
import oven.language as ol
import pytest


def crossed(a, b):
    return b, a


def crossed_twice(a, b):
    c, d = crossed(a, b)
    return crossed(c, d)


def advanced(p, n):
    return p + n


@ol.kernel
def for_loop(x: ol.ptr, y: ol.ptr, n: int):
    for _ in range(n):
        y[0] = x[0]
        x += 1
        y += 1


@ol.kernel
def while_loop(x: ol.ptr, y: ol.ptr, n: int):
    while n > 0:
        y[0] = x[0]
        x += 1
        y += 1
        n -= 1


@ol.kernel
def branch(x: ol.ptr, y: ol.ptr, n: int):
    if n > 1:
        y[0] = x[0]
        x += 1
        y += 1
    for i in range(n - 1):
        y[i] = x[i]


@ol.kernel
def two_results(x: ol.ptr, y: ol.ptr, n: int):
    target, source = crossed(x, y)
    for i in range(n):
        target[i] = source[i]


@ol.kernel
def nested_helpers(x: ol.ptr, y: ol.ptr, n: int):
    source, target = crossed_twice(x, y)
    for i in range(n):
        target[i] = source[i]


@ol.kernel
def one_helper_for_both(x: ol.ptr, y: ol.ptr, n: int):
    for i in range(n):
        advanced(y, i)[0] = advanced(x, i)[0]


@ol.kernel
def atomic_loads(x: ol.ptr, y: ol.ptr, n: int):
    for i in range(n):
        y[i] = ol.atomic_load(x, i, order="acquire")


@ol.kernel
def swap_in_for(x: ol.ptr, y: ol.ptr, n: int):
    for _ in range(n):
        y[0] = x[0]
        x, y = y, x


@ol.kernel
def swap_in_while(x: ol.ptr, y: ol.ptr, n: int):
    while n > 0:
        y[0] = x[0]
        x, y = crossed(x, y)
        n -= 1


@ol.kernel
def swap_in_branch(x: ol.ptr, y: ol.ptr, n: int):
    if n > 1:
        x, y = y, x
    y[0] = x[0]


@ol.kernel
def loop_that_may_not_run(x: ol.ptr, y: ol.ptr, n: int):
    for _ in range(n):
        x = y
    x[0] = 1.0


@ol.kernel
def second_call(x: ol.ptr, y: ol.ptr, n: int):
    source = advanced(x, n)
    advanced(source, -1)[0] = y[0]


@ol.kernel
def atomic_store(x: ol.ptr, y: ol.ptr, n: int):
    ol.atomic_store(x, 0, ol.atomic_load(x, 1))


VALUES = np.arange(1, 5, dtype=np.float32)


def mapped(folder, shift=0):
    """The values in pages that cannot be written."""
    (folder / "values").write_bytes(bytes(shift) + VALUES.tobytes())
    return np.memmap(folder / "values", np.float32, "r", offset=shift)


@pytest.mark.parametrize(
    "copy", [for_loop, while_loop, branch, two_results, nested_helpers, one_helper_for_both]
)
def test_a_source_that_travels_with_its_target_is_only_read(copy, tmp_path):
    source, target = mapped(tmp_path), np.zeros_like(VALUES)
    copy[1, 1](source, target, 4)
    assert target.tolist() == VALUES.tolist()
    with pytest.raises(ValueError, match="read-only"):
        copy[1, 1](target, source, 4)


@pytest.mark.parametrize(
    "kernel",
    [swap_in_for, swap_in_while, swap_in_branch, loop_that_may_not_run, second_call, atomic_store],
)
def test_a_pointer_that_can_reach_a_store_is_written(kernel, tmp_path):
    with pytest.raises(ValueError, match="read-only"):
        kernel[1, 1](mapped(tmp_path), np.zeros_like(VALUES), 4)


@pytest.mark.parametrize("shift", [0, 1])
def test_an_atomic_load_writes_nothing(shift, tmp_path):
    target = np.zeros_like(VALUES)
    atomic_loads[1, 1](mapped(tmp_path, shift), target, 4)
    assert target.tolist() == VALUES.tolist()


@ol.kernel
def load_each_type(a: ol.ptr[ol.i32], b: ol.ptr[ol.i64], c: ol.ptr, d: ol.ptr[ol.f64]):
    ol.atomic_load(a, 0)
    ol.atomic_load(b, 0, order="acquire")
    ol.atomic_load(c, 0, order="acquire")
    ol.atomic_load(d, 0)


def test_an_atomic_load_is_a_load_on_gpus():
    ptx = oven.compile(load_each_type, "sm_75").ptx
    assert len(re.findall(r"\bld\.relaxed", ptx)) == 4 and not re.search(r"\b(atom|red)\.", ptx)
    amdgcn = oven.compile(load_each_type, "gfx942").amdgcn
    assert amdgcn.count("global_load") == 4 and "_atomic_" not in amdgcn
