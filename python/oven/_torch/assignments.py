"""Finds the assignments that Dynamo has put off until its graph has run."""

import inspect
import sys
from collections.abc import Iterable

from torch._dynamo.symbolic_convert import InstructionTranslator

from .._values import Guard


def is_any_assigned(guards: Iterable[Guard]) -> bool:
    """Whether the code that Dynamo has traced so far changes what a guard watches.

    Dynamo has no public way to ask this.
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
