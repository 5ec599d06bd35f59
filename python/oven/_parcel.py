"""Lets a function that is pickled by value, as by `cloudpickle`, be compiled where it arrives.

Such a pickle has bytecode, and the globals that this reads. The compiler needs the text, of the
helpers too, and the globals that only annotations name.
"""

import types
import weakref
from collections.abc import Sequence
from typing import Any

from ._capture import Capture
from ._sources import Origin, origin_of, set_origin

_Contents = Sequence[tuple[types.FunctionType, Origin, dict[str, object]]]


class _Parcel:
    """It is among a function's attributes, so it is pickled only with the function's code."""

    def __init__(self, owner: types.FunctionType | None = None, contents: _Contents = ()) -> None:
        self._owner = owner and weakref.ref(owner)
        for function, origin, variables in contents:
            # One that has come by name has other code, and a file of its own.
            if function.__code__ is origin.code:
                set_origin(function, origin)
                for name, value in variables.items():
                    function.__globals__.setdefault(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        owner = self._owner() if self._owner else None
        read = Capture(owner).globals_read if owner else {}
        return _Parcel, (owner, [(it, origin_of(it), variables) for it, variables in read.items()])


def attach_parcel(function: types.FunctionType) -> None:
    function.__dict__["_oven_parcel"] = _Parcel(function)
