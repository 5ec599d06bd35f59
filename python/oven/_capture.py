"""Turns a live function into modules that the compiler can read.

Each function becomes a module of its own: its text, after lines that give the names it uses their
present values. So it makes no difference whether those come from a file, a closure or a notebook.
"""

import ast
import builtins
import types
from collections.abc import Iterator, Sequence

from . import _native
from ._errors import CompilationError
from ._scopes import enclosing_names, remembered_locals
from ._sources import source_of
from ._spelling import EXPORT, HEAD, Speller, is_constant, plain_function
from ._syntax import Attributes, Uses, call_statements, evaluated_parts, is_replaceable, replace
from ._unusable import MISSING, unusable

_COMPILERS_OWN = "oven.language", "oven.language.fast", "math"


def _is_compilers_own(value: object) -> bool:
    return isinstance(value, types.ModuleType) and value.__name__ in _COMPILERS_OWN


def _expected(value: object) -> tuple[object] | None:
    return None if value is MISSING else (value,)


def _follow(value: object, path: Sequence[str]) -> object:
    for attribute in path:
        if value is not MISSING:
            value = getattr(value, attribute, MISSING)
    return value


def _is_print(callee: ast.expr, uses: Uses, values: dict[str, object]) -> bool:
    name, *path = uses.chains.get(callee, [""])
    if name not in values:
        return False
    root = getattr(builtins, name, MISSING) if values[name] is MISSING else values[name]
    return _follow(root, path) is print


