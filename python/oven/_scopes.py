"""A postponed annotation may name a variable of the function around, which no closure keeps."""

import ast
import functools
import inspect
import re
import sys
import types

_LOCALS = "_oven_locals"


def remember_locals(function: types.FunctionType) -> None:
    """For a function that is being defined, and for the undecorated ones made beside it."""
    frame = inspect.currentframe()
    while frame and function.__code__ not in frame.f_code.co_consts:
        frame = frame.f_back
    if not frame or frame.f_locals is frame.f_globals:
        return
    variables = _variables_of(frame)
    beside = [
        value
        for name, value in variables.items()
        if isinstance(value, types.FunctionType)
        and value.__code__.co_name == name
        and value.__code__ in frame.f_code.co_consts
    ]
    for made in function, *beside:
        texts = " ".join(it for it in made.__annotations__.values() if isinstance(it, str))
        words = re.findall(r"(?<![\w.])\w+", texts)
        named = {name: variables[name] for name in words if name in variables}
        made.__dict__[_LOCALS] = made.__code__, named | remembered_locals(made)


def _variables_of(frame: types.FrameType) -> dict[str, object]:
    snapshot, code = frame.f_locals, frame.f_code
    variables = dict(snapshot)
    # Before Python 3.13 a function's frame keeps the snapshot, and so its arrays after a `del`.
    # A fourth reference is that of a caller of `locals()`.
    has_snapshot = type(snapshot) is dict and code.co_flags & inspect.CO_OPTIMIZED
    if has_snapshot and sys.getrefcount(snapshot) <= 3:
        for name in *code.co_varnames, *code.co_cellvars, *code.co_freevars:
            snapshot.pop(name, None)
    return variables


def remembered_locals(function: types.FunctionType) -> dict[str, object]:
    # `functools.wraps` copies them to a function that they are not for.
    code, variables = function.__dict__.get(_LOCALS, (None, {}))
    return variables if code is function.__code__ else {}


def enclosing_names(text: str, line: int) -> set[str]:
    """The variables of the functions around the one that starts on this line of a file."""
    return {name for first, last, names in _scopes(text) if first < line <= last for name in names}


@functools.lru_cache(maxsize=16)
def _scopes(text: str) -> list[tuple[int, int, set[str]]]:
    try:
        nodes = ast.walk(ast.parse(text))
    except SyntaxError:
        return []
    functions = (it for it in nodes if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef))
    return [(it.lineno, it.end_lineno or it.lineno, _own_names(it)) for it in functions]


def _own_names(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Its parameters, and the names that it assigns."""
    names = set()
    pending: list[ast.AST] = [function.args, *function.body]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += ast.iter_child_nodes(node)
    return names
