"""Looks up what a live function uses, which the compiler finds in its text.

Each function gets a scope of its own, so it makes no difference whether its names come from a file,
a closure or a notebook.
"""

import types
from collections.abc import Iterable, Mapping, Sequence

from . import _native
from ._classes import attribute_names, fields_of, form_of, is_record_class, members_of, unwrapped
from ._constexprs import refusal
from ._errors import CompilationError
from ._identity import Decorated, language_name
from ._scopes import enclosing_names, remembered_locals
from ._snapshot import Class, Field, Function, Helper, Unusable, Value
from ._sources import source_of
from ._unusable import MISSING
from ._values import Converter, is_builtin_module

_Header = Sequence[tuple[str, str, Sequence[str]]]
"""Defaults or annotations, each with its parameter, its text and the names that it reads."""


_NEVER_CALLED = {
    f"__{name}__"
    for name in (
        "new",
        "repr",
        "str",
        "format",
        "hash",
        "setattr",
        "getattribute",
        "array",
        "reduce",
    )
}
"""The compiler needs to know only that a class has one of these."""


def _expected(value: object) -> tuple[object] | None:
    return None if value is MISSING else (value,)


def _roots(paths: Iterable[str]) -> set[str]:
    return {path.partition(".")[0] for path in paths}


def _is_followed(value: object, attribute: str) -> bool:
    """Whether the compiler finds the attribute itself, as it must a field that it converts."""
    if is_record_class(kind := type(value)):
        return any(it.name == attribute and language_name(it.annotation) for it in fields_of(kind))
    return is_builtin_module(value) or type(value) is dict


def _is_method(owner: object, value: object) -> bool:
    """Whether it is a method that the compiler binds itself."""
    is_known = is_record_class(owner) or is_record_class(type(owner)) or isinstance(owner, complex)
    return is_known and isinstance(value, types.MethodType | types.BuiltinMethodType)


