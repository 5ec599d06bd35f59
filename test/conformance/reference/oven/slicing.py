"""Finds the lines whose unspelled floats have 64 bits: those that an `f64` depends on.

It follows names between statements, in any order and through all calls of a helper at once.
"""

import ast
from collections.abc import Iterable, Iterator

Line = tuple[str, int]
_READS_TARGETS = (ast.If, ast.For, ast.While, ast.AugAssign)


def _names(node: ast.AST, context: type) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _head(statement: ast.stmt) -> ast.AST:
    """The part that is in no other statement."""
    return getattr(statement, "iter", None) or getattr(statement, "test", statement)


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    return (n for n in ast.walk(node) if isinstance(n, ast.stmt) and n is not node)


class _Slice:
    def __init__(self, functions: list[tuple[str, ast.FunctionDef]], promotions: set[Line]) -> None:
        self.functions, self.promotions = functions, promotions
        self.lines: set[Line] = set()
        self.needed: dict[ast.FunctionDef, set[str]] = {tree: set() for _, tree in functions}

    def size(self) -> int:
        return len(self.lines) + sum(map(len, self.needed.values()))

    def grow(self) -> None:
        anywhere = set().union(*self.needed.values())
        sinks = {f.name for f, names in self.needed.items() if names & _parameters(f)}
        for file, function in self.functions:
            needed = self.needed[function]
            for statement in _statements(function):
                head, promotes = _head(statement), (file, statement.lineno) in self.promotions
                read, set_here = _names(head, ast.Load), _names(statement, ast.Store)
                inner = [statement, *_statements(statement)]
                returns = function.name in anywhere and _any_is(inner, ast.Return)
                guards = read & needed and any((file, s.lineno) in self.promotions for s in inner)
                ends_loop = read & needed and _any_is(inner, (ast.Break, ast.Continue))
                if promotes or returns or guards or set_here & needed or read & sinks or ends_loop:
                    self.lines |= {(file, n) for n in range(statement.lineno, head.end_lineno + 1)}
                    needed |= read
                if promotes and isinstance(statement, _READS_TARGETS):
                    needed |= set_here


def _parameters(function: ast.FunctionDef) -> set[str]:
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def _any_is(statements: list[ast.stmt], kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(statement, kinds) for statement in statements)


def wide_lines(
    functions: Iterable[tuple[str, ast.FunctionDef]], promotions: set[Line]
) -> set[Line]:
    """`functions` are a kernel and its helpers, each with its file."""
    found, size = _Slice(list(functions), promotions), -1
    while size < (size := found.size()):
        found.grow()
    return found.lines
