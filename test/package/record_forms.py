"""Functions of records that CPython runs as they are, and a kernel that calls them all."""

import collections
import dataclasses
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import oven.language as ol

Cell = collections.namedtuple("Cell", "row column depth", defaults=(5,))


def square(x):
    return x * x


class Vec(NamedTuple):
    x: int
    y: int = 1

    def __add__(self, other: "Vec") -> "Vec":
        return Vec(self.x + other.x, self.y + other.y)

    def __radd__(self, other):
        return self if other == 0 else NotImplemented

    def __mul__(self, other):
        if isinstance(other, Vec):
            return Vec(self.x * other.x, self.y * other.y)
        return Vec(*(other * part for part in self))

    __rmul__ = __mul__

    def __matmul__(self, other):
        return sum(a * b for a, b in zip(self, other, strict=True))

    def __neg__(self):
        return type(self)(-self.x, -self.y)

    def __abs__(self):
        return abs(self.x) + abs(self.y)

    def __call__(self, t, extra=0):
        return self.x * t + self.y + extra

    @property
    def norm(self):
        return square(self.x) + square(self.y)

    @staticmethod
    def unit():
        return Vec(0)

    @classmethod
    def both(cls, value):
        return cls(value, y=value)


@dataclass(frozen=True, order=True)
class Box:
    low: Vec
    high: Vec = Vec(9, 9)  # noqa: RUF009
    label: int = field(default=0, compare=False)
    SIDES: ClassVar[int] = 4

    def __getitem__(self, which):
        return self.high if which else self.low

    def __contains__(self, point):
        return self.low.x <= point.x < self.high.x

    def __bool__(self):
        return self.low.x < self.high.x

    def __iter__(self):
        return (corner.x for corner in (self.low, self.high))


@dataclass(frozen=True)
class Tagged(Box):
    tag: int = field(default=3, kw_only=True)


@dataclass
class Counter:
    total: int = 0
    steps: int = field(init=False)

    def __post_init__(self):
        self.steps = self.total % 2

    def add(self, value):
        if value < 0:
            return self.total
        self.total += value
        self.steps += 1
        return self.total

    def __iadd__(self, value):
        self.add(2 * value)
        return self

    def __eq__(self, other):
        return self.total % 3 == other.total % 3


@dataclass
class Twins:
    left: Counter = field(default_factory=Counter)
    right: Counter = field(default_factory=Counter)

    def swap(self):
        self.left.total, self.right.total = self.right.total, self.left.total


ORIGIN, CORNERS = Vec(2, -3), (Vec(0, 0), Vec(4), Vec.both(7))
FRAME, START = Box(ORIGIN), Counter(7)


def operators(a, b):
    v = 2 * Vec(a, b) + -Vec(b) * Vec.both(3) + ORIGIN * a
    v += Vec.unit()
    return abs(v) + v.norm + v(2, extra=b) + v @ ORIGIN + ORIGIN(a)


def as_tuples(a, b):
    row, column, depth = cell = Cell(a, column=b)
    more = cell._replace(depth=a)[1:] + cell
    return row + column * depth + sum(more) + len(Cell._fields) + Cell._make((b, a, 1))[a % 3]


def comparisons(a, b):
    low, high = Box(Vec(a % 2, b)), Box(Vec(b % 2, a), label=a)
    tests = low == high, low < high, low >= high, Vec(a, b) == (b, a), Vec(a, 1) in CORNERS
    more = Vec(a) in FRAME, bool(Box(Vec(a + 3))), Counter(a) != Counter(b), low == 3
    return sum(int(test) << at for at, test in enumerate(tests + more))


def joins(a, b):
    best = ORIGIN
    for k in range(a):
        best = min(best, Vec(b - k, k), key=abs) if k % 2 else best + CORNERS[k % 3]
    return sum([best, Vec(a), FRAME[b % 2]]).norm


def inheritance(a, b):
    box = dataclasses.replace(Tagged(Vec(a), tag=b), high=Vec(b, a))
    left, right = box
    kinds = isinstance(box, Box) + 2 * isinstance(FRAME, Tagged) + 4 * isinstance(a, (int, Vec))
    return box.tag + box.SIDES * left - right + kinds + dataclasses.astuple(box)[1][1]


def patterns(a, b):
    match Vec(a % 3, b):
        case Box():
            return -1
        case Vec(0, y):
            return y
        case Vec(x=1):
            return 50
    return 60


def changes(a, b):
    counter = dataclasses.replace(START)
    for k in range(a):
        counter.add(k - b)
    if b and counter.add(1) > 9:
        counter += a
    while counter.add(3) < 20:
        counter.steps *= 2
    return 100 * counter.steps + counter.add(a) + counter.add(b)


def nested_changes(a, b):
    twins = Twins()
    twins.left += a
    twins.right.add(b)

    def bump(by):
        twins.right.total += by

    for k in range(b):
        bump(k)
        twins.swap()
    return 100 * twins.left.total + sum(twins.right.add(k) for k in range(a))


def captured_in_while(a, b):
    counter = Counter(a)

    def bump():
        counter.total += 1 + b

    while counter.total < 9:
        bump()
    return counter.total


def best_so_far(a, b):
    best = Counter(-1)
    for k in range(a):
        new = Counter(k * b % 5)
        new.add(k)
        if new.total > best.total:
            best = new
    return 10 * best.total + best.steps


FORMS = (
    *(operators, as_tuples, comparisons, joins, inheritance, patterns),
    *(changes, nested_changes, captured_in_while, best_so_far),
)


@ol.kernel
def every_form(out: ol.array[ol.i32, 3]):
    a, b = ol.get_tid_x(), ol.get_tid_y()
    for position, form in enumerate(FORMS):
        out[position, b, a] = form(a, b)