class Capture(Converter):
    """A function and all that it reaches, as they are now."""

    def __init__(
        self, kernel: types.FunctionType, constexprs: Mapping[str, object] | None = None
    ) -> None:
        super().__init__(kernel)
        self.globals_read: dict[types.FunctionType, dict[str, object]] = {}
        """Each function of the kernel, with what its text takes from its module."""
        self.files: dict[str, str] = {}
        code = kernel.__code__
        if unknown := set(constexprs or ()) - set(
            code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        ):
            raise ValueError(f"no kernel has a constexpr parameter '{min(unknown)}'")
        given = {name: self._constexpr(name, value) for name, value in (constexprs or {}).items()}
        self.captured: list[Function] = []
        self.described: list[Class] = []
        self.class_values: list[Value] = []
        self._owners: dict[types.FunctionType, type] = {}
        self._unread: list[tuple[Class, str, type, object]] = []
        """The members of classes that no function names so far. Any may be host code."""
        self._follow()
        self.captured[0].defaults.update(given)

    def _follow(self) -> None:
        """The lists grow as helpers, classes and methods are met."""
        names: set[str] = set()
        while True:
            if len(self.captured) < len(self.functions):
                function = self.functions[len(self.captured)]
                self.captured.append(self._function(function))
                names |= attribute_names(function.__code__)
            elif len(self.described) < len(self.classes):
                self.described.append(self._class(self.classes[len(self.described)]))
            elif read := [it for it in self._unread if it[1] in names or it[1].startswith("__")]:
                self._unread = [it for it in self._unread if it[1] not in {it[1] for it in read}]
                for member in read:
                    self._member(*member)
            else:
                return

    def _class_value(self, value: object, name: str) -> int:
        self.class_values.append(self.convert(value, name))
        return len(self.class_values) - 1

    def _class(self, kind: type) -> Class:
        fields = []
        for name, *parts, options in fields_of(kind):
            annotation, default = (
                None if it is MISSING else self._class_value(it, f"{kind.__name__}.{name}")
                for it in parts
            )
            fields.append(Field(name, annotation, default, options))
        ancestors = [self.class_position(it) for it in kind.__mro__[1:] if is_record_class(it)]
        described = Class(kind.__name__, ancestors, form_of(kind), fields, {}, {})
        self._unread += [(described, name, *member) for name, member in members_of(kind).items()]
        return described

    def _member(self, described: Class, name: str, owner: type, member: object) -> None:
        binding, inner = unwrapped(member)
        path = [name, "__func__"] if binding == "class" else [name]
        self.guards.append((owner, path, (member if binding == "property" else inner,)))
        is_method = isinstance(inner, types.FunctionType | Decorated) and name not in _NEVER_CALLED
        if is_method and isinstance(helper := self.convert(inner, name), Helper):
            self._owners[self.functions[helper.position]] = owner
            described.methods[name] = binding, helper.position
        else:
            value = None if name in _NEVER_CALLED else member
            described.attributes[name] = self._class_value(value, f"{described.name}.{name}")

    def _constexpr(self, name: str, value: object) -> Value:
        converted = self.convert(value, name)
        if isinstance(converted, Unusable) and not callable(value):
            raise refusal(name, value)
        return converted

    def _function(self, function: types.FunctionType) -> Function:
        file, whole, text, line = source_of(function)
        self.files[file], self.globals_read[function] = whole, {}
        name, reads, defaults, annotations = _native.outline(file, line, text)
        code = function.__code__
        if name != code.co_name.strip("<>"):
            raise CompilationError(
                f"{function.__qualname__} is not a function that `def` has made in {file}"
            )
        self.guards.append((function, ["__code__"], (code,)))

        evaluated = self._annotations(function, annotations)
        in_header = [
            path for key, _, paths in annotations if key not in evaluated for path in paths
        ]
        # A global of the same name must not stand in for a variable that no closure has kept.
        kept = {*code.co_freevars, *code.co_varnames, *remembered_locals(function)}
        if (free := _roots(in_header) - kept) and (lost := free & enclosing_names(whole, line)):
            raise CompilationError(
                f"an annotation of {function.__qualname__} names `{min(lost)}`, a variable of the "
                "function around it that Python has not kept; mark it with @ol.device"
            )
        scope = self._scope(function, dict.fromkeys([*in_header, *reads]))
        return Function(file, line, text, scope, self._defaults(function, defaults), evaluated)

    def _defaults(self, function: types.FunctionType, written: _Header) -> dict[str, Value]:
        code, by_name = function.__code__, function.__kwdefaults__ or {}
        parts = ["__defaults__", "__kwdefaults__"] if code.co_kwonlyargcount else ["__defaults__"]
        self.guards += [(function, [part], (getattr(function, part),)) for part in parts]
        self.guards += [(by_name, name, (value,)) for name, value in by_name.items()]
        names, values = code.co_varnames[: code.co_argcount], function.__defaults__ or ()
        live = dict(zip(names[::-1], values[::-1], strict=False)) | by_name
        if live.keys() != {name for name, _, _ in written}:
            raise CompilationError(
                f"{function.__qualname__} has gained or lost a default since its `def`; "
                "write the defaults there"
            )
        return {name: self.convert(live[name], text) for name, text, _ in written}

    def _annotations(self, function: types.FunctionType, written: _Header) -> dict[str, Value]:
        """Those that Python has evaluated at the `def`, among names that may be gone."""
        code, live, evaluated = function.__code__, function.__annotations__, {}
        # `functools.wraps` replaces a wrapper's annotations.
        if live is getattr(getattr(function, "__wrapped__", None), "__annotations__", None):
            return {}
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        for name, text, paths in written:
            value = live.get(name)
            is_quoted = any(
                isinstance(it, str) for it in getattr(value, "_oven_arguments", [value])
            )
            if value is not None and not is_quoted and _roots(paths).isdisjoint(parameters):
                evaluated[name] = self.convert(value, text)
        return evaluated

    def _scope(self, function: types.FunctionType, paths: Iterable[str]) -> dict[str, Value]:
        """The value of each path, or of as much of it as the compiler cannot follow itself."""
        scope: dict[str, Value] = {}
        roots: dict[str, object] = {}

        def add(path: list[str], value: object) -> Value:
            if (key := ".".join(path)) not in scope:
                scope[key] = self.convert(value, key)
                if path[1:]:
                    self.guards.append((roots[path[0]], path[1:], _expected(value)))
            return scope[key]

        for name, *attributes in (path.split(".") for path in paths):
            if name not in roots:
                roots[name] = self._look_up(function, name)
            path, value, owner = [name], roots[name], MISSING
            while attributes and value is not MISSING and not _is_followed(value, attributes[0]):
                path.append(attributes.pop(0))
                owner, value = value, getattr(value, path[-1], MISSING)
            if _is_method(owner, value):
                add(path[:-1], owner)
            elif value is not MISSING:
                add(path, value)
            elif owner is MISSING:
                self.has_prints |= name == "print"
            elif isinstance(self.convert(owner, name), Unusable):
                add(path, value)
            else:
                # The compiler's own objects have attributes too, such as `dtype`.
                add(path[:-1], owner)
        return scope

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
        # An annotation may name a method's own class, though that is local to a function.
        owner = self._owners.get(function)
        if owner and owner.__name__ == name and name not in function.__code__.co_names:
            return owner
        value = function.__globals__.get(name, MISSING)
        self.guards.append((function.__globals__, name, _expected(value)))
        if value is not MISSING:
            self.globals_read[function][name] = value
        return value
