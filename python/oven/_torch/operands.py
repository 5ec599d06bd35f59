"""Takes the tensors and the numbers out of a launch, as operands, and puts them back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.fx.experimental.symbolic_shapes import free_symbols

from .accesses import hint

READ, WRITTEN, INTEGERS, FLOATS = range(4)
Lists = Sequence[Sequence[Any]]


class Operand:
    """Stands for an item of one of the operator's lists."""

    def __init__(self, group: int, position: int) -> None:
        self.group, self.position = group, position

    def value(self, lists: Lists) -> Any:
        return lists[self.group][self.position]


class Boxed(Operand):
    """A float that has come in a tensor."""

    def value(self, lists: Lists) -> Any:
        return super().value(lists).item()


class Complex(Operand):
    """A complex tensor that has come as its real view, since Inductor cannot take it as it is."""

    def value(self, lists: Lists) -> Any:
        return torch.view_as_complex(super().value(lists))


class View(Operand):
    """A view of a written tensor. Its offset in bytes, shape and strides are among the integers."""

    def __init__(self, position: int, dtype: torch.dtype, first: int, rank: int) -> None:
        super().__init__(WRITTEN, position)
        self.dtype, self.first, self.rank = dtype, first, rank

    def value(self, lists: Lists) -> Any:
        base, rank = super().value(lists), self.rank
        offset, *sizes = lists[INTEGERS][self.first : self.first + 1 + 2 * rank]
        offset = (_start(base) + offset) // self.dtype.itemsize
        view = base.new_empty(0, dtype=self.dtype)
        return view.set_(base.untyped_storage(), offset, sizes[:rank], sizes[rank:])


class Operands(NamedTuple):
    read: list[torch.Tensor]
    written: list[torch.Tensor]
    integers: list[Any]
    floats: list[Any]


class Lifter:
    def __init__(self, name: str, tensors: list[torch.Tensor], written: set[int]) -> None:
        """`written` has the `id` of each tensor that the kernel writes."""
        self.operands = Operands([], [], [], [])
        self._places: dict[int, Operand] = {}
        # Where functionalization copies aliases apart, the last one's contents are kept.
        tensors = sorted({id(it): it for it in tensors}.values(), key=lambda it: id(it) in written)
        while tensors:
            first, *rest = tensors
            aliases = [first, *(it for it in rest if share_storage(first, it))]
            tensors = [it for it in rest if not any(it is alias for alias in aliases)]
            group = WRITTEN if any(id(it) in written for it in aliases) else READ
            if group == WRITTEN and isinstance(first, FunctionalTensor):
                self._add_by_base(name, aliases)
            else:
                self._places |= {id(it): self._add_tensor(group, it) for it in aliases}

    def lift(self, leaf: Any) -> Any:
        """What stands for a leaf of the launch."""
        if isinstance(leaf, torch.Tensor):
            return self._places[id(leaf)]
        if isinstance(leaf, torch.SymInt) or (type(leaf) is int and -(2**63) <= leaf < 2**63):
            return Operand(INTEGERS, self._add(INTEGERS, leaf))
        if isinstance(leaf, torch.SymFloat) and not all(it.is_integer for it in free_symbols(leaf)):
            # PyTorch compiles again for each value of a float, unless only tensors depend on it.
            boxed = torch.ones((), dtype=torch.float64, device="cpu") * leaf
            return Boxed(READ, self._add(READ, boxed))
        if isinstance(leaf, torch.SymFloat) or type(leaf) is float:
            return Operand(FLOATS, self._add(FLOATS, leaf))
        return bool(leaf) if isinstance(leaf, torch.SymBool) else leaf

    def _add(self, group: int, value: Any) -> int:
        self.operands[group].append(value)
        return len(self.operands[group]) - 1

    def _add_tensor(self, group: int, tensor: torch.Tensor) -> Operand:
        if isinstance(tensor, FunctionalTensor) and tensor.is_complex():
            # Detached, so that it is its own base.
            return Complex(group, self._add(group, torch.view_as_real(tensor).detach()))
        return Operand(group, self._add(group, tensor))

    def _add_by_base(self, name: str, aliases: list[torch.Tensor]) -> None:
        """Functionalization copies each written operand, so one must hold all of these."""
        bases = list({id(base): base for base in map(_base, aliases)}.values())
        covering = (it for it in bases if all(it is other or _holds(it, other) for other in bases))
        if (base := next(covering, None)) is None:
            raise RuntimeError(
                f"{name} writes a storage through tensors that PyTorch does not know as views of "
                "one base; take the views after `detach()`, and not before"
            )
        place, integers = self._add_tensor(WRITTEN, base), self.operands.integers
        for it in aliases:
            if it is base:
                self._places[id(it)] = place
            else:
                self._places[id(it)] = View(place.position, it.dtype, len(integers), it.ndim)
                integers += [_start(it) - _start(base), *it.shape, *it.stride()]


def share_storage(a: torch.Tensor, b: torch.Tensor) -> bool:
    a, b = torch.func.debug_unwrap(a), torch.func.debug_unwrap(b)
    return a.untyped_storage() is b.untyped_storage()


def _base(tensor: torch.Tensor) -> torch.Tensor:
    bases = tensor._base, getattr(tensor, "_inference_mode_base", None), tensor
    return next(it for it in bases if it is not None)


def _start(tensor: torch.Tensor) -> Any:
    return tensor.storage_offset() * tensor.element_size()


def _holds(outer: torch.Tensor, inner: torch.Tensor) -> bool:
    """Whether the first has no gaps, and all the bytes of the second, in the traced call."""

    def span(tensor: torch.Tensor) -> tuple[Any, Any]:
        steps = zip(tensor.shape, tensor.stride(), strict=True)
        reach = 1 + sum((length - 1) * stride for length, stride in steps)
        return hint(_start(tensor)), hint(reach * tensor.element_size())

    (start, size), (inner_start, inner_size) = span(outer), span(inner)
    if None in (start, size, inner_start, inner_size):
        return False
    is_alike = [*map(hint, outer.shape + outer.stride())] == [
        *map(hint, inner.shape + inner.stride())
    ]
    is_dense = size == hint(outer.numel() * outer.element_size())
    return bool((is_dense or is_alike) and start <= inner_start <= start + size - inner_size)
