# RUN: %{refused}

from dataclasses import dataclass
from typing import NamedTuple

import oven.language as ol


class Plain:
    pass


class Pair(NamedTuple):
    first: int
    second: int


@dataclass(frozen=True)
class Size:
    width: int


@ol.kernel
def values(n: int, pairs: ol.array[Pair, 1]):
    pair, size = Pair(n, 1), Size(n)
    # CHECK: error: a kernel cannot use the class `Plain`
    _ = Plain()
    # CHECK: error: this call lacks the argument `second`
    _ = Pair(n)
    # CHECK: error: this is a float, but the annotation says i32
    _ = Size(n / 2)
    # CHECK: error: a `Pair` has no attribute `frist`
    # CHECK: did you mean `first`?
    _ = pair.frist
    # CHECK: error: the fields of `Pair` cannot be assigned
    pair.first = 2
    # CHECK: error: the fields of `Size` cannot be assigned
    size.width = 2
    # CHECK: error: `+` is not defined for a `Size` and a `Size`
    _ = size + size
    # CHECK: error: `Size` has no `<`
    _ = size < Size(2)
    # CHECK: error: a `Size` has no items
    _ = size[0]
    # CHECK: error: one path gives a `Pair`, and another a `Size`
    _ = pair if n else size
    # CHECK: error: expected a record with the fields of `Pair`, but this is a `Size`
    pairs[0] = size
    # CHECK: error: expected a real number, but this is a complex number
    pairs[0].first = n * 1j
    # CHECK: error: this constant expression has no finite value
    _ = 1j / 0
