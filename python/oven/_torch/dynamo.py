"""Launches under `torch.compile`. Importing this wraps native methods in ones that Dynamo traces.

Dynamo puts one call of `_start` in its graph. That launches as any other code does, so the tracers
that come after Dynamo record it in their usual way.
"""

import ctypes
import dataclasses
import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.compiler import allow_in_graph, assume_constant_result, is_dynamo_compiling

from .. import _native
from .._autotune import Autotuned
from .._kernel import Kernel
from .._tuner import Over
from . import operators  # noqa: F401  A program that is loaded needs them.
from .assignments import is_any_assigned
from .captures import readers_of
from .launch import Launch, evaluated, field_names, record
from .plans import PROCESS

_objects: dict[str, Any] = {}
"""Those that graphs name, by their handles."""

_derived = types.SimpleNamespace()
"""Objects that are made while tracing. Dynamo cannot look into a constant result, but can here."""

_PLAIN = bool, int, float, str, torch.SymInt, torch.SymFloat, torch.SymBool
_PROTOCOLS = "__dlpack__", "__cuda_array_interface__", "__array_interface__", "__buffer__"


@assume_constant_result
def _handle(value: Any, *guarded: object) -> str:
    """Stands in the graph for an object. No other process can mistake it for one of its own."""
    handle = f"{getattr(value, '__name__', type(value).__name__)} {PROCESS} {id(value)}"
    _objects[handle] = value
    return handle


@assume_constant_result
def _handle_at(address: int, *guarded: object) -> str:
    """Likewise for an instance of a class, which older Dynamos pass to no constant function.

    Dynamo holds the object while it traces, and guards on the `id` that the caller has taken.
    """
    return str(_handle(ctypes.cast(address, ctypes.py_object).value))


@assume_constant_result
def _form(kind: type) -> str:
    if issubclass(kind, tuple):
        return "named tuple" if hasattr(kind, "_fields") else "tuple"
    if kind is list or kind is dict:
        return kind.__name__
    if dataclasses.is_dataclass(kind):
        return "dataclass"
    if any(hasattr(kind, it) for it in _PROTOCOLS):
        return "array"
    return "instance" if kind.__module__.partition(".")[0] == "oven" else "constant"


@assume_constant_result
def _field_names(kind: type) -> tuple[str, ...]:
    return field_names(kind)


@assume_constant_result
def _mark_closure(function: Any, again: Any) -> bool:
    """Gives a function with values of its own a mark to guard on, as Dynamo guards only its code.

    One that the traced code defines needs none. Dynamo makes that anew for each of the arguments.
    """
    has_values = function.__closure__ or function.__defaults__ or function.__kwdefaults__
    if is_marked := bool(function is again and has_values):
        function._oven_handle = _handle(function)
    return is_marked


@assume_constant_result
def _known_arguments(tuned: str) -> str:
    name = f"arguments_{id(_objects[tuned])}"
    setattr(_derived, name, _objects[tuned]._current().known_arguments())
    return name


@assume_constant_result
def _with_options(kernel: str, options: dict[str, Any]) -> str:
    spelt = "_".join(f"{name}_{value}" for name, value in sorted(options.items()))
    name = f"kernel_{id(_objects[kernel])}_{spelt}"
    if not hasattr(_derived, name):
        setattr(_derived, name, _objects[kernel].with_options(**options))
    return name


@assume_constant_result
def _readers(kernel: str, *handles: str) -> str:
    name = "readers_" + "_".join(str(id(_objects[it])) for it in (kernel, *handles))
    if not hasattr(_derived, name):
        setattr(_derived, name, readers_of(_objects[kernel], [_objects[it] for it in handles]))
    return name


@assume_constant_result
def _is_stale(readers: str, *guarded: object) -> bool:
    return any(is_any_assigned(it._summarise().guards) for it in getattr(_derived, readers))


def _encode(value: Any, foreign: list[object], handles: list[str]) -> Any:
    """As what a graph's node can take. It adds other libraries' arrays to `foreign`, and the handle
    of each object and class to `handles`."""
    if value is None or isinstance(value, torch.Tensor):
        return value
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value)
    kind = type(value)
    if kind in _PLAIN:
        return value
    form = _form(kind)
    if form == "dataclass":
        value = [getattr(value, it) for it in _field_names(kind)]
    if form in ("dataclass", "named tuple", "tuple", "list", "dict"):
        parts = value.items() if form == "dict" else value
        items = [_encode(it, foreign, handles) for it in parts]
        if form in ("dataclass", "named tuple"):
            form = _handle(kind)
            handles.append(form)
        return form, *items
    if form == "array":
        return foreign.append(value)
    if form == "instance" and not isinstance(value, type):
        handles.append(_handle_at(id(value)))
    elif kind is types.FunctionType and _mark_closure(value, value):
        handles.append(_handle(value, value._oven_handle))
    else:
        handles.append(_handle(value))
    return "object", handles[-1]


