"""Follows each thread through branches, loops and calls, to find one that skips a barrier.

A thread that has ended is not waited for. But if it left a region and then used shared or global
memory, it had not ended there, so no barrier may complete inside that region.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

from . import state

# One execution of a region: it and those around it, each with its count of entries so far in the
# one outside it. Threads in the same round of a loop have the same path.
Path = tuple[tuple[Hashable, int], ...]


class Trail:
    """The regions that one thread is in, and those that it has left."""

    def __init__(self) -> None:
        self.path: Path = ()
        self.entries: list[Counter[Hashable]] = [Counter()]
        self.left: list[Path] = []  # since its last use of memory

    def enter(self, key: Hashable) -> None:
        self.entries[-1][key] += 1
        self.path += ((key, self.entries[-1][key]),)
        self.entries.append(Counter())

    def leave(self) -> None:
        self.left.append(self.path)
        self.path = self.path[:-1]
        self.entries.pop()

    def enclosing(self) -> Iterator[Path]:
        return accumulate((step,) for step in self.path)


@contextmanager
def region(key: Hashable) -> Iterator[None]:
    """Statements as a region. `return`, `break` and `continue` leave it too."""
    trail = state.thread.trail
    trail.enter(key)
    yield
    trail.leave()


def begin(key: Hashable) -> None:
    """`end(begin(key), value)` is an expression as a region."""
    if state.thread:
        state.thread.trail.enter(key)


def end(_: None, value: Any) -> Any:
    if state.thread:
        state.thread.trail.leave()
    return value
