# RUN: %{refused}

import oven.language as ol

CHANGED = {"a": 1}
CHANGED.update(a=2)
INNER = {"rows": [1]}
INNER["rows"].append(2)
POPPED = dict(a=1, b=2)
ALIAS = POPPED
ALIAS.popitem()
PAIRS = zip((1, 2), (3, 4), strict=True)


def lengths(n: int):
    # CHECK: error: the number of items must be known at compile time{{$}}
    _ = [k for k in range(n)]
    # CHECK: error: the number of items must be known at compile time, but this test is not
    _ = tuple(k for k in range(3) if k < n)
    # CHECK: error: a generator that is zipped can have only one `for` and no `if`
    _ = list(zip((k for k in range(3) if k), (1, 2), strict=False))
    # CHECK: error: these differ in length
    _ = zip((1,), (1, 2), strict=True)
    # CHECK: error: a generator has no length
    _ = len(k for k in range(3))
    # CHECK: error: a generator cannot be reversed
    _ = reversed(k for k in range(3))


def used_up(p: ol.ptr, n: int):
    squares = (k * k for k in range(3))
    for k in range(n):
        # CHECK: error: the iterator in `squares` may be used up here
        p[k] = sum(squares)
    # CHECK: error: an iterator is not a constant
    _ = list(PAIRS)


def dictionaries(n: int):
    # CHECK: error: a dictionary's keys must be known at compile time
    _ = {n: 1}
    # CHECK: error: the dictionary has no key that is `"b"`
    _ = {"a": 1}["b"]
    # CHECK: error: a dictionary cannot be changed
    {"a": 1}["a"] = 2
    # CHECK: error: a kernel cannot use a dictionary's `pop`
    {"a": 1}.pop("a")
    # CHECK: error: `CHANGED` has no value that is known without running the file
    _ = CHANGED["a"]
    # CHECK: error: `INNER` has no value that is known without running the file
    _ = INNER["rows"][-1]
    # CHECK: error: `POPPED` has no value that is known without running the file
    _ = len(POPPED)


def patterns(n: int):
    match n:
        # CHECK: error: a kernel cannot use this kind of pattern
        case {"a": 1}:
            pass
    # CHECK: error: a `while` whose test may assign a variable cannot have an `else`
    while (n := n - 1) > 0:
        pass
    else:
        pass