def _decode(value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    tag, *items = value
    if tag == "object":
        return _objects[items[0]]
    items = [_decode(it) for it in items]
    containers: dict[str, Any] = {"tuple": tuple, "list": list, "dict": dict}
    return containers[tag](items) if tag in containers else record(_objects[tag], items)


@allow_in_graph
@torch.fx.node.has_side_effect  # A back end may drop any other call whose result is unused.
def _start(kernel: str, encoded: tuple[Any, ...]) -> None:
    Launch(_objects[kernel], *_decode(encoded)).start()


@torch.compiler.disable(reason="PyTorch can trace a launch only if all its arrays are tensors")
def _start_untraced(*parts: Any) -> None:
    Launch(*parts).start()


@torch.compiler.disable(
    reason="the kernel captures a value that the compiled code has assigned, which a graph would "
    "see too late; pass it as an argument"
)
def _start_after_assignments(*parts: Any) -> None:
    Launch(*parts).start()


def _launch(kernel: Any, sizes: Any, is_over: bool, /, *positional: Any, **named: Any) -> None:
    if not is_dynamo_compiling():  # A launcher has left the graph that made it.
        return Launch(kernel, sizes, is_over, positional, named).start()
    handle = _handle_at(id(kernel))
    if isinstance(kernel, Autotuned):
        in_order, known = getattr(_derived, _known_arguments(handle))
        sizes = evaluated(sizes, {**dict(zip(in_order, positional)), **named}, known)  # noqa: B905
    foreign: list[object] = []
    handles: list[str] = []
    encoded = _encode((sizes, is_over, positional, named), foreign, handles)
    if foreign:
        return _start_untraced(kernel, sizes, is_over, positional, named)
    # What the kernel captures decides what it writes, and which code a CUDA graph holds.
    readers = _readers(handle, *handles)
    if _is_stale(readers, *[it._digest for it in getattr(_derived, readers)]):
        return _start_after_assignments(kernel, sizes, is_over, positional, named)
    return _start(handle, encoded)


_subscript, _over = _native.Dispatcher.__getitem__, _native.Dispatcher.over
_call, _start_tuned = _native.Launcher.__call__, Autotuned._start


def subscript(kernel: Any, sizes: Any, /) -> Any:
    if is_dynamo_compiling():
        return functools.partial(_launch, kernel, sizes, False)
    return _subscript(kernel, sizes)


@functools.wraps(_over, ["__name__", "__doc__"], ())
def over(kernel: Any, /, shape: Any, *, block: Any = None, shared_bytes: Any = None) -> Any:
    if is_dynamo_compiling():
        return functools.partial(_launch, kernel, (shape, block, shared_bytes), True)
    if block is None and shared_bytes is None:  # Keywords would slow an eager launch.
        return _over(kernel, shape)
    return _over(kernel, shape, block=block, shared_bytes=shared_bytes)


def call(launcher: Any, /, *positional: Any, **named: Any) -> None:
    if is_dynamo_compiling() and launcher._sizes is not None:
        return _launch(launcher._kernel, launcher._sizes, launcher._is_over, *positional, **named)
    return _call(launcher, *positional, **named)


def start_tuned(tuned: Autotuned, launch: Any, positional: Any, named: Any) -> None:
    if is_dynamo_compiling():
        return _launch(tuned, launch, isinstance(launch, Over), *positional, **named)
    return _start_tuned(tuned, launch, positional, named)


def _made_once(with_options: Callable[..., Any]) -> Callable[..., Any]:
    def traceable(kernel: Any, **options: Any) -> Any:
        if is_dynamo_compiling():
            return getattr(_derived, _with_options(_handle_at(id(kernel)), options))
        return with_options(kernel, **options)

    return functools.wraps(with_options)(traceable)


for owner, name, method in [
    (_native.Dispatcher, "__getitem__", subscript),
    (_native.Dispatcher, "over", over),
    (_native.Launcher, "__call__", call),
    (Autotuned, "_start", start_tuned),
    (Kernel, "with_options", _made_once(Kernel.with_options)),
    (Autotuned, "with_options", _made_once(Autotuned.with_options)),
]:
    setattr(owner, name, method)
