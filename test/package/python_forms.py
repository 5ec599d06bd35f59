"""Functions that mean the same in CPython and in a kernel. `row` is an array of `a % 6` integers,
and `m` has three rows of two."""

import functools
import itertools
import math
import operator

import oven.language as ol

WEIGHTS = (3, -1, 4, 2)
SQUARES = tuple(k * k for k in range(300))
COSTS = {"add": 1, "mul": 3, 2: 20, (0, 1): 7}
DOUBLES = {k: 2 * k + 1 for k in range(-1, 4) if k != 2}
STEPS = {"up": lambda v: v + 1, "down": lambda v: v - 1}


def digits(*values):
    return functools.reduce(lambda total, value: (total * 31 + value) % 1000003, values, 7)


def apply(function, *arguments, **named):
    return function(*arguments, **named)


def adder(amount):
    amount += 1
    return lambda value, scale=2: value * scale + amount


def compose(outer, inner):
    def composed(value):
        return outer(inner(value))

    return composed


def neighbours(centre):
    return (centre + step for step in (-1, 1))


def tree(items, combine):
    if len(items) == 1:
        return items[0]
    return combine(tree(items[: len(items) // 2], combine), tree(items[len(items) // 2 :], combine))


ADD_FIVE = adder(4)


def late_binding(a, b, row, m):
    k = a
    early, late = (lambda v, k=k: v + k), (lambda v: v + k)
    twice = compose(late, late)
    first = twice(1)
    if b > 2:
        k = 100
    for _ in range(a % 3):
        k += late(1)
    return digits(first, early(1), late(1), twice(1), apply(late, v=2))


def returned_closures(a, b, row, m):
    chain = compose(compose(adder(a), adder(b)), ADD_FIVE)
    chosen = adder(a) if b > 1 else adder(7)
    return digits(chain(1), chosen(2, scale=b), apply(lambda v: apply(chain, v), b))


def lambdas_in_comprehensions(a, b, row, m):
    shared = [lambda v: v * k for k in (a, b, 3)]  # noqa: B023
    own = [lambda v, k=k: v * k for k in (a, b, 3)]
    return digits(*(f(2) for f in shared + own), STEPS["up"](a), STEPS["down"](b))


def nonlocal_counters(a, b, row, m):
    count, last = 0, -1

    def bump(by: int = 1) -> int:
        nonlocal count, last
        count, last = count + by, by
        return count

    def bump_odd(value):
        if value % 2:
            bump(value)

    for value in row:
        bump_odd(value)
    seen = a > 2 and bump() > 3
    apply(bump, 10) if b > 2 else 0
    while bump(2) < 9:
        pass
    return digits(count, last, seen, sum(bump(v) for v in row if v > 0), count)


def deeply_nested(a, b, row, m):
    def outer(x):
        def inner():
            nonlocal a
            a += x
            return a + b

        return inner() + inner()

    def maker():
        return lambda: b

    reader = maker()
    b += 5
    return digits(outer(3), a, reader())


def decorated(a, b, row, m):
    @applied_twice
    def step(v):
        return v * a

    return step(b) + tree((a, b, 3, a, 5), operator.sub)


def applied_twice(function):
    return lambda v: function(function(v))


def comprehensions(a, b, row, m):
    k = 50
    grid = [[a * i + j for j in range(i + 1)] for i in range(3)]
    flat = [v for line in grid for v in line]
    odd = [w * b for k, w in enumerate(WEIGHTS) if k % 2 if w]
    x, y = (a + d for d in range(2))
    return digits(*flat, *odd, k, len(flat), x, y, SQUARES[a], *list(neighbours(a)))


def sums(a, b, row, m):
    return digits(
        sum(row),
        sum(m[1, :], 10),
        sum(v * v for v in row if v % 2),
        sum(1 for v in row if v > b),
        sum(i * j for i in range(a) for j in range(i) if (i + j) % 3),
        sum(sum(v + k for v in row) for k in range(b)),
        sum(k * a for k in range(1000)),
        sum(v > 0 for line in m for v in line),
        sum(k * v for k, v in enumerate(v for v in row if v > 0)),
        sum(map(operator.mul, row, WEIGHTS)),
        sum(filter(lambda v: v < b, row)),
        sum(neighbours(a)),
        math.prod(v % 3 + 1 for v in row),
        math.prod(WEIGHTS, start=a),
        sum(()),
    )


def searches(a, b, row, m):
    calls = 0

    def is_large(v):
        nonlocal calls
        calls += 1
        return v > b

    return digits(
        any(is_large(v) for v in row),
        all(is_large(v) for v in (a, 3, b + 1)),
        any(is_large(i + j) for i in range(a) for j in row if j),
        calls,
        all(k < len(row) and row[k] > -3 for k in range(3)),
        any(()),
        all(row),
        b in row,
        a not in range(2, b),
        a in range(1, 9, 3),
        b in (v + 1 for v in WEIGHTS),
    )


def extremes(a, b, row, m):
    return digits(
        max(row, default=-9),
        min((v for v in row if v > 0), default=99),
        max(v * b for v in WEIGHTS),
        min(range(a + 1), key=lambda k: abs(k * k - 3 * b)),
        max(a, b, 2, key=lambda v: v % 3),
        *min((abs(v - b), k) for k, v in enumerate(WEIGHTS)),
        max(max(line) for line in m),
        (a, b) < (b, a, 0),
        (a, 1) >= (3, b),
    )


def loops(a, b, row, m):
    total = 0
    for k, v in enumerate(row, 1):
        total = digits(total, k, v)
    for v, w, k in zip(reversed(row), WEIGHTS, range(b, 99), strict=False):
        if v == 2:
            continue
        total = digits(total, v, w, k)
    for k, v in enumerate(reversed(range(a, -b, -2))):
        if v > 5:
            break
        total = digits(total, k, v)
    else:
        total += 1
    for k, (name, v) in enumerate(zip(("add", "mul"), (a, b), strict=True)):
        total = digits(total, k, COSTS[name] * v)
    for left, right in m:
        total = digits(total, left - right)
    for i, j in itertools.product(range(a % 3), (5, b)):
        total = digits(total, i, j)
    for v in (total % 5 + k for k in range(3)):
        total += v
    pairs = zip(row, row[1:], strict=False)
    return total + sum(x * y for x, y in pairs)


def loops_over_generators(a, b, row, m):
    total = 0
    for i, j in ((i, j) for i in range(3) for j in (a, b) if i != 1):
        total = digits(total, i, j)
    for k, v in enumerate(v + total % 2 for _ in range(b) for v in row if v):
        if v == 3:
            continue
        if k > 5:
            break
        if v == 6:
            return -total
        total = digits(total, k, v)
    else:
        total += 1
    return total


def sorting(a, b, row, m):
    by_remainder = sorted((a, b, 4, 7, a + b), key=lambda v: v % 3, reverse=b > 2)
    return digits(*sorted(v for line in m for v in line), *by_remainder, a in {1, b, 5})


def slices_and_stars(a, b, row, m):
    t = (a, b, 1, 2, a + b)
    first, *middle, last = t
    *none, only = [b]
    joined = t[1:3] + t[::-2] + t[-2:] + t[9:] + t[3:0:-1] + (*middle, first)
    return digits(*joined, last, only, len(none), t[:2] == (a, b), *range(5)[1::2], range(9)[-2])


def walrus(a, b, row, m):
    total = 0
    if (twice := 2 * a) > 6:
        total = twice
    elif b > 1 and (gap := twice - b) > 0:
        total = gap
    while (a := a - 2) > 0:
        total += a
    running = 0
    sums = [running := running + v for v in (b, 2, total)]
    seen = -1
    found = any((seen := v) > 1 for v in row)
    return digits(total, a, twice, *sums, running, found, seen, (b := 1) if a else 2, b)


def matches(a, b, row, m):
    match a:
        case 0 | 1:
            x = 10
        case 2 if b > 2:
            x = 20
        case n if n % 2:
            x = n
        case _:
            x = -1
    match a % 3, b > 2, "mul":
        case _, _, "add":
            y = 1 // 0
        case (0, True, _) | (1, False, _):
            y = 1
        case (2 as first, *rest):
            y = first + len(rest)
        case other:
            y = other[0] + 50
    match a, b:
        case (3, z) | (z, 3):
            y += z
        case [_]:
            y = 0
    match None:
        case None:
            x += 1
    return digits(x, y)


def dictionaries(a, b, row, m):
    own = {"value": a, **{"scale": 3}, "scale": b}  # noqa: F601
    total = sum(k * v for k, v in DOUBLES.items()) + sum(DOUBLES) + sum(own.values())
    for name in own:
        total += own[name]
    return digits(
        total,
        COSTS["mul"] + COSTS[2.0] + COSTS[0, True] + COSTS.get("div", 9) + len(COSTS),
        DOUBLES.get(a, -5),
        DOUBLES[b % 2],
        a in DOUBLES,
        "add" in COSTS,
        COSTS.get("none") is None,
        adder(1)(**own),
        dict(zip(("x", "y"), (a, b), strict=True), z=1)["y"],
    )


FORMS = (
    late_binding,
    returned_closures,
    lambdas_in_comprehensions,
    nonlocal_counters,
    deeply_nested,
    decorated,
    comprehensions,
    sums,
    searches,
    extremes,
    loops,
    loops_over_generators,
    sorting,
    slices_and_stars,
    walrus,
    matches,
    dictionaries,
)


@ol.kernel
def every_form(data: ol.ptr[int], out: ol.ptr[ol.i64], FORMS: ol.constexpr = FORMS):
    a, b = ol.get_tid_x(), ol.get_tid_y()
    line, m = ol.local(6, int), ol.local((3, 2), int)
    for k in range(6):
        line[k] = m[k // 2, k % 2] = data[a + b + k]
    for k, form in enumerate(FORMS):
        out[(k * ol.get_bdim_y() + b) * ol.get_bdim_x() + a] = form(a, b, line[: a % 6], m)
