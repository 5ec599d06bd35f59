"""A thread's position, and the operations in which threads meet."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

from . import state
from .dtypes import boolean, f32, i32, python_float, u32
from .values import Scalar, apply, convert, per_lane, typed


def _position(read: Callable[[Any], int]) -> Callable[[], Scalar]:
    return lambda: Scalar(i32, read(state.thread) if state.thread else 1)


def _axes(read: Callable[[Any], tuple[int, ...]]) -> list[Callable[[], Scalar]]:
    return [_position(lambda thread, axis=axis: read(thread)[axis]) for axis in range(3)]


get_tid_x, get_tid_y, get_tid_z = _axes(lambda thread: thread.position)
get_bid_x, get_bid_y, get_bid_z = _axes(lambda thread: thread.block.position)
get_bdim_x, get_bdim_y, get_bdim_z = _axes(lambda thread: thread.block.launch.block)
get_gdim_x, get_gdim_y, get_gdim_z = _axes(lambda thread: thread.block.launch.grid)
lane_id = _position(lambda thread: thread.index % 32)
warp_id = _position(lambda thread: thread.index // 32)


def _meet(scope: str, value: Any, combine: Callable[[dict[int, Any]], Any] = dict) -> Any:
    """`combine` of every live member's `value`, by its place in the warp or block."""
    return state.thread.meet(scope, value, combine) if state.thread else combine({0: value})


def _barrier(scope: str, event: str) -> None:
    if state.thread:
        clock = state.thread.clock
        clock.acquired = _meet(scope, clock.acquired, lambda by: frozenset().union(*by.values()))
        clock.count(event)


barrier = partial(_barrier, "block", "barriers")
warp_barrier = partial(_barrier, "warp", "warp_barriers")


def _shuffle(source: Callable[[int, int], int]) -> Callable:
    @per_lane
    def exchange(v: Any, operand: Any) -> Scalar:
        own = typed(v)
        found = _meet("warp", own).get(source(lane_id().value, typed(operand).value), own)
        return convert(found, own.dtype)

    return exchange


shuffle = _shuffle(lambda lane, source: source)
shuffle_xor = _shuffle(lambda lane, mask: lane ^ mask)
shuffle_up = _shuffle(lambda lane, n: lane - n)
shuffle_down = _shuffle(lambda lane, n: lane + n)


def ballot(c: Any) -> Scalar:
    return Scalar(u32, sum(vote << lane for lane, vote in _meet("warp", bool(c)).items()))


def _vote(scope: str, rule: Callable, c: Any) -> Scalar:
    return Scalar(boolean, _meet(scope, bool(c), lambda votes: rule(votes.values())))


def _tree(name: str, level: dict[int, Scalar]) -> Scalar:
    """Combines neighbours, then pairs of pairs. A value with no neighbour moves up as it is."""
    while len(level) > 1:
        above: dict[int, Scalar] = {}
        for place, value in level.items():
            pair = place // 2
            above[pair] = apply(name, above[pair], value) if pair in above else value
        level = above
    return next(iter(level.values()))


def _operand(name: str, v: Any) -> Scalar:
    """`v` in the type that the operator `name` gives it."""
    dtype = apply(name, typed(v), typed(v)).dtype
    return convert(v, f32 if dtype is python_float and not state.has_wide_floats() else dtype)


@per_lane
def _reduce(scope: str, name: str, v: Any) -> Scalar:
    v = _operand(name, v)
    return convert(_meet(scope, v, partial(_tree, name)), v.dtype)


@per_lane
def _scan(scope: str, v: Any) -> Scalar:
    """Adds from left to right. The compiler has another order, so cases allow floats to differ."""
    v = _operand("add", v)
    sums = _meet(scope, v, lambda found: dict(zip(found, accumulate(found.values()), strict=True)))
    place = state.thread.index if state.thread else 0
    return convert(sums[place % 32 if scope == "warp" else place], v.dtype)


warp_any, warp_all = (partial(_vote, "warp", rule) for rule in (any, all))
block_any, block_all = (partial(_vote, "block", rule) for rule in (any, all))
warp_sum, warp_min, warp_max = (partial(_reduce, "warp", op) for op in ("add", "min", "max"))
block_sum, block_min, block_max = (partial(_reduce, "block", op) for op in ("add", "min", "max"))
warp_scan, block_scan = (partial(_scan, scope) for scope in ("warp", "block"))
