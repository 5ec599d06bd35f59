"""The operators that stand for launches in PyTorch's graphs."""

import threading
from typing import Any

import torch

from .constants import forget_before
from .plans import plan_of

_library = torch.library.Library("oven", "FRAGMENT")


class _Thread(threading.local):
    """Which kind of operator this thread is in."""

    is_running = False
    is_expanding = False


thread = _Thread()


def _run(plan: str, read: Any, integers: Any, floats: Any, written: Any) -> None:
    before, thread.is_running = thread.is_running, True
    try:
        plan_of(plan).run((read, written, integers, floats))
    finally:
        thread.is_running = before


def _expand(plan: str, read: Any, integers: Any, floats: Any, written: Any) -> None:
    """Launches as the user did, so that any tracer further on records the launch anew."""
    before, thread.is_expanding = thread.is_expanding, True
    try:
        plan_of(plan).filled((read, written, integers, floats)).start()
    finally:
        thread.is_expanding = before


def _expand_each(
    batch: Any, axes: Any, plan: str, read: Any, integers: Any, floats: Any, written: Any
) -> tuple[None, None]:
    """The rule for `torch.vmap`: one launch for each item of the batch."""
    _, read_axes, _, _, written_axes = axes
    if any(axis is None and it.numel() for it, axis in zip(written, written_axes, strict=True)):
        raise RuntimeError(
            f"under vmap, {plan.split()[0]} writes a tensor that has no batch; make it from one "
            "that has, as with `x.new_empty(shape)`"
        )

    def items(tensors: Any, axes: Any, index: int) -> list[torch.Tensor]:
        pairs = zip(tensors, axes, strict=True)
        return [it if axis is None else it.select(axis, index) for it, axis in pairs]

    for at in range(batch.batch_size):
        _expand(
            plan, items(read, read_axes, at), integers, floats, items(written, written_axes, at)
        )
    return None, None


def _declare(name: str, *tags: torch.Tag, is_batched: bool = False) -> Any:
    # `torch.cond` takes a written list only as a keyword, and `register_vmap` only by position.
    written = ("" if is_batched else "*, ") + "Tensor(a!)[] written"
    schema = f"{name}(str plan, Tensor[] read, SymInt[] integers, Scalar[] floats, {written}) -> ()"
    _library.define(schema, tags=(torch.Tag.pt2_compliant_tag, *tags))
    return getattr(torch.ops.oven, name).default


def _define(name: str, *tags: torch.Tag, is_batched: bool = False) -> Any:
    # A kernel may be given its tensors' strides as numbers, so Inductor must not change them.
    operator = _declare(name, torch.Tag.needs_exact_strides, *tags, is_batched=is_batched)
    _library.impl(name, _run, "CompositeExplicitAutograd")
    _library.impl(name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(operator, lambda *operands, **named: None, lib=_library)
    forget_before(operator, _library)
    if is_batched:
        torch.library.register_vmap(operator, _expand_each, lib=_library)
    return operator


launch = _declare("launch")
"""What `torch.export` records. It becomes one of the others when the program is decomposed."""
_library.impl("launch", _expand, "CompositeImplicitAutograd")

run = _define("run")
run_transformed = _define("run_transformed", torch.Tag.cudagraph_unsafe, is_batched=True)
"""For the tensors of `torch.func`."""
run_with_items = _define("run_with_items", torch.Tag.cudagraph_unsafe)
"""The host reads numbers from some of its tensors, which a CUDA graph would not do again."""


@torch.library.custom_op("oven::keep", mutates_args=())
def keep(tensors: list[torch.Tensor]) -> None:
    """Keeps the launch that wrote these. An operator cannot both write and have an effect."""


keep.register_fake(lambda tensors: None)
keep.register_effect(torch.library.EffectType.ORDERED)
