"""The text of a live function, whose file may be edited while the program runs."""

import ast
import dis
import functools
import inspect
import linecache
import os
import types
import warnings
from importlib.machinery import SourceFileLoader
from typing import Any, NamedTuple

from ._errors import CompilationError

_LINES, _AT_DEF, _TEXTS = "_oven_lines", "_oven_lines_at_def", "__oven_texts__"
_CARRIED = "_oven_carried_lines"


class Origin(NamedTuple):
    """Where a function's code was written."""

    code: types.CodeType
    file: str
    lines: list[str]
    """Of the whole file."""
    first: int


def remember_file(function: types.FunctionType) -> None:
    """Keeps the file of a function that has just been defined, for it and its module's others.

    A `def` may run long after its file was compiled, so the earlier texts are kept too.
    """
    code = function.__code__
    if function.__dict__.get(_AT_DEF, [None])[0] is not code:
        lines = _current_lines(function)
        function.__dict__[_AT_DEF] = code, lines
        # This may be set while a pickler goes through the dictionary, which must not grow then.
        function.__dict__.setdefault(_LINES, None)
        texts = function.__globals__.setdefault(_TEXTS, {}).setdefault(code.co_filename, [])
        texts[:] = [lines, *(it for it in texts if it != lines)]


def _current_lines(function: types.FunctionType) -> list[str]:
    linecache.checkcache(function.__code__.co_filename)
    return linecache.getlines(function.__code__.co_filename, function.__globals__)


def origin_of(function: types.FunctionType) -> Origin:
    code = function.__code__
    for origin in map(function.__dict__.get, (_LINES, _CARRIED)):
        if isinstance(origin, Origin) and origin.code is code:
            return origin
    found = function.__dict__[_LINES] = Origin(code, code.co_filename, *_find(function))
    return found


def set_origin(function: types.FunctionType, origin: Origin) -> None:
    """For one that is being unpickled. Its attributes may yet be restored, so this has its own."""
    function.__dict__[_CARRIED] = origin


def source_of(function: types.FunctionType) -> tuple[str, str, str, int]:
    """The name and the text of the function's file, its own text, and the line of that."""
    _, file, whole, first = origin_of(function)
    if file.startswith("<timed "):
        raise CompilationError(
            f"IPython keeps no source for {function.__qualname__}, which was defined under %time; "
            "define it in a cell of its own"
        )
    if len(whole) < first:
        raise CompilationError(
            f"the source of {function.__qualname__} cannot be found; "
            "define it in a file or a notebook"
        )
    if function.__code__.co_name == "<lambda>":
        return file, "".join(whole), _lambda_text(function, whole, first), first
    return file, "".join(whole), "".join(inspect.getblock(whole[first - 1 :])), first


def _lambda_text(function: types.FunctionType, lines: list[str], first: int) -> str:
    """With spaces for what is before it. Its instructions tell it from others on its line."""
    instructions = dis.get_instructions(function)
    places = [it.positions for it in instructions if it.positions and it.opname != "RETURN_VALUE"]
    spans: list[Any] = [((it[0], it[2]), (it[1], it[3])) for it in places if None not in it]

    def fit(node: ast.Lambda) -> tuple[int, int, int]:
        """Of two that hold the same instructions, the inner one starts later."""
        body = node.body
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        return sum(start <= low < high <= end for low, high in spans), *start

    candidates = [node for node in _lambdas_of("".join(lines)) if node.lineno == first]
    node = max(candidates, key=fit, default=None)
    if node is None or (candidates[1:] and not fit(node)[0]):
        raise CompilationError(
            f"the source of the lambda on line {first} of {function.__code__.co_filename} "
            "cannot be found; write the function with `def`"
        )
    own = [line.encode() for line in lines[first - 1 : node.end_lineno]]
    own[-1] = own[-1][: node.end_col_offset]
    return " " * node.col_offset + b"".join(own)[node.col_offset :].decode()


@functools.lru_cache(maxsize=16)
def _lambdas_of(text: str) -> list[ast.Lambda]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Lambda)]
    except SyntaxError:
        return []


def _find(function: types.FunctionType) -> tuple[list[str], int]:
    """A text of the file that defines the function, and the line where it does."""
    code, file = function.__code__, function.__code__.co_filename
    kept_for, at_def = function.__dict__.get(_AT_DEF, (None, []))
    texts = [at_def] if kept_for is code else []
    texts += [*function.__globals__.get(_TEXTS, {}).get(file, []), _current_lines(function)]
    for lines in texts:
        if code in _functions_of("".join(lines)):
            return lines, code.co_firstlineno
    # Only Python's own loader is sure to compile a text as `compile` does.
    is_plain = type(function.__globals__.get("__loader__")) is SourceFileLoader
    if not is_plain or not os.path.exists(file):
        return texts[0], code.co_firstlineno
    for lines in texts:
        if line := _moved_to("".join(lines), function):
            return lines, line
    raise CompilationError(
        f"{file} has changed since {function.__qualname__} was defined; import it again"
    )


def _moved_to(text: str, function: types.FunctionType) -> int | None:
    """The line of the same function in an edited file."""
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:
        return None
    in_file, wanted = _functions_of(text), _essence(function.__code__)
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
    parameters = [*syntax.args.posonlyargs, *syntax.args.args, *syntax.args.kwonlyargs]
    pairs = [*((it.arg, it.annotation) for it in parameters), ("return", syntax.returns)]
    written, live = {name: node for name, node in pairs if node}, function.__annotations__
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


@functools.lru_cache(maxsize=16)
def _functions_of(text: str) -> frozenset[types.CodeType]:
    try:
        # The import has shown any warning already.
        with warnings.catch_warnings(action="ignore"):
            codes = [compile(text, "", "exec", dont_inherit=True)]
    except SyntaxError:
        return frozenset()
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
    return frozenset(codes)
