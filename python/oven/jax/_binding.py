"""From a launch and JAX's values to all that is known of the launch while it is traced."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from .. import _native
from .._autotune import Autotuned
from .._kernel import Slot
from .._tuner import Arguments
from ._stand_ins import StandIns, is_traced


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
    converted: tuple[tuple[int, str], ...]
    """Each operand that is a number of JAX's, with the type that the kernel loads."""
    tuning_key: str
    stores_winner: bool

    def __repr__(self) -> str:
        return self.candidates[0].plan.name


def bind(launch: Any, positional: tuple[Any, ...], named: Arguments) -> tuple[Bound, list[Any]]:
    """With the operands that have values."""
    arrays: set[str] = set()
    while True:
        stand_ins = StandIns(arrays=arrays, is_eager=not is_traced((positional, named)))
        try:
            return _bind(launch, positional, named, stand_ins)
        except TypeError as error:
            wrong = {it for it in stand_ins.guessed if f"`{it}` must be an array" in str(error)}
            if not wrong:
                raise
            arrays |= wrong


def _bind(
    launch: Any, positional: tuple[Any, ...], named: Arguments, stand_ins: StandIns
) -> tuple[Bound, list[Any]]:
    tuned = getattr(launch.func, "__self__", None) if type(launch) is functools.partial else None
    if isinstance(launch, _native.Launcher):
        candidates, key, is_stored = [_candidate(launch, positional, named, stand_ins)], "", False
    elif isinstance(tuned, Autotuned) and launch.func == tuned._launch:
        candidates, key = _configurations(tuned, launch.args[0], positional, named, stand_ins)
        is_stored = tuned.kernel._options.cache
    else:
        raise TypeError(
            f"the first argument must be a launch, such as kernel[grid, block], not {launch!r}"
        )
    operands, first, converted = stand_ins.operands, candidates[0].plan, []
    for operand, dtype, value in first.numbers:
        if type(operands[operand]) is float:  # JAX may lack its parameter's type.
            operands[operand] = np.frombuffer(value, np.uint8)
        else:
            converted.append((operand, dtype))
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
    return Bound(tuple(candidates), outputs, written, tuple(converted), key, is_stored), inputs


def _candidate(
    launcher: _native.Launcher, positional: tuple[Any, ...], named: Arguments, stand_ins: StandIns
) -> Candidate:
    slots = launcher._kernel._summarise().slots
    # The launcher will refuse any that are left over.
    replaced = *map(stand_ins.of_argument, slots, positional), *positional[len(slots) :]
    return Candidate(_native.Plan(launcher, replaced, _by_name(slots, stand_ins, named)))


def _configurations(
    tuned: Autotuned,
    subscript: Any,
    positional: tuple[Any, ...],
    named: Arguments,
    stand_ins: StandIns,
) -> tuple[list[Candidate], str]:
    """With what tells the launches that share a winner."""
    plans, key = tuned._current().plans(
        subscript,
        positional,
        named,
        functools.partial(_by_name, tuned.kernel._summarise().slots, stand_ins),
        lambda launcher, given: _native.Plan(launcher, (), given),
    )
    # An operand has one type, whichever candidate reads it.
    return [Candidate(*it) for it in plans if it[0].numbers == plans[0][0].numbers], key


def _by_name(slots: Sequence[Slot], stand_ins: StandIns, named: Arguments) -> Arguments:
    known = (it for it in slots if it.name in named)
    return named | {it.name: stand_ins.of_argument(it, named[it.name]) for it in known}