class Capture:
    def __init__(self, kernel: types.FunctionType, options: str, is_silent: bool = False) -> None:
        """`options` are the arguments for `ol.kernel`. A silent kernel lacks its prints."""
        self._speller, self._is_silent = Speller(), is_silent
        self.has_prints = False
        self.globals_read: dict[types.FunctionType, dict[str, object]] = {}
        """Each function of the kernel, with what its text takes from its module."""
        self.guards = self._speller.guards
        self.files: dict[str, str] = {}
        self.excerpts: dict[str, tuple[str, str, int]] = {}
        modules = self._speller.functions
        modules[kernel] = "_oven_kernel"
        self._add_function(kernel, [f"@_oven_ol.kernel({options})"])
        while pending := [it for it, module in modules.items() if module not in self.excerpts]:
            for function in pending:
                self._add_function(function, [])
        for module, text in self._speller.built_ins.items():
            self.excerpts[module] = text, "<builtins>", 0

    def source(self) -> _native.Source:
        excerpts = [(module, *excerpt) for module, excerpt in self.excerpts.items()]
        excerpts.sort(key=lambda excerpt: excerpt[0] != "_oven_kernel")
        return _native.Source.of_excerpts(excerpts, self.files)

    def _add_function(self, function: types.FunctionType, decorators: list[str]) -> None:
        file, whole, lines, first_line = source_of(function)
        self.files[file], self.globals_read[function] = whole, {}
        is_nested = lines[0][0].isspace()
        opening = ["if True:"] if is_nested else []
        parsed = ast.parse("\n".join(opening + lines)).body[0]
        syntax = parsed.body[0] if isinstance(parsed, ast.If) else parsed
        if not isinstance(syntax, ast.FunctionDef) or syntax.name != function.__code__.co_name:
            raise CompilationError(
                f"{function.__qualname__} is not a function that `def` has made in {file}"
            )
        self._guard_function(function)

        # Python evaluated these where the function was made, among names that may be gone.
        settled = dict(evaluated_parts(syntax, function))
        text, uses = opening + lines, Uses(syntax, settled)
        self._refuse_lost_names(function, uses, enclosing_names(whole, first_line))
        values = {
            name: self._look_up(function, name)
            for name in uses.names
            if name not in uses.own or name in uses.in_signature
        }
        prints = [call for call in call_statements(syntax) if _is_print(call.func, uses, values)]
        self.has_prints |= bool(prints)
        if self._is_silent:
            settled |= dict.fromkeys(prints)
            uses = Uses(syntax, settled)
        settled |= self._two_faced(uses, values, text)

        head, tail = list(HEAD), [f"{EXPORT} = {syntax.name}"]
        last_first = sorted(settled, key=lambda node: (node.lineno, node.col_offset), reverse=True)
        for number, node in enumerate(last_first):
            name = replace(text, node, f"_{number}_")
            head += self._bind(name, ast.unparse(node), settled[node], {})
        for name, attributes in Uses(syntax, settled).names.items():
            value = values.get(name, MISSING)
            if name != syntax.name:
                head += [] if value is MISSING else self._bind(name, name, value, attributes)
                continue
            # Only a `def` at the top level is sure to bind the name that its body reads.
            value = getattr(builtins, name, value) if value is MISSING else value
            if value is not MISSING and plain_function(value) is not function:
                binding = self._bind(name, name, value, attributes)
                head, tail = head + binding, tail + binding

        indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
        head += opening + [indent + decorator for decorator in decorators]
        def_line = first_line + syntax.lineno - 1 - len(opening)
        excerpt = "\n".join(head + text[syntax.lineno - 1 :] + tail) + "\n"
        self.excerpts[self._speller.functions[function]] = excerpt, file, def_line - len(head) - 1

    def _guard_function(self, function: types.FunctionType) -> None:
        parts = ["__code__", "__defaults__"]
        parts += ["__kwdefaults__"] if function.__code__.co_kwonlyargcount else []
        self.guards += [(function, [part], (getattr(function, part),)) for part in parts]
        by_name = function.__kwdefaults__ or {}
        self.guards += [(by_name, name, (value,)) for name, value in by_name.items()]

    def _refuse_lost_names(self, function: types.FunctionType, uses: Uses, outer: set[str]) -> None:
        """A global of the same name must not stand in for a variable that no closure has kept."""
        kept = {*function.__code__.co_freevars, *remembered_locals(function), *uses.own}
        if lost := (uses.in_signature & outer) - kept:
            raise CompilationError(
                f"an annotation of {function.__qualname__} names `{min(lost)}`, a variable of the "
                "function around it that Python has not kept; mark it with @ol.device"
            )

    def _look_up(self, function: types.FunctionType, name: str) -> object:
        """A name's value, unless it is unset or a built-in."""
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if name in cells:
            try:
                value = cells[name].cell_contents
            except ValueError:
                value = MISSING
            self.guards.append((cells[name], ["cell_contents"], _expected(value)))
            return value
        if name in (made_among := remembered_locals(function)):
            return made_among[name]
        value = function.__globals__.get(name, MISSING)
        self.guards.append((function.__globals__, name, _expected(value)))
        if value is not MISSING:
            self.globals_read[function][name] = value
        return value

    def _two_faced(
        self, uses: Uses, values: dict[str, object], text: list[str]
    ) -> Iterator[tuple[ast.expr, object]]:
        """The expressions that one binding of a name cannot serve, with their values.

        The compiler's constants have no attributes, as a named tuple has, and the modules that
        stand for other objects have nothing else.
        """
        for node, (name, *path) in uses.chains.items():
            if name in uses.own or not is_replaceable(text, node):
                continue
            root, attributes = values[name], uses.names[name]
            owners = [_follow(root, path[:count]) for count in range(len(path))]
            if any(map(_is_compilers_own, owners)) or (value := _follow(root, path)) is MISSING:
                continue
            for attribute in path:
                attributes = attributes[attribute]
            is_object = not is_constant(value) and not isinstance(value, types.ModuleType)
            if any(map(is_constant, owners)) or (attributes and is_object):
                self.guards.append((root, path, (value,)))
                yield node, value

    def _bind(
        self,
        name: str,
        label: str,
        root: object,
        attributes: Attributes,
        path: Sequence[str] = (),
    ) -> list[str]:
        """Lines that give the name the value at `path` from `root`, or as much of it as these
        attributes reach. `label` is how the user has written `root`."""
        value = _follow(root, path)
        lines: list[str] = []
        if spelling := self._speller.spell(value, lines):
            lines.append(f"{name} = {spelling}")
        elif isinstance(value, types.ModuleType) and _is_compilers_own(value):
            lines = [f"import {value.__name__} as {name}"]
        elif value is MISSING or not attributes:
            lines = [f"{name} = {unusable('.'.join([label, *path]), value)}"]
        else:
            module, lines = f"_oven_{len(self.excerpts)}", list(HEAD)
            self.excerpts[module] = "", "", 0
            for attribute, further in attributes.items():
                lines += self._bind(attribute, label, root, further, [*path, attribute])
            self.excerpts[module] = "\n".join(lines) + "\n", f"<{name}>", 0
            return [f"import {module} as {name}"]
        if path:
            self.guards.append((root, path, _expected(value)))
        return lines
