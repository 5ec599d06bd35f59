"""The paths that only large kernels take on the CPU: functions that are split, helpers that stay
out of line, code that is shared, and arithmetic that has only a masked copy."""

import re
from textwrap import indent

import numpy as np
import oven
import pytest

from .importing import imported
from .test_bounds import fault
from .test_interrupt import interrupted

HEAD = "import oven.language as ol\n"


@pytest.fixture
def written(tmp_path):
    """Imports a kernel `k`. Also gives a way to find the number of a line by its text."""

    def written(source):
        path, lines = tmp_path / "large.py", (HEAD + source).splitlines()
        path.write_text(HEAD + source)
        return imported(path).k, lambda text: [text in line for line in lines].index(True) + 1

    return written


def has_function(cache, name):
    return any(name.encode() in file.read_bytes() for file in cache.rglob("*") if file.is_file())


def numbers(count, limit=2**32):
    return np.random.default_rng(count).integers(0, limit, count, np.uint32)


def test_a_split_kernel_keeps_its_barriers_returns_and_bounds(written, cache):
    steps, threads = 48, 45
    step = """
    s[t] = v
    ol.barrier()
    v = v * 3 + s[{partner}]
    ol.barrier()
    for j in range(v & 3):
        v += x[j + {k}]
    if t == {leaver}:
        out[t] = v
        return"""
    kernel, line = written(
        """
@ol.kernel
def k(x: ol.ptr[ol.u32], out: ol.ptr[ol.u32], halves: ol.ptr[ol.f16]):
    t, s = ol.get_tid_x(), ol.smem(64, dtype=ol.u32)
    v, half = ol.u32(t), halves[t]"""
        + "".join(step.format(k=k, partner=k % 5, leaver=60 - k) for k in range(steps))
        + "\n    out[t], halves[t] = v, half + half\n"
    )
    x, v = numbers(steps + 2), np.arange(threads, dtype=np.uint32)
    expected = np.zeros_like(v)
    for k in range(steps):
        v = v * 3 + v[k % 5]
        v += np.cumsum([0, *x[k : k + 3]], dtype=np.uint32)[v & 3]
        expected[: 61 - k] = v[: 61 - k]
    out, halves = np.zeros_like(v), np.arange(threads, dtype=np.float16)
    kernel[1, threads](x, out, halves)
    assert has_function(cache, "_piece")
    np.testing.assert_array_equal(out, expected)
    assert list(halves) == [t if t > 60 - steps else 2 * t for t in range(threads)]

    message = fault(kernel[1, threads], x, out[:44], halves)
    assert f"large.py:{line('t == 44') + 1}:9: out of bounds" in message
    assert "thread [44, 0, 0]: it writes `out[44]`" in message


HELPERS = (
    """
def inner(table, v, turns):
    for _ in range(turns):
        v = v * 5 + 1
    assert turns >= 0, 'backwards'
"""
    + "".join(f"    if v & {2**k}:\n        v += table[(v >> 8) % 16 + {k}]\n" for k in range(8))
    + """    return v

def outer(table, row, v, turns):
    t = ol.get_tid_y() * ol.get_bdim_x() + ol.get_tid_x()
    if v % 5 == 0:
        return v + 1, 1.0
"""
    + "".join(f"    if v & {2**k}:\n        v = v * 7 + {k}\n" for k in range(8))
    + """    row[t] = v
    v = inner(table, v, turns)
    return inner(table + 1, v, turns), 2.0

@ol.kernel
def k(table: ol.ptr[ol.u32], rows: ol.ptr[ol.u32], out: ol.ptr[ol.u32], turns: ol.i64):
    t = ol.get_tid_y() * ol.get_bdim_x() + ol.get_tid_x()
    v = out[t]
"""
    + "".join(
        f"    v, paid = outer(table, rows + {64 * k}, v, turns)\n    v += ol.u32(paid)\n"
        for k in range(10)
    )
    + "    out[t] = v\n"
)


def through_helpers(table, rows, t, v):
    """What one thread of that kernel gives, with two turns."""
    for call in range(10):
        if v % 5 == 0:
            v = (v + 2) % 2**32
            continue
        for k in range(8):
            v = (v * 7 + k) % 2**32 if v & 2**k else v
        rows[64 * call + t] = v
        for start in range(2):
            v = (v * 25 + 6) % 2**32
            for k in range(8):
                v = (v + int(table[start + (v >> 8) % 16 + k])) % 2**32 if v & 2**k else v
        v = (v + 2) % 2**32
    return v


@pytest.mark.parametrize(("block", "checked"), [((21, 3), True), ((32, 2), False)])
def test_helpers_that_stay_out_of_line_give_the_same_results(written, cache, block, checked):
    kernel = written(HELPERS)[0].with_options(checked=checked)
    table, out = numbers(24), numbers(block[0] * block[1])
    rows, expected_rows = np.zeros((2, 640), np.uint32)
    expected = [through_helpers(table, expected_rows, t, int(v)) for t, v in enumerate(out)]
    kernel[1, block](table, rows, out, 2)
    assert has_function(cache, "inner_x") and has_function(cache, "outer_x")
    assert list(out) == expected
    np.testing.assert_array_equal(rows, expected_rows)


