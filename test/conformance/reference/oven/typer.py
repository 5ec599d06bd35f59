"""Adds to a function the conversions that CPython cannot see the need for.

A variable's type depends on paths that a run does not take. So each function is first
walked along all of its paths on sample values, with no thread running, and rewritten to
convert its variables wherever paths join. The products that may fuse are marked on the
way. CPython then runs the result.
"""

import ast
import copy
from collections.abc import Callable
from typing import Any

from . import regions, state
from .errors import KERNEL_MARK, KernelError, Refusal
from .fusing import product
from .joins import Scope, coerce, join, join_scopes, signature
from .markers import annotated
from .pythonic import Range, dtype_of, invert, item, negate
from .values import CONSTANTS, Operand, typed
from .vectors import Vector

Code = list[ast.stmt]
Outcome = tuple[Code, Scope | None]
_UNSUPPORTED = (
    *(ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Dict, ast.Set),
    *(ast.List, ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr, ast.Slice, ast.Starred),
)
_PYTHON_ERRORS = (TypeError, ValueError, NameError, AttributeError, LookupError, ArithmeticError)


def _name(name: str, store: bool = False) -> ast.Name:
    return ast.Name(name, ast.Store() if store else ast.Load())


def _assigned(node: ast.AST) -> set[str]:
    names = (n for n in ast.walk(node) if isinstance(n, ast.Name))
    return {n.id for n in names if isinstance(n.ctx, ast.Store)}


def _second(_: Any, value: Any) -> Any:
    return value


