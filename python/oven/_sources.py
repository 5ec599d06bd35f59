"""The text of a live function, whose file may be edited while the program runs."""

import ast
import contextlib
import inspect
import linecache
import os
import time
import types
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader

from ._errors import CompilationError
from ._syntax import annotations_of

_IMPORTED_AT = time.time()
_LINES = "_oven_lines"


def remember_file(function: types.FunctionType) -> None:
    """Keeps the file of a function that has just been defined, for it and its module's others."""
    code = function.__code__
    if function.__dict__.get(_LINES, [None])[0] is not code:
        linecache.checkcache(code.co_filename)
        lines = linecache.getlines(code.co_filename, function.__globals__)
        function.__dict__[_LINES] = code, lines, code.co_firstlineno
        function.__globals__.setdefault(f"__{_LINES}__", {})[code.co_filename] = lines


def source_of(function: types.FunctionType) -> tuple[str, list[str], int]:
    """The text of the function's file, its own lines, and the number of the first."""
    code = function.__code__
    kept_for, whole, first = function.__dict__.get(_LINES, (None, [], 0))
    if kept_for is not code:
        whole, first = _find(function)
        function.__dict__[_LINES] = code, whole, first
    if code.co_filename.startswith("<timed "):
        raise CompilationError(
            f"IPython keeps no source for {function.__qualname__}, which was defined under %time; "
            "define it in a cell of its own"
        )
    if len(whole) < first:
        raise CompilationError(
            f"the source of {function.__qualname__} cannot be found; "
            "define it in a file or a notebook"
        )
    lines = [line.rstrip("\r\n") for line in inspect.getblock(whole[first - 1 :])]
    return "".join(whole), lines, first


def _find(function: types.FunctionType) -> tuple[list[str], int]:
    """A text of the file that defines the function, and the line where it does."""
    code, file = function.__code__, function.__code__.co_filename
    kept = function.__globals__.get(f"__{_LINES}__", {}).get(file)
    if kept and _may_define(kept, function):
        return kept, code.co_firstlineno
    linecache.checkcache(file)
    current = linecache.getlines(file, function.__globals__)
    if _may_define(current, function):
        return current, code.co_firstlineno
    if line := _moved_to("".join(current), function):
        return current, line
    raise CompilationError(
        f"{file} has changed since {function.__qualname__} was defined; import it again"
    )


def _may_define(lines: list[str], function: types.FunctionType) -> bool:
    """Only Python's own loader is sure to compile a text as `compile` does."""
    code = function.__code__
    is_plain = type(function.__globals__.get("__loader__")) is SourceFileLoader
    with contextlib.suppress(OSError):
        if is_plain and os.path.getmtime(code.co_filename) > _IMPORTED_AT - 1:
            return code in _functions_of("".join(lines))
    return True


def _moved_to(text: str, function: types.FunctionType) -> int | None:
    """The line of the same function in an edited file."""
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:
        return None
    in_file, wanted = list(_functions_of(text)), _essence(function.__code__)
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name == function.__code__.co_name:
            line = min([node.lineno, *(it.lineno for it in node.decorator_list)])
            in_place = [code for code in in_file if code.co_firstlineno == line]
            # IPython's autoreload compiles an edited function by itself.
            codes = [*in_place, *_functions_of(ast.unparse(node))]
            if wanted in map(_essence, codes) and _has_annotations(function, node):
                return line
    return None


def _essence(code: types.CodeType) -> object:
    """All but its lines. The columns betray most edits to the annotations of its variables."""
    inner = [_essence(it) for it in code.co_consts if isinstance(it, types.CodeType)]
    constants = tuple(it for it in code.co_consts if not isinstance(it, types.CodeType))
    bare = code.replace(co_firstlineno=1, co_linetable=b"", co_consts=constants)
    return bare, inner, [position[2:] for position in code.co_positions()]


def _has_annotations(function: types.FunctionType, syntax: ast.FunctionDef) -> bool:
    """They are no part of its code."""
    written, live = annotations_of(syntax), function.__annotations__
    if written.keys() != live.keys():
        return False
    for name, node in written.items():
        text = ast.unparse(node)
        try:
            if live[name] != text and live[name] != eval(text, function.__globals__):
                return False
        except Exception:
            return False
    return True


def _functions_of(text: str) -> Iterator[types.CodeType]:
    with contextlib.suppress(SyntaxError):
        pending = [compile(text, "", "exec", dont_inherit=True)]
        while pending:
            yield (code := pending.pop())
            pending += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
