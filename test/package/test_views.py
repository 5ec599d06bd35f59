"""What a kernel does with an `ol.array`, against NumPy, and which of its checks remain."""

import contextlib
import importlib.util
import itertools
import os
import random

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

CUBE = np.arange(5 * 6 * 7, dtype=np.int32).reshape(5, 6, 7)


@pytest.fixture
def define(tmp_path):
    numbers = itertools.count()

    def define(text):
        file = tmp_path / f"kernel{next(numbers)}.py"
        file.write_text(f"import oven.language as ol\n{text}")
        spec = importlib.util.spec_from_file_location(file.stem, file)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module

    return define


VIEWS = [
    "a[1]",
    "a[-1, :, ::-1]",
    "a[:, 2].T",
    "a[..., -3]",
    "a[1:-1, 9:, 0]",
    "a[4:0:-3, -99:99:4, 1]",
    "a[None, 2, 3]",
    "a.T[2][::2][1:]",
    "a[n, n - 5 : n + 2, :n]",
    "(a[0] if n > 2 else a[:, :, 1].T)",
]


@pytest.mark.parametrize("source", ["cube", "ol.smem", "ol.local"])
def test_views_are_numpys(source, define):
    copies = "".join(
        f"    copy({view}, out[{number}], shapes[{number}])\n" for number, view in enumerate(VIEWS)
    )
    fill = "    for i in range(210):\n        a.ptr[i] = i\n" * (source != "cube")
    module = define(f"""
def copy(view, out, shape):
    shape[0], shape[1], shape[2] = *view.shape, view.size + view.ndim
    for y in range(len(view)):
        for x in range(view.shape[1]):
            out[y, x] = view[y, x]
@ol.kernel
def views(cube: ol.array, out: ol.array, shapes: ol.array, n: int):
    a = {source}{"((5, 6, 7), ol.i32)" * (source != "cube")}
{fill}{copies}""")
    cube = np.asfortranarray(CUBE[::-1])[::-1]
    for n in 1, 3:
        out, shapes = np.zeros((len(VIEWS), 7, 7), np.int32), np.zeros((len(VIEWS), 3), np.int64)
        module.views[1, 1](cube, out, shapes, n)
        for view, found, shape in zip(VIEWS, out, shapes, strict=True):
            expected = eval(view, {"a": CUBE, "n": n})
            assert list(shape) == [*expected.shape, expected.size + 2], view
            assert_array_equal(found[: shape[0], : shape[1]], expected, view)


def test_a_slice_with_run_time_bounds_is_pythons():
    @ol.kernel
    def slices(a: ol.array, bounds: ol.array, out: ol.array):
        (i,) = ol.position(1)
        part = a[bounds[i, 0] : bounds[i, 1] : bounds[i, 2]]
        out[i, 0], out[i, 1] = len(part), part[-1] if len(part) else -1

    ends = [-(2**63), *range(-7, 8), 2**63 - 1]
    bounds = np.array(list(itertools.product(ends, ends, [-9, -2, -1, 1, 3, 2**62])))
    a, out = np.arange(5), np.zeros((len(bounds), 2), np.int64)
    slices.over(len(bounds))(a, bounds, out)
    parts = [list(a)[slice(*it)] for it in bounds.tolist()]
    assert out.tolist() == [[len(part), part[-1] if part else -1] for part in parts]
    with pytest.raises(oven.KernelError, match="step is 0"):
        slices.over(1)(a, np.zeros((1, 3), np.int64), out)


@pytest.mark.parametrize("view", [np.s_[:, :8], np.s_[:, 1:8], np.s_[::-1, ::2]])
def test_vectors_are_clipped_to_the_shape(view):
    @ol.kernel
    def move(a: ol.array, b: ol.array, seen: ol.array):
        y, x = ol.position(2)
        v = ol.vload(a, (y - 1, x - 4))
        ol.vstore(v, seen, (y, x, 0))
        if x % 4 == 1:
            ol.vstore(v, b, (y - 1, x - 4))

    a, whole = (
        np.arange(1, 37, dtype=np.float32).reshape(3, 12)[view],
        np.zeros((3, 12), np.float32),
    )
    seen = np.zeros((5, 16, 4), np.float32)
    for launch in move.check.over((5, 16)), move.over((5, 16)):
        launch(a, whole[view], seen)
    padded = np.pad(a, [(1, 1), (4, 15 - a.shape[1])])
    assert_array_equal(seen, np.lib.stride_tricks.sliding_window_view(padded, 4, 1))
    assert_array_equal(whole[view], a)
    assert whole.sum() == a.sum()