def test_helpers_that_stay_out_of_line_fail_as_others_do(written):
    kernel, line = written(HELPERS)
    launch, table, rows = kernel[1, 64], numbers(24), np.zeros(640, np.uint32)

    def places(message):
        return [int(number) for number in re.findall(r"large.py:(\d+)", message)]

    message = fault(launch, table, rows[: 7 * 64], numbers(64), 2)
    assert places(message) == [line("row[t] = v"), line("rows + 448")]
    assert "but `rows` has 448 elements" in message
    message = fault(launch, table[:23], rows, numbers(64), 2)
    assert places(message)[:2] == [line("% 16 + 7]"), line("inner(table + 1")]
    assert "it reads `table[23]`" in message

    with pytest.raises(oven.KernelError, match="backwards"):
        launch(table, rows, numbers(64), -1)
    with interrupted():
        launch(table, rows, numbers(64), 2**62)


def test_shared_code_takes_each_op_s_own_constants(written, cache):
    steps, threads = 14, 37
    step = """
    v += table[v % {size}] + table[t * {stride}]
    wide = (wide + ol.u64(v)) * 6364136223846793005 % {prime}
    ol.atomic_add(counts, v % 8, {stride})"""
    kernel, line = written(
        """
@ol.kernel
def k(table: ol.ptr[ol.u32], counts: ol.ptr[ol.u32], out: ol.ptr[ol.u64]):
    t = ol.get_tid_x()
    v, wide = ol.u32(t), ol.u64(t)"""
        + "".join(step.format(size=50 + k, stride=2 + k, prime=2**40 + k) for k in range(steps))
        + "\n    out[t] = wide\n"
    )
    table, t = numbers(threads * (steps + 1)), np.arange(threads)
    v, wide, expected_counts = t.astype(np.uint32), t.astype(np.uint64), np.zeros(8, np.uint32)
    for k in range(steps):
        v = v + table[v % (50 + k)] + table[t * (2 + k)]
        wide = (wide + v) * np.uint64(6364136223846793005) % np.uint64(2**40 + k)
        np.add.at(expected_counts, v % 8, 2 + k)
    counts, out = np.zeros(8, np.uint32), np.zeros(threads, np.uint64)
    kernel[1, threads](table, counts, out)
    assert has_function(cache, "oven_shared")
    np.testing.assert_array_equal(out, wide)
    np.testing.assert_array_equal(counts, expected_counts)

    message = fault(kernel[1, threads], table[: 36 * 15], counts, out)
    assert f"large.py:{line('t * 15')}:" in message
    assert "thread [36, 0, 0]: it reads `table[540]`" in message


def test_shared_code_leaves_an_intrinsic_its_immediates(written, cache):
    kernel, _ = written("""
@ol.kernel
def k(x: ol.ptr, out: ol.ptr[ol.i32]):
    t, count = ol.get_tid_x(), 0
    for step in ol.static_range(90):
        count += ol.intrinsic("llvm.is.fpclass", bool, x[t], ol.i32((2, 4, 4 + 256)[step % 3]))
    out[t] = count
""")
    out = np.zeros(4, np.int32)
    kernel[1, 4](np.float32([np.nan, -np.inf, 1, 0]), out)
    assert has_function(cache, "oven_shared")
    assert list(out) == [30, 60, 30, 0]


def test_a_deep_nest_of_loops_is_split(written, cache):
    depth, body = 11, "v = v * 3 + 1\nif v % 64 == 0:\n    return\n"
    for level in range(depth):
        body = f"for _ in range(1 + (v >> {level}) % 2):\n{indent(body, '    ')}out[t] = v\n"
    kernel, _ = written(
        "@ol.kernel\ndef k(out: ol.ptr[ol.u32]):\n"
        + indent(f"t = ol.get_tid_x()\nv = out[t]\n{body}", "    ")
    )
    out = numbers(40)
    expected = [int(v) for v in out]
    python = f"def thread(out, t):\n    v = out[t]\n{indent(body, '    ')}"
    exec(python.replace("v * 3 + 1", "(v * 3 + 1) % 2**32"), scope := {})
    for t in range(40):
        scope["thread"](expected, t)
    kernel[1, 40](out)
    assert has_function(cache, "_piece")
    assert list(out) == expected


RETURNS = "if t > 35:\n        return\n    if t == 35:\n        return\n    if True"


@pytest.mark.parametrize("guard", ["if True", "if t < 35", RETURNS], ids=["none", "if", "returns"])
def test_long_arithmetic_touches_only_what_its_threads_do(written, guard):
    mixing = "".join(f"        v = (v ^ (v >> 7)) * {2 * k + 3}\n" for k in range(80))
    kernel, _ = written(f"""
@ol.kernel
def k(x: ol.ptr[ol.u32], turns: int):
    t = ol.get_tid_x()
    {guard}:
        v = x[t]
{mixing}        for j in range(turns):
            x[64 + 64 * j + t] += v
        ol.atomic_add(x, 64 + t, 7)
{mixing}        x[t] = v
""")
    x, count = numbers(192), 37 if guard == "if True" else 35
    expected = x.reshape(3, 64).copy()
    v = expected[0, :count]
    for k in range(160):
        if k == 80:
            expected[1:, :count] += v
            expected[1, :count] += 7
        v[:] = (v ^ (v >> 7)) * (2 * (k % 80) + 3)
    kernel[1, 37](x, 2)
    np.testing.assert_array_equal(x, expected.ravel())
