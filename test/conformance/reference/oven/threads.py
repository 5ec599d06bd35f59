"""Runs the threads of one block in turns, switching where they meet."""

from __future__ import annotations

import itertools
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from greenlet import greenlet

from . import state
from .errors import KERNEL_MARK, Hazard
from .memory import Pointer
from .races import Clock
from .regions import Path, Trail


@dataclass
class Launch:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    flag_zero_division: bool
    fuse: bool
    printed: list[str] = field(default_factory=list)


class Collective(NamedTuple):
    scope: str
    site: tuple[tuple[int, int], ...]
    value: Any
    combine: Callable[[dict[int, Any]], Any]


def positions(shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Every (x, y, z) in `shape`, x varying fastest."""
    return (zyx[::-1] for zyx in itertools.product(*map(range, shape[::-1])))


class Thread:
    def __init__(self, block: Block, index: int, position: tuple[int, ...], body: Callable) -> None:
        self.block, self.index, self.position = block, index, position
        self.clock = Clock(block.index, index)
        self.trail = Trail()
        self.arrays_made: Counter[Hashable] = Counter()
        self.copies: list[list[tuple]] = [[]]  # committed groups, then the open one
        self.waiting: Collective | None = None
        self.answer: Any = None
        self.fiber = greenlet(body)

    def pause(self) -> None:
        self.fiber.parent.switch()

    def use_memory(self) -> None:
        while self.trail.left:
            self.block.passed[self.trail.left.pop()].add(self.index // 32)

    def is_passed_by(self, scope: str) -> bool:
        """Whether a thread of its warp or block has used memory beyond a region that it is in."""
        warps = set().union(*(self.block.passed.get(path, ()) for path in self.trail.enclosing()))
        return self.index // 32 in warps if scope == "warp" else bool(warps)

    def meet(self, scope: str, value: Any, combine: Callable = dict) -> Any:
        """Waits for the warp or block, then returns `combine` of all their values."""
        site, frame = [], sys._getframe()
        while frame := frame.f_back:
            if KERNEL_MARK in frame.f_globals:
                site.append((id(frame.f_code), frame.f_lasti))
        self.waiting = Collective(scope, tuple(site), value, combine)
        self.pause()
        return self.answer


class Block:
    def __init__(self, launch: Launch, index: int, position: tuple[int, ...]) -> None:
        self.launch, self.index, self.position = launch, index, position
        self.arrays: dict[Hashable, list[Pointer]] = defaultdict(list)
        # For each region, the warps in which a thread has left it and then used memory.
        self.passed: dict[Path, set[int]] = defaultdict(set)

    @property
    def size(self) -> int:
        return math.prod(self.launch.block)

    def run(self, body: Callable[[], None]) -> None:
        live = [Thread(self, k, at, body) for k, at in enumerate(positions(self.launch.block))]
        try:
            while live:
                ready = [thread for thread in live if thread.waiting is None]
                if not ready:
                    live[0].fiber.throw(Hazard("the threads wait at different barriers"))
                for state.thread in ready:
                    state.thread.fiber.switch()
                live = [thread for thread in live if not thread.fiber.dead]
                _release("block", live)
                for _, warp in itertools.groupby(live, lambda thread: thread.index // 32):
                    _release("warp", list(warp))
        finally:
            state.thread = None


def _release(scope: str, group: list[Thread]) -> None:
    """Lets `group` go on if all of it waits at one operation of this scope."""
    first = group[0].waiting if group else None
    if first and all(t.waiting and t.waiting[:2] == (scope, first.site) for t in group):
        for thread in group:
            if thread.is_passed_by(scope):
                thread.fiber.throw(Hazard("another thread skips this and then uses memory"))
        place = (lambda t: t.index % 32) if scope == "warp" else (lambda t: t.index)
        answer = first.combine({place(thread): thread.waiting.value for thread in group})
        for thread in group:
            thread.waiting, thread.answer = None, answer