def test_an_atomic_takes_coordinates_and_checks_them():
    @ol.kernel
    def count(pairs: ol.array, counts: ol.array):
        (i,) = ol.position(1)
        ol.atomic_add(counts, (pairs[i, 0], pairs[i, 1]), 1)

    counts = np.zeros((3, 2), np.int32).T
    count.over(3)(np.array([[0, 2], [1, 0], [0, 2]]), counts)
    assert counts.tolist() == [[0, 0, 2], [1, 0, 0]]
    for outside in [0, 3], [-1, 0]:
        with pytest.raises(oven.KernelError, match="an index of `counts` is out of bounds"):
            count.over(1)(np.array([outside]), counts)


SETTLED = [
    "if i < len(a): a[i] = 0",
    "if 0 < i < len(a) - 1: a[i] = a[i - 1] + a[i + 1]",
    "if i >= len(a) or i == 7: return\n    a[i] = 0",
    "for k in range(len(a) - 1, -1, -2): a[k] = 0",
    "for k in range(9):\n        if k >= len(a): break\n        a[k] = 0",
    "if len(a) > 0: a[(i - 1) % len(a)] = a[min(i, len(a) - 1)] + a[-1]",
    "if i < 2 * (len(a) // 2) and len(a) < 99: a[i // 2] = 0",
    "assert len(a) > 7\n    a[n & 7] = 0",
    "if i < len(a): (lambda b, k: ol.atomic_add(b, k, 1))(a, i)",
]
KEPT = ["a[i] = 0", "if i <= len(a): a[i] = 0", "if n < len(a): a[n] = 0", "a[n % len(a)] = 0"]


@pytest.mark.parametrize("body", SETTLED + KEPT)
def test_a_check_goes_where_it_can_be_proved(body):
    source = f"def k(a: ol.array[ol.i32, 1], n: int):\n    (i,) = ol.position(1)\n    {body}\n"
    assert oven.compile(source, "sm_90").llvm.count("is out of bounds") == (body in KEPT)


def index(choose, depth=2):
    if depth == 0:
        return choose(["i", "i", "k", "n", "len(a)", "len(b)", "1", "2", "3"])
    x, y = index(choose, depth - 1), index(choose, choose([0, depth - 1]))
    forms = "{} + {}", "{} - {}", "min({}, {})", "max({}, {})", "{} // 2", "{} & 3", "{} % len(b)"
    return f"({choose([*forms, '2 * {}', '{}', '{}']).format(x, y)})"


class Checked(list):
    def __getitem__(self, at):
        return super().__getitem__(at if at >= 0 else len(self))


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("OVEN_SEEDS", "0:12").split(":"))))
def test_a_launch_fails_exactly_when_an_index_is_outside(seed, define):
    choose = random.Random(seed).choice
    at, other = f"{index(choose)} + 0 * i", index(choose, 1)
    tests = [f"0 <= {at}", f"{at} < len(a)", f"{at} < len(b)", f"{at} <= n", f"{other} < i"]
    body = f"""
    for k in range({choose(["len(b)", "1, n", "n, 0, -2", "i, len(a), 3"])}):
        if not ({choose(tests)} {choose(["and", "and", "or"])} {choose(tests)}):
            {choose(["continue", "break", "return"])}
        out[i] += a[{at}]
"""
    module = define(
        f"def plain(i, a, b, out, n):{body}"
        "@ol.kernel\ndef kernel(a: ol.array, b: ol.array, out: ol.array, n: int):\n"
        f"    (i,) = ol.position(1){body}"
    )
    for count, size, limit, n in itertools.product([1, 5], [0, 4, 20], [1, 4, 6], [-1, 3, 5]):
        a, b, out, expected = np.arange(size), np.arange(limit), np.zeros(count, int), [0] * count
        try:
            for i in range(count):
                module.plain(i, Checked(a), b, expected, n)
        except IndexError:
            expected = None
        failure = pytest.raises(oven.KernelError, match="`a` is out of bounds")
        with contextlib.nullcontext() if expected else failure:
            module.kernel.over(count)(a, b, out, n)
            assert list(out) == expected, body


