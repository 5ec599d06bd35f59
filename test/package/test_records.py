"""Records compute what CPython does, as values, arguments and the elements of arrays."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from . import record_forms
from .record_forms import FORMS, Counter, Twins, Vec, every_form


def test_live_records_agree_with_cpython():
    out = np.zeros((len(FORMS), 5, 8), np.int32)
    every_form[1, (8, 5)](out)
    for form, found in zip(FORMS, out.tolist(), strict=True):
        assert found == [[form(a, b) for a in range(8)] for b in range(5)], form.__name__


def test_a_file_gives_the_same_code():
    assert oven.compile(Path(record_forms.__file__)).mlir == oven.compile(every_form).mlir


class Point(NamedTuple):
    x: ol.f32
    y: float


@dataclass
class Body:
    alive: bool
    at: Point
    mass: ol.f64
    id: ol.i16

    def grow(self, by):
        self.mass += by


BODY = [("id", "i2"), ("at", [("x", "f4"), ("y", "f4")]), ("alive", "?"), ("mass", "f8")]


def test_fields_convert_and_print(capfd):
    @ol.kernel
    def show(out: ol.ptr[ol.f64], n: int):
        point = Point(1 / n, 1 / n)
        out[0], out[1] = point
        print(Body(n > 0, Point(n, 0.5), n, 65536 + n))

    out = np.zeros(2)
    show[1, 1](out, 3)
    assert out.tolist() == [float(np.float32(1 / 3)), 1 / 3]
    assert capfd.readouterr().out == "Body(alive=True, at=Point(x=3, y=0.5), mass=3, id=3)\n"


@ol.kernel
def step(bodies: ol.array[Body, 1], out: ol.array[Body, 1], like: Body):
    (i,) = ol.position(1)
    bodies[i].at.x += like.at.y
    bodies[i]["id"] = len(bodies[::2])
    body = bodies[i]
    body.grow(like.mass)
    out[i] = body
    out.alive[i] = like.alive


@pytest.mark.parametrize("is_aligned", [False, True])
def test_fields_lie_at_numpys_offsets(is_aligned):
    bodies = np.zeros(10, np.dtype(BODY, align=is_aligned))
    bodies["mass"], bodies["at"]["y"] = np.arange(10) / 7, np.arange(10)
    expected, out = bodies.copy(), np.zeros(5, BODY[::-1])
    step.over(5)(bodies[::-2], out, Body(True, Point(1, 2), 0.1, 0))
    expected["at"]["x"][::-2], expected["id"][::-2] = 2, 3
    assert_array_equal(bodies, expected)
    assert_array_equal(out["mass"], expected["mass"][::-2] + 0.1)
    assert_array_equal(out[["id", "at"]], expected[["id", "at"]][::-2])
    assert out["alive"].all()


def test_a_plain_array_takes_the_fields_of_its_argument():
    @ol.kernel
    def total(grid: ol.array, out: ol.array):
        (i,) = ol.position(1)
        ol.atomic_add(out["count"], 0, grid.shape[0])
        out[i].sum = sum(cell.weight * cell["v"][2] for cell in grid.T[i, 1:])

    grid = np.zeros((3, 2), [("weight", "u1"), ("v", "f4", 3)])
    grid["weight"], grid["v"] = [[1, 2], [3, 4], [5, 6]], np.arange(18).reshape(3, 2, 3)
    out = np.zeros(2, np.dtype([("sum", "f8"), ("count", "i4")], align=True))
    total.over(2)(grid, out)
    assert_array_equal(out["sum"], (grid["weight"] * grid["v"][..., 2])[1:].sum(0))
    assert out["count"].tolist() == [6, 0]


def test_shared_and_local_arrays_hold_records():
    @ol.kernel
    def mirror(bodies: ol.array[Body, 1]):
        t, shared, own = ol.get_tid_x(), ol.smem(4, Body), ol.local(2, Vec)
        shared[t], own[t % 2] = bodies[t], Vec(t, 10)
        ol.barrier()
        bodies[t] = dataclasses.replace(shared[3 - t], id=ol.shuffle_xor(own[0] + own[1], 1).x)

    bodies = np.zeros(4, BODY)
    bodies["mass"] = 1, 2, 3, 4
    mirror[1, 4](bodies)
    assert bodies[["mass", "id"]].tolist() == [(4, 1), (3, 0), (2, 3), (1, 2)]


@pytest.mark.parametrize(
    ("bodies", "like", "message"),
    [
        (np.zeros(1), None, "`bodies` must be an array of `Body`"),
        (np.zeros(1, [*BODY[:3], ("mass", "f4")]), None, "`bodies` must be an array of `Body`"),
        (np.zeros((1, 1), BODY), None, "`bodies` must have 1 dimension, not 2"),
        (np.zeros(1, BODY), Vec(1), "`like` must be a `Body`, not a record of x, y"),
    ],
)
def test_a_wrong_argument_is_refused(bodies, like, message):
    with pytest.raises(TypeError, match=message):
        step.over(1)(bodies, np.zeros(1, BODY), like)


SHARED = Counter()


def by_two_names(a, bodies):
    first = second = Counter()
    first.total = a
    return second.total


def on_one_path(a, bodies):
    first = Counter()
    second = first if a else Counter()
    second.add(1)
    return first.total


def in_the_last_iteration(a, bodies):
    old, new = Counter(), Counter()
    for _ in range(a):
        new.add(1)
        old = new
    return old.total


def inside_another(a, bodies):
    twins = Twins()
    left = twins.left
    twins.swap()
    return left.total


def given_twice(a, bodies):
    counter = Counter()
    return (lambda first, second: first.add(a) + second.total)(counter, counter)


def while_in_use(a, bodies):
    counter = Counter()
    return (counter, counter.add(a))[0].total


def as_a_global(a, bodies):
    return SHARED.add(a)


def as_an_element(a, bodies):
    body = bodies[a]
    body.grow(1)
    return 0


@ol.kernel
def call(bodies: ol.array[Body, 1], form: ol.constexpr):
    bodies[0].id = form(ol.get_tid_x(), bodies)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (by_two_names, "`second` may hold too"),
        (on_one_path, "`first` may hold too"),
        (in_the_last_iteration, "`old` may hold too"),
        (inside_another, "`left` may hold too"),
        (given_twice, "may be given twice"),
        (while_in_use, "the code around it may hold too"),
        (as_a_global, "the host may hold too"),
        (as_an_element, "is not stored back"),
    ],
)
def test_a_change_that_another_name_may_see_is_refused(form, message):
    with pytest.raises(oven.CompilationError, match=message):
        call[1, 1](np.zeros(1, BODY), form)


def test_a_changed_global_is_captured_again():
    counter, out = Counter(1), np.zeros(1, np.int32)

    @ol.kernel
    def read(out: ol.ptr[int]):
        out[0] = dataclasses.replace(counter).add(10)

    for counter.total in 1, 2:
        read[1, 1](out)
        assert out[0] == counter.total + 10


def test_a_file_that_changes_a_global_is_refused():
    text = Path(record_forms.__file__).read_text()
    for change in "START.total = 1", "START.add(1)":
        with pytest.raises(oven.CompilationError, match="`START` has no value that is known"):
            oven.compile(f"{text}\n{change}\n")