class Typer(ast.NodeTransformer):
    """Rewrites one function for one set of argument types."""

    def __init__(self, tree: ast.FunctionDef, module: Scope, resolve: Callable) -> None:
        self.tree, self.resolve, self.file = tree, resolve, module["__file__"]
        self.globals = {**module, KERNEL_MARK: True}
        self.locals = _assigned(tree)
        self.scope: Scope = {}
        self.returns: list[Any] = []
        self.breaks: list[Scope] = []
        self.continues: list[Scope] = []

    def specialise(self, arguments: Scope) -> tuple[Callable, Any]:
        """The rewritten function, which takes `arguments` in order, and a sample result."""
        body, end = self.block(self.tree.body, dict(arguments))
        function = ast.parse(f"def {self.tree.name}({', '.join(arguments)}): pass").body[0]
        function.body = body
        made: Scope = {}
        self.execute(ast.copy_location(function, self.tree), made)
        results = self.returns + [None] * (end is not None)
        code, sample = made[self.tree.name], join(results or [None])
        return (code if len(results) < 2 else lambda *args: coerce(code(*args), sample)), sample

    # Evaluation on samples

    def hidden(self, value: Any) -> ast.Name:
        name = f"__oven_{len(self.globals)}"
        self.globals[name] = value
        return _name(name)

    def call(self, function: Callable, *args: ast.expr) -> ast.Call:
        return ast.Call(self.hidden(function), list(args), [])

    def execute(self, statement: ast.stmt, scope: Scope) -> None:
        module = ast.fix_missing_locations(ast.Module([statement], []))
        exec(compile(module, self.file, "exec"), self.globals, scope)

    def sample(self, node: ast.expr) -> Any:
        tree = ast.fix_missing_locations(ast.Expression(copy.deepcopy(node)))
        return eval(compile(tree, self.file, "eval"), self.globals, self.scope)

    def after(self, effects: ast.expr, value: ast.expr) -> ast.expr:
        """`value`, once `effects` has run. A call may have a constant result and still store."""
        return self.call(_second, effects, value)

    # Regions: whatever a thread may leave without running all of it

    def region(self, code: Code) -> ast.stmt:
        scope = ast.withitem(self.call(regions.region, self.hidden(object())))
        return ast.copy_location(ast.With([scope], code), code[0])

    def expression_region(self, node: ast.expr) -> ast.expr:
        return self.call(regions.end, self.call(regions.begin, self.hidden(object())), node)

    # Expressions

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _UNSUPPORTED):
            raise Refusal(f"{type(node).__name__} is not part of the language")
        return ast.copy_location(super().visit(node), node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if isinstance(node.ctx, ast.Load) and node.id in self.locals - self.scope.keys():
            raise Refusal(f"some path leaves '{node.id}' unset")
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        node.func = self.after(node.func, self.hidden(self.resolve(self.sample(node.func))))
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return self.call(item, node.value, node.slice)
        if isinstance(node.value, ast.Name) and isinstance(self.scope.get(node.value.id), Vector):
            fresh = self.call(Vector.copy, node.value)
            node.value = ast.NamedExpr(_name(node.value.id, store=True), fresh)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        return self.call(dtype_of, node.value) if node.attr == "dtype" else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        meaning = {ast.Not: negate, ast.Invert: invert}.get(type(node.op))
        return self.call(meaning, node.operand) if meaning else node

    def term(self, op: ast.operator, node: ast.expr) -> ast.expr:
        """An operand of `op`, marked if it is a product in a sum."""
        multiplies = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if multiplies and isinstance(op, (ast.Add, ast.Sub)):
            factors = self.visit(node.left), self.visit(node.right)
            return ast.copy_location(self.call(product, *factors), node)
        return self.visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        node.left, node.right = self.term(node.op, node.left), self.term(node.op, node.right)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        node.target, node.value = self.visit(node.target), self.term(node.op, node.value)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test = self.visit(node.test)
        test = self.sample(node.test)
        if not isinstance(test, Operand):
            return self.after(node.test, self.visit(node.body if test else node.orelse))
        node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        result = join([self.sample(node.body), self.sample(node.orelse)])
        return self.call(coerce, self.expression_region(node), self.hidden(result))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        kept, samples = [], []
        for operand in node.values:
            kept.append(self.visit(operand))
            value = self.sample(kept[-1])
            decides = not isinstance(value, Operand) and bool(value) == isinstance(node.op, ast.Or)
            if decides or isinstance(value, Operand) or operand is node.values[-1]:
                samples.append(value)
            if decides:
                break
        chain = ast.BoolOp(node.op, kept) if len(kept) > 1 else kept[0]
        return self.call(coerce, self.expression_region(chain), self.hidden(join(samples)))

    def expression(self, node: ast.expr, scope: Scope) -> tuple[ast.expr, Any]:
        self.scope = scope
        rewritten = self.visit(copy.deepcopy(node))
        return rewritten, self.sample(rewritten)

    # Statements

    def block(self, statements: Code, scope: Scope | None) -> Outcome:
        code: Code = []
        for statement in statements:
            if scope is None:
                break
            outer, state.statement = state.statement, (self.file, statement.lineno)
            try:
                rule = getattr(self, f"on_{type(statement).__name__}", None)
                if rule is None:
                    raise Refusal(f"{type(statement).__name__} is not part of the language")
                added, scope = rule(statement, dict(scope))
            except (KernelError, *_PYTHON_ERRORS) as cause:
                error = cause if isinstance(cause, KernelError) else Refusal(str(cause))
                if not error.line:
                    error.file, error.line = self.file, statement.lineno
                raise error from None
            state.statement = outer
            added = [ast.copy_location(new, statement) for new in added]
            branches = isinstance(statement, (ast.If, ast.For, ast.While))
            code += [self.region(added)] if branches else added
        return [self.region(code) if code else ast.Pass()], scope

    def settle(self, scope: Scope | None, names: set[str]) -> Code:
        """Statements that give the variables in `names` the types they have in `scope`."""
        code: Code = []
        for name in sorted(names & (scope or {}).keys()):
            converted = self.call(coerce, _name(name), self.hidden(scope[name]))
            code.append(ast.Expr(ast.NamedExpr(_name(name, store=True), converted)))
        return code

    def on_Assign(self, node: ast.stmt, scope: Scope) -> Outcome:
        self.scope = scope
        rewritten = self.visit(copy.deepcopy(node))
        self.execute(rewritten, scope)
        return [rewritten], scope

    on_Expr = on_Pass = on_Assign

    def on_AugAssign(self, node: ast.AugAssign, scope: Scope) -> Outcome:
        if isinstance(node.target, ast.Name):
            self.expression(ast.copy_location(_name(node.target.id), node), scope)
        return self.on_Assign(node, scope)

    def on_AnnAssign(self, node: ast.AnnAssign, scope: Scope) -> Outcome:
        if node.value is None:
            return [], scope
        value, _ = self.expression(node.value, scope)
        kind = self.sample(node.annotation)
        kind = eval(kind, self.globals, scope) if isinstance(kind, str) else kind
        value = self.call(annotated, value, self.hidden(kind))
        assign = ast.copy_location(ast.Assign([copy.deepcopy(node.target)], value), node)
        self.execute(assign, scope)
        return [assign], scope

    def on_Assert(self, node: ast.Assert, scope: Scope) -> Outcome:
        return [ast.Assert(self.expression(node.test, scope)[0], node.msg)], scope

    def on_Return(self, node: ast.Return, scope: Scope) -> Outcome:
        value, sample = self.expression(node.value, scope) if node.value else (None, None)
        self.returns.append(sample)
        return [ast.Return(value)], None

    def on_Break(self, node: ast.Break, scope: Scope) -> Outcome:
        self.breaks.append(scope)
        return [ast.Break()], None

    def on_Continue(self, node: ast.Continue, scope: Scope) -> Outcome:
        self.continues.append(scope)
        return [ast.Continue()], None

    def on_If(self, node: ast.If, scope: Scope) -> Outcome:
        test, sample = self.expression(node.test, scope)
        if not isinstance(sample, Operand):
            taken, after = self.block(node.body if sample else node.orelse, scope)
            return [ast.Expr(test), *taken], after
        (body, then), (orelse, otherwise) = (self.block(b, scope) for b in (node.body, node.orelse))
        after = join_scopes([then, otherwise])
        return [ast.If(test, body, orelse), *self.settle(after, _assigned(node))], after

    def iteration(self, body: Code, scope: Scope) -> tuple[Code, list[Scope | None], list[Scope]]:
        """One pass through a loop body: its code, the paths that go on and those that break."""
        outer, self.breaks, self.continues = (self.breaks, self.continues), [], []
        try:
            code, end = self.block(body, scope)
            return code, [end, *self.continues], self.breaks
        finally:
            self.breaks, self.continues = outer

    def fixed_point(self, node: Any, entry: Scope, bound: Scope) -> tuple[Code, Scope, list[Scope]]:
        """A loop's body, the scope at its head and the scopes at its breaks."""
        head, returns = entry, len(self.returns)
        for _ in range(32):
            del self.returns[returns:]
            try:
                body, onward, breaks = self.iteration(node.body, head | bound)
            except Refusal:
                # The first pass saw the initial values as constants, which they are not.
                varying = [n for n in _assigned(node) if isinstance(head.get(n), CONSTANTS)]
                if not varying:
                    raise
                head = head | {name: typed(head[name]) for name in varying}
                continue
            joined = join_scopes([entry, *onward])
            if signature(list(joined.values())) == signature(list(head.values())):
                return body, head, breaks
            head = joined
        raise Refusal("the types in this loop do not settle")

    def on_While(self, node: ast.While, scope: Scope) -> Outcome:
        names = _assigned(node)
        body, head, breaks = self.fixed_point(node, scope, {})
        test, sample = self.expression(node.test, head)
        endless = bool(sample) and not isinstance(sample, Operand)
        orelse, end = self.block(node.orelse, None if endless else head)
        steps = ast.Tuple([*(s.value for s in self.settle(head, names)), test], ast.Load())
        loop = ast.While(ast.Subscript(steps, ast.Constant(-1), ast.Load()), body, orelse)
        after = join_scopes([end, *breaks])
        return [loop, *self.settle(after, names)], after

    def on_For(self, node: ast.For, scope: Scope) -> Outcome:
        names, cursor = _assigned(node), f"__oven_cursor_{node.lineno}"
        source, sample = self.expression(node.iter, scope)
        bind = ast.copy_location(ast.Assign([node.target], _name(cursor)), node)
        if isinstance(sample, Range):
            body, head, breaks = self.fixed_point(node, scope, {node.target.id: sample.dtype(1)})
            body = [*self.settle(head, names), bind, *body]
            target: ast.expr = _name(cursor, store=True)
        elif isinstance(sample, (tuple, list)):
            body, head, breaks = [], scope, []
            for number, element in enumerate(sample):
                if head is not None:
                    code, onward, left = self.iteration(
                        [bind, *node.body], head | {cursor: element}
                    )
                    test = ast.Compare(_name(f"{cursor}_turn"), [ast.Eq()], [ast.Constant(number)])
                    body.append(ast.If(test, self.settle(head, names) + code, []))
                    head, breaks = join_scopes(onward), breaks + left
            source = self.call(enumerate, source)
            target = ast.Tuple([_name(f"{cursor}_turn", True), _name(cursor, True)], ast.Store())
        else:
            raise Refusal("a for loop runs over a range or a constant tuple")
        orelse, end = self.block(node.orelse, head)
        loop = ast.For(target, source, body or [ast.Pass()], self.settle(head, names) + orelse)
        after = join_scopes([end, *breaks])
        return [loop, *self.settle(after, names)], after
