"""Turns a launch into a call of an operator, which PyTorch's modes and tracers can see."""

import contextlib
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.fx.experimental.symbolic_shapes import free_symbols

from .._autotune import Autotuned
from . import operators
from .accesses import Accesses, accesses
from .launch import Launch, evaluated, mapped
from .plans import FLOATS, INTEGERS, READ, WRITTEN, Operand, text_of

_SYMBOLIC = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}


def take(launch: Launch, is_watched: bool) -> bool:
    """Records the launch, if a mode `is_watched` for or its tensors only stand for others."""
    if operators.thread.is_in_operator:
        return False
    tensors = [it for it in launch.leaves() if isinstance(it, torch.Tensor)]
    if any(it.is_nested or it.layout != torch.strided for it in tensors):
        return False
    if not (is_watched or any(_is_transformed(it) or _is_fake(it) for it in tensors)):
        return False
    launch, constexprs = _settled(launch)
    found = accesses(launch)
    if found.has_other_arrays and not found.arrays:
        return False  # It is no more PyTorch's affair than any other use of NumPy.
    if found.has_other_arrays:
        raise TypeError(f"PyTorch can trace {launch.name} only if all its arrays are tensors")
    _check_devices(launch.name, tensors, found)
    _check_derivatives(launch.name, tensors)
    if is_watched or not all(it.is_meta for it in tensors if id(it) in found.arrays):
        _record(launch, constexprs, tensors, found)
    return True


def _is_transformed(tensor: torch.Tensor) -> bool:
    return torch.func.debug_unwrap(tensor, recurse=False) is not tensor


def _is_fake(tensor: torch.Tensor) -> bool:
    """Or a meta tensor."""
    try:
        return bool(tensor.untyped_storage().device.type == "meta")
    except (RuntimeError, ValueError):
        return False


def _settled(launch: Launch) -> tuple[Launch, set[int | str]]:
    """With no function in its sizes and no symbol in a `constexpr`, and where those are."""
    slots = launch.untuned._summarise().slots
    in_order = [it.name for it in slots if it.by_position]
    if isinstance(launch.kernel, Autotuned):
        in_order, known = launch.kernel._current().known_arguments()
        given = dict(zip(in_order, launch.positional, strict=False)) | launch.named
        launch = launch._replace(sizes=evaluated(launch.sizes, given, known))

    def fix(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            raise TypeError(f"a constexpr of {launch.name} cannot be a traced tensor")
        return _SYMBOLIC[type(leaf)](leaf) if type(leaf) in _SYMBOLIC else leaf

    constexprs: set[int | str] = {it.name for it in slots if it.is_constexpr}
    constexprs |= {at for at, name in enumerate(in_order) if name in constexprs}
    return launch.map_arguments(fix, constexprs.__contains__), constexprs


def _check_devices(name: str, tensors: list[torch.Tensor], found: Accesses) -> None:
    arrays = [it for it in tensors if id(it) in found.arrays]
    if any(it.is_meta and id(it) not in found.arrays for it in tensors) and not any(
        it.is_meta for it in arrays
    ):
        raise TypeError(f"{name} cannot take a number from a meta tensor")
    devices = {str(it.device) for it in arrays if not _is_empty(it)}
    if len(devices) > 1:
        raise ValueError(f"the tensors of {name} are on {' and '.join(sorted(devices))}")


def _is_empty(tensor: torch.Tensor) -> bool:
    return any(type(it) is int and it == 0 for it in tensor.shape)


def _check_derivatives(name: str, tensors: list[torch.Tensor]) -> None:
    """Where `backward` would find no graph and say so, `torch.func` would give zeros."""
    for tensor in filter(_is_transformed, tensors):
        needs_gradient = tensor.requires_grad and torch.is_grad_enabled()
        if needs_gradient or forward_ad.unpack_dual(tensor).tangent is not None:
            raise RuntimeError(
                f"torch.func cannot differentiate {name}; launch it in a torch.autograd.Function, "
                "and from its `backward` under torch.no_grad()"
            )


def _record(
    launch: Launch, constexprs: set[int | str], tensors: list[torch.Tensor], found: Accesses
) -> None:
    written = [it for it in tensors if id(it) in found.written]
    operands: tuple[list[Any], ...] = [], [], [], []
    places: dict[int, Operand] = {}

    def add(group: int, value: Any, is_boxed: bool = False) -> Operand:
        operands[group].append(value)
        return Operand(group, len(operands[group]) - 1, is_boxed)

    def lift(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            if id(leaf) not in places:
                # Functionalization copies what is written, and an alias must follow it there.
                is_alias = any(_share_storage(leaf, it) for it in written)
                places[id(leaf)] = add(WRITTEN if is_alias else READ, leaf)
            return places[id(leaf)]
        if isinstance(leaf, torch.SymInt) or type(leaf) is int and -(2**63) <= leaf < 2**63:
            return add(INTEGERS, leaf)
        if isinstance(leaf, torch.SymFloat) and not all(it.is_integer for it in free_symbols(leaf)):
            # PyTorch compiles again for each value of a float, unless only tensors depend on it.
            return add(READ, torch.ones((), dtype=torch.float64, device="cpu") * leaf, True)
        if isinstance(leaf, torch.SymFloat) or type(leaf) is float:
            return add(FLOATS, leaf)
        return bool(leaf) if isinstance(leaf, torch.SymBool) else leaf

    launch = launch._replace(sizes=mapped(launch.sizes, lift))
    plan = text_of(launch.map_arguments(lift, lambda at: at not in constexprs))
    has_items = any(id(it) not in found.arrays for it in operands[READ] + operands[WRITTEN])
    if not written:
        arrays = (it.device for it in tensors if id(it) in found.arrays)
        add(WRITTEN, torch.empty(0, device=next(arrays, "cpu")))
    # Autograd does not record the write, so AOTAutograd must not take it for one that it did.
    is_hidden = torch.is_grad_enabled() and any(it.requires_grad for it in operands[WRITTEN])
    with torch.no_grad() if is_hidden else contextlib.nullcontext():
        (operators.launch_with_items if has_items else operators.launch)(plan, *operands)
    torch.autograd.graph.increment_version(written)
    if not written or launch.untuned._summarise().has_prints:
        operators.keep([it.detach() for it in operands[WRITTEN]])


def _share_storage(a: torch.Tensor, b: torch.Tensor) -> bool:
    a, b = torch.func.debug_unwrap(a), torch.func.debug_unwrap(b)
    return a is b or a.untyped_storage() is b.untyped_storage()
