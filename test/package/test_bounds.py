"""A launch on the CPU stops before any access that would leave its argument or array."""

import random
import re

import numpy as np
import oven
import oven.language as ol
import pytest

from .importing import imported


def fault(launch, *arguments):
    with pytest.raises(oven.KernelError) as raised:
        launch(*arguments)
    assert raised.value.kinds == ("out-of-bounds",)
    return str(raised.value)


def floats(count):
    return np.arange(count, dtype=np.float32)


@ol.kernel
def fill(target: ol.ptr):
    y = ol.get_bid_x() * ol.get_bdim_y() + ol.get_tid_y()
    target[y * ol.get_bdim_x() + ol.get_tid_x()] = 1


@pytest.mark.parametrize(
    ("grid", "block", "length", "who"),
    [
        (1, 32, 8, "block [0, 0, 0], thread [8, 0, 0]"),
        (1, 32, 0, "block [0, 0, 0], thread [0, 0, 0]"),
        (3, (37, 2), 221, "block [2, 0, 0], thread [36, 1, 0]"),
        (1, (3, 5), 13, "block [0, 0, 0], thread [1, 4, 0]"),
    ],
)
def test_a_store_past_a_view_names_all_and_touches_nothing_beyond(grid, block, length, who):
    whole = np.zeros(300, np.float32)
    message = fault(fill[grid, block], whole[:length])
    assert re.match(rf".*test_bounds.py:\d+:5: out of bounds in {re.escape(who)}", message)
    assert f"it writes `target[{length}]`, but `target` has {length} elements" in message
    assert not whole[length:].any()
    fill[grid, block](whole)
    assert whole.sum() == grid * np.prod(block)


def test_the_checks_can_be_turned_off():
    whole = np.zeros(64, np.float32)
    fill.with_options(checked=False)[1, 32](whole[:8])
    assert whole.sum() == 32


@ol.kernel
def lookup(T: ol.constexpr, table: ol.ptr, keys: "ol.ptr[T]", out: ol.ptr, n: int):  # noqa: F821
    if ol.get_tid_x() < n:
        out[ol.get_tid_x()] = table[keys[ol.get_tid_x()]]


@pytest.mark.parametrize(
    "key", [np.int32(-1), np.int32(2**31 - 1), np.uint8(200), np.int64(2**62), np.int64(-(2**63))]
)
def test_a_far_key_is_a_fault_only_in_an_active_lane(key):
    keys, out = np.array([3, 9, key], key.dtype), np.zeros(3, np.float32)
    lookup[1, 32](key.dtype, floats(10), keys, out, 2)
    assert list(out) == [3, 9, 0]
    message = fault(lookup[1, 32], key.dtype, floats(10), keys, out, 3)
    assert f"thread [2, 0, 0]: it reads `table[{key}]`" in message


FORMS = [
    # The statement, the greatest `i` that is right, and what the next one does.
    ("q[0] = (p + 3)[i]", 4, "reads `p[8]`"),
    ("q[0] = p[3 - i]", 3, "reads `p[-1]`"),
    ("q[0] = (p + t)[i]", 4, "reads `p[8]`"),
    ("q[0] = (p + t * t % 4)[i]", 6, "reads `p[8]`"),
    ("q[0] = ol.vload(p, 4 * i)[0]", 1, "reads `p[8:12]`"),
    ("q[0] = ol.vload(p + 4, 4, limit=i)[0]", 4, "reads `p[8]`"),
    ("q[0] = ol.ptr[ol.u8](p)[i]", 31, "reads `p[32]`, but `p` has 32 elements"),
    ("q[0] = ol.ptr[ol.f32](ol.ptr[ol.u8](p) + 2)[i]", 6, "reads `p[7]`"),
    ("ol.atomic_add(p, i, 1)", 7, "updates `p[8]`"),
    ("ol.atomic_store(p, i + t, 1)", 4, "writes `p[8]`"),
    ("tile[1, i] = 1", 7, "writes `tile[:, 8]`, but dimension 1 of `tile` has 8 elements"),
    ("tile[i, t] = 1", 3, "writes `tile[4]`, but dimension 0 of `tile` has 4 elements"),
    ("tile[1, t + 2 - i] = 1", 2, "writes `tile[:, -1]`"),
    ("q[0] = third(tile[i], t)", 3, "called at"),
    ("ol.store(1, tile, i)", 31, "writes `tile[32]`, but `tile` has 32 elements"),
    ("row = tile[i]\n    if i != 3 and i != 4:\n        row[0] = 1", 4, "writes `tile[5]`"),
    ("(tile[i] if p[0] == 0 else other[0])[t] = 1", 3, "`tile` has 32 elements"),
    ("own[i] = 1", 3, "writes `own[4]`, but `own` has 4 elements"),
    ("own[i + t] = 1", 0, "writes `own[4]`"),
    ("q[0] = ol.load(own, i)", 3, "reads `own[4]`"),
    ("region[i] = 1", 9, "writes `region[10]`, but `region` has 10 elements"),
    ("q[0] = PRIMES[i]", 3, "`PRIMES` has 4 elements"),
    ("q[0] = (p[0], p[1], p[2])[i]", 2, "`tuple` has 3 elements"),
    ("only = (p[0],)\n    q[0] = only[-i]", 1, "reads `only[-1]`"),
    ("many = (ol.vload(p, 0),) * 40\n    q[0] = many[i + t][0]", 36, "reads `many[40]`"),
    ("q[0] = third((t, 1.5), ol.u8(i))", 1, "reads `row[2]`"),
    ("v = ol.vload(p, 0)\n    v[i] = 1\n    q[0] = v[0]", 3, "writes `v[4]`"),
    ("v = ol.vload(p, 0)\n    q[0] = v[i]", 3, "reads `v[4]`"),
    ("q[0] = ol.vload(p, 0)[i]", 3, "reads `vector[4]`"),
    ("q[0] = (p if t % 2 else q)[i]", 7, "thread [1, 0, 0]: it reads `p[8]`"),
    ("for _ in range(3):\n        p, q = q, p\n    q[i] = 1", 7, "writes `p[8]`"),
    ("for _ in range(i):\n        p += 1\n    q[0] = p[0]", 7, "reads `p[8]`"),
    ("while p[0] < i:\n        p += 1", 7, "reads `p[8]`"),
    ("for k in range(i):\n        q[0] += p[k]", 8, "reads `p[8]`"),
    ("for k in range(i):\n        q[t] += p[t + 2 * k]", 3, "thread [2, 0, 0]: it reads `p[8]`"),
    ("for k in range(6, -i, -2):\n        q[0] += p[k]", 2, "reads `p[-2]`"),
    ("for k in range(99):\n        if k == i:\n            return\n        p[k] = 1", 8, "`p[8]`"),
    ("for k in range(99):\n        if k < i:\n            p[k] = 1", 8, "writes `p[8]`"),
    ("for k in range(t, i, 4):\n        p[k] = 1", 8, "writes `p[8]`"),
    ('ol.intrinsic("llvm.memset", None, p + 1, ol.i8(0), i, False)', 28, "writes `p[33]`"),
    ('ol.intrinsic("llvm.memcpy", None, q, p + i, ol.i64(4), False)', 7, "reads `p[36]`"),
    ("ol.store_tile(ol.accumulator((2, 4)), p, 0, i)", 4, "writes `p[8]`"),
    ("ol.copy_tile(tile, p, 2, 8, rows=1, cols=i)", 6, "reads `p[8]`"),
]
KERNEL = """\
import oven.language as ol
PRIMES = (2, 3, 5, 7)
def third(row, column):
    return row[column]
@ol.kernel(block=4)
def touch(p: ol.ptr, q: ol.ptr, i: int):
    tile, other, own, t = ol.smem((4, 8)), ol.smem((4, 8)), ol.local(4), ol.get_tid_x()
    region = ol.smem()
    {}
"""


