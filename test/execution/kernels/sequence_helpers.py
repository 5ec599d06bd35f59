"""Plain Python, which the kernel imports and CPython runs for the expected values."""

GRID = ((1, 2, 3), (40, 50, 60))
LONG = (7,) * 199 + (8,)


def indexed(i):
    """`i` runs from -3 to 2."""
    row = GRID[i // 3]
    first, _, last = row
    return row[-1], row[i], (i, 2 * i, 9)[i], first + last


def compared(i):
    is_pair = (i % 2, i > 0) == (1, True)
    return i in (-2, 1, i * i), i not in GRID[i % 2], is_pair, [i, 1] != (i, 1)
