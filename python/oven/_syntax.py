"""Reads and edits the text of a live function."""

import ast
import contextlib
import types
from collections.abc import Iterator


def evaluated_parts(
    syntax: ast.FunctionDef, function: types.FunctionType
) -> Iterator[tuple[ast.expr, object]]:
    """The defaults, and the annotations that are not postponed, with their values."""
    parameters, annotations = syntax.args, function.__annotations__
    yield from zip(parameters.defaults, function.__defaults__ or (), strict=False)
    for parameter, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
        if default and function.__kwdefaults__:
            yield default, function.__kwdefaults__[parameter.arg]
    named = [*parameters.posonlyargs, *parameters.args, *parameters.kwonlyargs]
    for name, node in [*((it.arg, it.annotation) for it in named), ("return", syntax.returns)]:
        value = annotations.get(name)
        if node and isinstance(value, type) and not _names_a_parameter(node, named):
            yield node, value


def _names_a_parameter(node: ast.expr, parameters: list[ast.arg]) -> bool:
    names = {parameter.arg for parameter in parameters}
    return any(isinstance(inner, ast.Name) and inner.id in names for inner in ast.walk(node))


def replace(lines: list[str], node: ast.expr, name: str) -> None:
    """Puts a name in an expression's place, and keeps what follows on its line."""
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    before, after = (
        lines[first].encode()[: node.col_offset],
        lines[last].encode()[node.end_col_offset :],
    )
    width = (node.end_col_offset or 0) - node.col_offset
    between = name.ljust(width) if first == last else "(" + name + "\n" * (last - first) + ")"
    lines[first : last + 1] = (before.decode() + between + after.decode()).split("\n")


Attributes = dict[str, "Attributes"]


class Uses(ast.NodeVisitor):
    """The names that a function reads, each with the attributes that it takes of them."""

    def __init__(self, function: ast.FunctionDef, skipped: list[ast.expr]) -> None:
        self.names: Attributes = {}
        self._skipped = set(skipped)
        self.visit(function.args)
        self._visit_annotation(function.returns)
        self.in_signature = set(self.names)
        for statement in function.body:
            self.visit(statement)

    def visit(self, node: ast.AST) -> None:
        path, base = [], node
        while isinstance(base, ast.Attribute):
            path.append(base.attr)
            base = base.value
        if node in self._skipped:
            return
        if isinstance(base, ast.Name):
            known = self.names.setdefault(base.id, {})
            for attribute in reversed(path):
                known = known.setdefault(attribute, {})
            return
        self._visit_annotation(getattr(node, "annotation", None))
        self.generic_visit(node)

    def _visit_annotation(self, node: ast.expr | None) -> None:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            with contextlib.suppress(SyntaxError):
                self.visit(ast.parse(node.value.strip(), mode="eval"))
        elif node:
            self.visit(node)
