"""Keeps Dynamo's graphs true to the values that a launch reads from outside its arguments."""

import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from torch._dynamo.symbolic_convert import InstructionTranslator

from .._capture import Capture
from .._classes import is_record_class
from .._identity import Promises
from .._kernel import Kernel, Settings
from .._snapshot import Snapshot
from .._values import Guard, plain_function


def _reader(values: object) -> None:
    pass


class Constexprs(Kernel):
    """It is never launched. Its digest and its guards follow all that some functions and classes
    capture, as a kernel's follow what it captures itself."""

    values: tuple[object, ...]

    @classmethod
    def of(cls, values: Iterable[object]) -> "Constexprs | None":
        """`None` if no value has code."""
        if not (with_code := tuple(_with_code(values))):
            return None
        made = cls(_reader, Promises(None, False, ()), Settings())  # type: ignore[arg-type]
        made.values = with_code
        return made

    def _snapshot(self, constexprs: Mapping[str, Any] | None = None) -> tuple[Snapshot, Capture]:
        return super()._snapshot({"values": self.values})


def _with_code(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        if is_record_class(type(value)):
            yield type(value)
        if isinstance(value, tuple | list | dict):
            yield from _with_code(value.values() if isinstance(value, dict) else value)
        elif is_record_class(value) or plain_function(value):
            yield value


def is_any_assigned(guards: Iterable[Guard]) -> bool:
    """Whether the code that Dynamo has traced so far changes what a guard watches.

    Dynamo makes such changes only after the graph has run, and has no public way to ask for them.
    """
    tracer = InstructionTranslator.current_tx()
    effects = tracer.output.side_effects

    def is_changed(owner: object, name: str | None = None) -> bool:
        if owner not in effects:
            return False
        # A property may read any attribute.
        if name is None or isinstance(inspect.getattr_static(type(owner), name, None), property):
            return bool(effects.is_modified(effects[owner]))
        return bool(effects.has_pending_mutation_of_attr(effects[owner], name))

    def is_stale(guard: Guard) -> bool:
        """`guards.rs` lists the forms."""
        owner, path, *expected = guard
        if not expected:
            return is_changed(owner)
        if isinstance(path, str):
            is_own = owner is tracer.output.global_scope and path in tracer.symbolic_globals
            module = sys.modules.get(owner.get("__name__"))
            return is_own or is_changed(owner) or is_changed(module, path)
        for name in path:
            if is_changed(owner, name) or is_changed(type(owner), name):
                return True
            owner = getattr(owner, name, None)
        return False

    return any(map(is_stale, guards))
