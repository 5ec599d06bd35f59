"""From a launch and JAX's values to all that is known of the launch while it is traced."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax

from .. import _native
from .._autotune import Autotuned
from .._tuner import Tuner
from ._stand_ins import StandIns


class Candidate(NamedTuple):
    plan: _native.Plan
    silent: _native.Plan | None = None
    """The same without its prints, for trials."""


class Bound(NamedTuple):
    """It holds no array, and compares by value."""

    candidates: tuple[Candidate, ...]
    """One for each configuration that fits, if the kernel is tuned."""
    outputs: tuple[jax.ShapeDtypeStruct | None, ...]
    """For each operand, its type if the caller gives no more than that."""
    written: tuple[int, ...]
    """The operand of each result."""
    tuning_key: str
    stores_winner: bool

    def __repr__(self) -> str:
        return self.candidates[0].plan.name


def bind(
    launch: Any, positional: Sequence[Any], named: Mapping[str, Any]
) -> tuple[Bound, list[Any]]:
    """With the operands that have values."""
    stand_ins = StandIns(guesses_numbers=True)
    try:
        return _bind(launch, positional, named, stand_ins)
    except TypeError as error:
        if not (stand_ins.has_guessed and "must be an array" in str(error)):
            raise
    return _bind(launch, positional, named, StandIns(guesses_numbers=False))


def _bind(
    launch: Any, positional: Sequence[Any], named: Mapping[str, Any], stand_ins: StandIns
) -> tuple[Bound, list[Any]]:
    tuned = getattr(launch.func, "__self__", None) if type(launch) is functools.partial else None
    if isinstance(launch, _native.Launcher):
        candidates, key, is_stored = [_candidate(launch, positional, named, stand_ins)], "", False
    elif isinstance(tuned, Autotuned) and launch.func == tuned._launch:
        candidates, key = _tuned(tuned._current(), *launch.args, positional, named, stand_ins)
        is_stored = tuned.kernel._options.cache
    else:
        raise TypeError(
            f"the first argument must be a launch, such as kernel[grid, block], not {launch!r}"
        )
    operands, first = stand_ins.operands, candidates[0].plan
    places = sorted({place for it in candidates for place in it.plan.written})
    written = tuple(dict.fromkeys(operand for _, operand in places))
    outputs = tuple(it if isinstance(it, jax.ShapeDtypeStruct) else None for it in operands)
    for operand, output in enumerate(outputs):
        if output is not None and operand not in written:
            raise TypeError(
                f"{first.name}() does not write `{first.name_of(operand)}`, "
                "so that needs a value and not a ShapeDtypeStruct"
            )
    inputs = [value for value, output in zip(operands, outputs, strict=True) if output is None]
    return Bound(tuple(candidates), outputs, written, key, is_stored), inputs


def _candidate(
    launcher: _native.Launcher,
    positional: Sequence[Any],
    named: Mapping[str, Any],
    stand_ins: StandIns,
) -> Candidate:
    slots = launcher._slots()
    # The launcher will refuse any that are left over.
    replaced = [_replaced(*it, stand_ins) for it in zip(slots, positional, strict=False)]
    replaced += positional[len(replaced) :]
    return Candidate(_native.Plan(launcher, tuple(replaced), _by_name(slots, named, stand_ins)))


def _tuned(
    tuner: Tuner,
    subscript: Any,
    positional: Sequence[Any],
    named: Mapping[str, Any],
    stand_ins: StandIns,
) -> tuple[list[Candidate], str]:
    """With what tells the launches that share a winner."""
    plans, key = tuner.plans(
        subscript,
        tuple(positional),
        dict(named),
        lambda launcher, given: _by_name(launcher._slots(), given, stand_ins),
        lambda launcher, given: _native.Plan(launcher, (), given),
    )
    # An operand has one type, whichever candidate reads it.
    return [Candidate(*it) for it in plans if it[0].numbers == plans[0][0].numbers], key


def _by_name(
    slots: Sequence[tuple[str, bool]], named: Mapping[str, Any], stand_ins: StandIns
) -> dict[str, Any]:
    known = {it[0]: _replaced(it, named[it[0]], stand_ins) for it in slots if it[0] in named}
    return {**named, **known}


def _replaced(slot: tuple[str, bool], value: Any, stand_ins: StandIns) -> Any:
    name, is_constexpr = slot
    if not is_constexpr:
        return stand_ins.of(value, name)
    items = value.values() if isinstance(value, dict) else [value]
    if any(isinstance(it, jax.core.Tracer) for it in jax.tree.leaves(list(items))):
        raise TypeError(
            f"`{name}` is a constexpr, so it cannot be traced; see `static_argnums` of `jax.jit`"
        )
    return value
