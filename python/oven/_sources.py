"""The text of a live function, whose file may be edited while the program runs."""

import contextlib
import inspect
import linecache
import os
import time
import types
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader

from ._errors import CompilationError

_IMPORTED_AT = time.time()
_LINES = "_oven_lines"


def remember_file(function: types.FunctionType) -> None:
    """Keeps the file of a function that has just been defined, for it and its module's others."""
    file = function.__code__.co_filename
    linecache.checkcache(file)
    kept = function.__code__, linecache.getlines(file, function.__globals__)
    function.__dict__.setdefault(_LINES, kept)
    function.__globals__.setdefault(f"__{_LINES}__", {})[file] = kept[1]


def source_of(function: types.FunctionType) -> tuple[str, list[str], int]:
    """The text of the function's file, its own lines, and the number of the first."""
    code = function.__code__
    kept_for, whole = function.__dict__.get(_LINES, (None, []))
    if kept_for is not code:
        whole = _matching_lines(function)
        function.__dict__[_LINES] = code, whole
    if len(whole) < code.co_firstlineno:
        raise CompilationError(
            f"the source of {function.__qualname__} cannot be found; "
            "define it in a file or a notebook"
        )
    lines = [line.rstrip("\r\n") for line in inspect.getblock(whole[code.co_firstlineno - 1 :])]
    return "".join(whole), lines, code.co_firstlineno


def _matching_lines(function: types.FunctionType) -> list[str]:
    file = function.__code__.co_filename
    kept = function.__globals__.get(f"__{_LINES}__", {}).get(file)
    if kept and _may_define(kept, function):
        return kept
    linecache.checkcache(file)
    current = linecache.getlines(file, function.__globals__)
    if not _may_define(current, function):
        raise CompilationError(
            f"{file} has changed since {function.__qualname__} was defined; import it again"
        )
    return current


def _may_define(lines: list[str], function: types.FunctionType) -> bool:
    """Only Python's own loader is sure to compile a text as `compile` does."""
    code = function.__code__
    is_plain = type(function.__globals__.get("__loader__")) is SourceFileLoader
    with contextlib.suppress(OSError):
        if is_plain and os.path.getmtime(code.co_filename) > _IMPORTED_AT - 1:
            return code in _functions_of("".join(lines))
    return True


def _functions_of(text: str) -> Iterator[types.CodeType]:
    with contextlib.suppress(SyntaxError):
        pending = [compile(text, "", "exec", dont_inherit=True)]
        while pending:
            yield (code := pending.pop())
            pending += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
