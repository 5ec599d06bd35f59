"""Turns a launch into a call of an operator, which PyTorch's modes and tracers can see."""

import contextlib
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from .._autotune import Autotuned
from . import operators
from .accesses import Accesses, accesses
from .captures import check_unchanged, frozen, readers_of
from .constants import forget
from .donation import protect_inputs
from .launch import Launch, evaluated, mapped
from .operands import Boxed, Lifter
from .plans import text_of

_SYMBOLIC = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}


def take(launch: Launch, is_watched: bool, is_early: bool) -> bool:
    """Records the launch if a mode watches operators, or if its tensors only stand for others.

    The mode of `torch.export` is early: it sees operators before they are dispatched.
    """
    tensors = _tensors(launch)
    is_traced = is_watched or any(map(_is_transformed, tensors))
    if operators.thread.is_running or not (is_traced or any(map(_is_fake, tensors))):
        return False
    if not all(map(_is_dense, tensors)):
        return False
    launch, constexprs = _settled(launch)
    found = accesses(launch)
    arrays = [it for it in tensors if id(it) in found.arrays and not _is_empty(it)]
    is_real = found.has_other_arrays or not found.arrays or not all(map(_is_fake, arrays))
    if is_real and not is_traced:
        return False
    if found.has_other_arrays and not found.arrays:
        return False  # It is no more PyTorch's affair than any other use of NumPy.
    if found.has_other_arrays:
        raise TypeError(f"PyTorch can trace {launch.name} only if all its arrays are tensors")
    if len(devices := {str(it.device) for it in arrays}) > 1:
        raise ValueError(f"the tensors of {launch.name} are on {' and '.join(sorted(devices))}")
    _check_transforms(launch.name, tensors)
    if is_watched or not any(it.is_meta for it in tensors):
        _record(launch, constexprs, found, is_early and not operators.thread.is_expanding)
    return True


def _tensors(launch: Launch) -> list[torch.Tensor]:
    return [it for it in launch.leaves() if isinstance(it, torch.Tensor)]


def _is_dense(tensor: torch.Tensor) -> bool:
    """The launcher says what is wrong with any other."""
    is_lazy = tensor.is_neg() or tensor.is_conj()
    return bool(tensor.layout == torch.strided and not (tensor.is_nested or is_lazy))


def _is_transformed(tensor: torch.Tensor) -> bool:
    return torch.func.debug_unwrap(tensor, recurse=False) is not tensor


def _is_fake(tensor: torch.Tensor) -> bool:
    """Or a meta tensor."""
    try:
        return bool(tensor.untyped_storage().device.type == "meta")
    except (RuntimeError, ValueError):
        return False


def _settled(launch: Launch) -> tuple[Launch, set[int | str]]:
    """With no function in its sizes and nothing variable in a `constexpr`, and where those are."""
    slots = launch.untuned._summarise().slots
    in_order = [it.name for it in slots if it.by_position]
    if isinstance(launch.kernel, Autotuned):
        in_order, known = launch.kernel._current().known_arguments()
        given = dict(zip(in_order, launch.positional, strict=False)) | launch.named
        launch = launch._replace(sizes=evaluated(launch.sizes, given, known))

    def fix(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            raise TypeError(f"a constexpr of {launch.name} cannot be a traced tensor")
        return _SYMBOLIC[type(leaf)](leaf) if type(leaf) in _SYMBOLIC else frozen(leaf)

    constexprs: set[int | str] = {it.name for it in slots if it.is_constexpr}
    constexprs |= {at for at, name in enumerate(in_order) if name in constexprs}
    return launch.map_arguments(fix, constexprs.__contains__), constexprs


def _is_empty(tensor: torch.Tensor) -> bool:
    return any(type(it) is int and it == 0 for it in tensor.shape)


def _check_transforms(name: str, tensors: list[torch.Tensor]) -> None:
    for tensor in filter(_is_transformed, tensors):
        if torch._is_functional_tensor(tensor):
            raise RuntimeError(
                f"torch.func.functionalize cannot take {name}, nor any operator that is not "
                "PyTorch's own and writes; use torch.export and `run_decompositions()`"
            )
        # Where `backward` would find no graph and say so, `torch.func` would give zeros.
        needs_gradient = tensor.requires_grad and torch.is_grad_enabled()
        if needs_gradient or forward_ad.unpack_dual(tensor).tangent is not None:
            raise RuntimeError(
                f"torch.func cannot differentiate {name}; launch it in a torch.autograd.Function, "
                "and from its `backward` under torch.no_grad()"
            )


def _record(launch: Launch, constexprs: set[int | str], found: Accesses, is_early: bool) -> None:
    if mode := get_proxy_mode():
        readers = readers_of(launch.kernel, [launch.positional, launch.named])
        check_unchanged(mode.tracer, launch.name, readers)
    tensors = _tensors(launch)
    lifter = Lifter(launch.name, tensors, found.written)
    template = launch._replace(sizes=mapped(launch.sizes, lifter.lift))
    template = template.map_arguments(lifter.lift, lambda at: at not in constexprs)
    operands, numbers = lifter.operands, [it for it in tensors if id(it) not in found.arrays]
    if any(map(_is_transformed, tensors)):
        operator = operators.run_transformed
    elif is_early:
        operator = operators.launch
    elif numbers or any(isinstance(it, Boxed) for it in template.leaves()):
        operator = operators.run_with_items
    else:
        operator = operators.run
    if not found.written:
        devices = (it.device for it in tensors if id(it) in found.arrays)
        operands.written.append(torch.empty(0, device=next(devices, "cpu")))
    forget(operands.written)
    protect_inputs(operands.written)
    # Autograd does not record the write, so AOTAutograd must not take it for one that it did.
    is_hidden = not is_early and any(it.requires_grad for it in operands.written)
    with torch.no_grad() if is_hidden and torch.is_grad_enabled() else contextlib.nullcontext():
        # `torch.export.save` refuses an empty list of scalars.
        read, written, integers, floats = operands
        operator(text_of(template), read, integers, floats or [0.0], written=written)
    torch.autograd.graph.increment_version([it for it in tensors if id(it) in found.written])
    is_final = operator in (operators.run, operators.run_with_items)
    if is_final and (not found.written or found.prints):
        operators.keep([it.detach() for it in operands.written])
