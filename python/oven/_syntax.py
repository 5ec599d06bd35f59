"""Reads and edits the text of a live function."""

import ast
import contextlib
import types
from collections.abc import Container, Iterator, Sequence

from ._errors import CompilationError
from ._scopes import own_names


def evaluated_parts(
    syntax: ast.FunctionDef, function: types.FunctionType
) -> Iterator[tuple[ast.expr, object]]:
    """The defaults, and the annotations that are not postponed, with their values."""
    parameters, annotations = syntax.args, function.__annotations__
    in_order, by_name = function.__defaults__ or (), function.__kwdefaults__ or {}
    keywords = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    written = {parameter.arg: default for parameter, default in keywords if default}
    if len(in_order) != len(parameters.defaults) or by_name.keys() != written.keys():
        raise CompilationError(
            f"{function.__qualname__} has gained or lost a default since its `def`; "
            "write the defaults there"
        )
    yield from zip(parameters.defaults, in_order, strict=True)
    yield from ((default, by_name[name]) for name, default in written.items())
    # `functools.wraps` replaces a wrapper's annotations.
    if annotations is getattr(getattr(function, "__wrapped__", None), "__annotations__", None):
        return
    for name, node in annotations_of(syntax).items():
        value = annotations.get(name)
        is_whole = not any(isinstance(it, str) for it in getattr(value, "_oven_arguments", [value]))
        if is_whole and value is not None and not _names_a_parameter(node, _named(syntax)):
            yield node, value


def call_statements(syntax: ast.FunctionDef) -> Iterator[ast.Call]:
    """The calls that are whole statements."""
    values = (node.value for node in ast.walk(syntax) if isinstance(node, ast.Expr))
    return (value for value in values if isinstance(value, ast.Call))


def _named(syntax: ast.FunctionDef) -> list[ast.arg]:
    return [*syntax.args.posonlyargs, *syntax.args.args, *syntax.args.kwonlyargs]


def annotations_of(syntax: ast.FunctionDef) -> dict[str, ast.expr]:
    pairs = [*((it.arg, it.annotation) for it in _named(syntax)), ("return", syntax.returns)]
    return {name: node for name, node in pairs if node}


def _names_a_parameter(node: ast.expr, parameters: list[ast.arg]) -> bool:
    names = {parameter.arg for parameter in parameters}
    return any(isinstance(inner, ast.Name) and inner.id in names for inner in ast.walk(node))


def is_replaceable(lines: list[str], node: ast.expr) -> bool:
    """Whether it is read, and where it claims to be, which a part of a string may not be."""
    found = lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset]
    return isinstance(getattr(node, "ctx", None), ast.Load) and found == ast.unparse(node).encode()


def replace(lines: list[str], node: ast.expr, stem: str) -> str:
    """Puts a name in an expression's place and returns it. What follows keeps its line."""
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    before, after = (
        lines[first].encode()[: node.col_offset],
        lines[last].encode()[node.end_col_offset :],
    )
    width = (node.end_col_offset or 0) - node.col_offset
    name = stem.ljust(width, "_") if first == last else stem
    between = name if first == last else "(" + name + "\n" * (last - first) + ")"
    lines[first : last + 1] = (before.decode() + between + after.decode()).split("\n")
    return name


Attributes = dict[str, "Attributes"]


class Uses:
    """The names that a function reads, each with the attributes that it takes of them."""

    def __init__(self, function: ast.FunctionDef, skipped: Container[ast.AST]) -> None:
        self.names: Attributes = {}
        self.chains: dict[ast.expr, list[str]] = {}
        """Each whole expression of the form `a.b.c`, with its names."""
        self.own = own_names(function)
        self._skipped = skipped
        self._read([function.args], function.returns)
        self.in_signature = set(self.names)
        self._read(function.body)

    def _read(self, nodes: Sequence[ast.AST], annotation: ast.expr | None = None) -> None:
        """Without recursion, since a long sum or chain of `elif` is deeper than Python allows."""
        pending = [*((node, True) for node in nodes), *_annotation_parts(annotation)][::-1]
        while pending:
            node, has_place = pending.pop()
            if node in self._skipped:
                continue
            path, base = [], node
            while isinstance(base, ast.Attribute):
                path.append(base.attr)
                base = base.value
            if isinstance(base, ast.Name) and isinstance(node, ast.expr):
                if has_place:
                    self.chains[node] = [base.id, *reversed(path)]
                known = self.names.setdefault(base.id, {})
                for attribute in reversed(path):
                    known = known.setdefault(attribute, {})
                continue
            pending += [(inner, has_place) for inner in ast.iter_child_nodes(node)][::-1]
            pending += _annotation_parts(getattr(node, "annotation", None))


def _annotation_parts(node: ast.expr | None) -> list[tuple[ast.AST, bool]]:
    """Its syntax, and whether that has places in the function's text, which a quoted one lacks."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with contextlib.suppress(SyntaxError):
            inner = ast.parse(node.value.strip(), mode="eval").body
            return [(part, False) for part, _ in _annotation_parts(inner)]
    if isinstance(node, ast.Subscript):
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        quoted = (item for item in items if isinstance(item, ast.Constant))
        return [(node, True), *(part for item in quoted for part in _annotation_parts(item))]
    return [(node, True)] if node else []