ASSIGNMENTS = [
    "a[1, :] = 7",
    "a[...] = n",
    "a[n] = b[0, ::-1]",
    "a[:, ::-1] = b[n]",
    "a.T[1:] = b.T[:-1]",
    "a[:, n] = 1, n, b[0, 0]",
    "a[:2, :2] = [[1, 2], (3, n)]",
    "a[:] = b[:, 1, None]",
    "a[n, 1, ...] = b[1, 2, ...]",
    "a[n:0] = b[:0]",
]


def test_a_slice_is_assigned_as_in_numpy(define):
    body = "".join(f"    a = out[{at}]\n    {line}\n" for at, line in enumerate(ASSIGNMENTS))
    module = define(f"@ol.kernel\ndef assign(out: ol.array, b: ol.array, n: int):\n{body}")
    out, expected = np.zeros((2, len(ASSIGNMENTS), 3, 4), np.int64)
    module.assign[1, 1](out, CUBE[1, :3, :4], 2)
    module.assign.__wrapped__(expected, CUBE[1, :3, :4], 2)
    assert_array_equal(out, expected)


def test_a_source_of_a_constant_shape_is_read_first():
    @ol.kernel
    def shuffle(a: ol.array):
        held = ol.local((2, 3), ol.i32)
        held[:] = a
        held[0, 1:] = held[0, :-1]
        held[1] = held[1, ::-1]
        a[:] = held

    a = np.arange(6, dtype=np.int32).reshape(2, 3)
    shuffle[1, 1](a)
    assert a.tolist() == [[0, 0, 1], [5, 4, 3]]
    with pytest.raises(oven.KernelError, match="has the shape of what is assigned"):
        shuffle[1, 1](a.T)


def test_slices_of_records_and_complex_numbers_are_assigned():
    @ol.kernel
    def fill(pairs: ol.array, z: ol.array):
        pairs[:] = 1, 2.5
        pairs[1:]["a"] = 4
        z[0] = pairs.b
        z[1, :] = 2j

    pairs, z = np.zeros(2, [("a", "i1"), ("b", "f8")]), np.zeros((2, 2), complex)
    fill[1, 1](pairs, z)
    assert (pairs.tolist(), z.tolist()) == ([(1, 2.5), (4, 2.5)], [[2.5, 2.5], [2j, 2j]])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("row = a[0]; row[1:] = a[0, :-1]", "may overlap"),
        ("a[0] = ((1, 2), (3, 4))", "more dimensions"),
        ("ol.local(3)[:] = 1, 2", "differ in shape"),
        ("a[0] += 1", "no part in arithmetic"),
        ("a[0, 0] = b[0]", "`None`, which has no items"),
    ],
)
def test_a_misuse_is_refused(line, message, define):
    module = define(f"@ol.kernel\ndef misuse(a: ol.array, b: ol.array):\n    {line}\n")
    with pytest.raises(oven.CompilationError, match=message):
        module.misuse[1, 1](CUBE[0].copy(), None)


def test_a_helper_knows_the_position():
    def place():
        y, x = ol.position(2)
        return 10 * y + x

    @ol.kernel
    def number(a: ol.array):
        a[ol.position(2)] = place()

    a = np.zeros((11, 3), np.int64)
    number.over(a.shape)(a)
    assert_array_equal(a, np.add.outer(10 * np.arange(11), np.arange(3)))


@pytest.mark.parametrize("alias", ["tuple[At, ol.f32]", "Optional[Pair]", "Pair | None"])
def test_a_file_names_the_type_of_a_parameter(alias):
    source = f"""import oven.language as ol
from typing import Optional
At = tuple[int, int]
Pair = tuple[At, ol.f32]
Alias = {alias}
@ol.kernel
def put(a: ol.array[ol.f32, 2], pair: Alias):
    a[pair[0]] = pair[1]
"""
    spelt = source.replace(": Alias", ": tuple[tuple[int, int], ol.f32]")
    assert oven.compile(source, "sm_80").ptx == oven.compile(spelt, "sm_80").ptx