@pytest.mark.parametrize(("statement", "last", "words"), FORMS, ids=[it[0] for it in FORMS])
def test_each_form_of_access_reaches_its_end_and_no_further(tmp_path, statement, last, words):
    (tmp_path / "k.py").write_text(KERNEL.format(statement))
    launch = imported(tmp_path / "k.py").touch[1, 4, 40]
    # The two lie side by side, so that leaving one would land in the other.
    launch(*np.split(floats(32), [8]), last)
    assert words in fault(launch, *np.split(floats(32), [8]), last + 1)


@ol.kernel
def asserting(p: ol.ptr, n: int):
    for k in range(n):
        assert k < 4, "too far"
        p[k] = 1


def test_an_assertion_that_comes_first_is_the_one_that_fails():
    with pytest.raises(oven.KernelError, match="too far"):
        asserting[1, 1](floats(4), 9)


def random_index(rng, names, depth):
    if depth == 0:
        return rng.choice([*names, str(rng.randrange(9))])
    left, right = (random_index(rng, names, rng.randrange(depth)) for _ in range(2))
    constant = rng.choice([2, 3, 4, 7])
    forms = [f"{left} {sign} {right}" for sign in "++-*&|^"]
    forms += [f"{left} {sign} {constant}" for sign in ("*", "//", "%", ">>", "<<")]
    return f"({rng.choice([*forms, f'min({left}, {right})', f'max({left}, {right})'])})"


@pytest.mark.parametrize("seed", range(24))
def test_a_random_access_faults_exactly_if_python_finds_it_outside(tmp_path, seed):
    """This holds the dropped, hoisted and batched tests to the plain meaning."""
    rng = random.Random(seed)
    threads, guard = rng.choice([5, 32, 40]), rng.choice(["True", "t < 3", "t > 1", "k % 2 == 0"])
    loop = rng.choice(
        ["range(3)", "range(n)", "range(1, 9, 3)", "range(t, 50, 32)", "range(n, 0, -1)"]
    )
    indices = [f"({random_index(rng, 'ttkn', 3)} + t * 0)" for _ in range(2)]
    reached = [
        eval(index, {"t": t, "k": k, "n": 4})
        for t in range(threads)
        for k in eval(loop, {"t": t, "n": 4})
        if eval(guard, {"t": t, "k": k})
        for index in indices
    ]
    shift, needed = -min(reached), max(reached) - min(reached) + 1
    (tmp_path / "k.py").write_text(f"""\
import oven.language as ol
@ol.kernel
def k(p: ol.ptr, n: int, LENGTH: ol.constexpr, SHIFT: ol.constexpr):
    memory, t = ol.local(LENGTH) if LENGTH else p, ol.get_tid_x()
    for k in {loop}:
        if {guard}:
            memory[{indices[0]} + SHIFT] = memory[{indices[1]} + SHIFT]
""")
    launch = imported(tmp_path / "k.py").k[1, threads]
    for is_local in {False, needed > 1}:
        launch(floats(needed), 4, needed * is_local, shift)
        assert f"[{needed - 1}]" in fault(
            launch, floats(needed - 1), 4, (needed - 1) * is_local, shift
        )
    assert "[-1]" in fault(launch, floats(needed), 4, 0, shift - 1)
