"""The operators that stand for launches in PyTorch's graphs."""

import functools
import threading
from typing import Any

import torch

from .plans import plan_of

_SCHEMA = (
    "(str plan, Tensor[] read, Tensor(a!)[] written, SymInt[] integers, Scalar[] floats) -> ()"
)
_library = torch.library.Library("oven", "FRAGMENT")


class _Thread(threading.local):
    """Which of the operators this thread is in."""

    is_running = False
    is_expanding = False


thread = _Thread()


def _run(plan: str, *lists: Any) -> None:
    before, thread.is_running = thread.is_running, True
    try:
        plan_of(plan).run(lists)
    finally:
        thread.is_running = before


def _expand(plan: str, *lists: Any) -> None:
    before, thread.is_expanding = thread.is_expanding, True
    try:
        plan_of(plan).filled(lists).start()
    finally:
        thread.is_expanding = before


def _run_each(operator: Any, batch: Any, axes: Any, plan: str, *operands: Any) -> tuple[None, None]:
    """The rule for `torch.vmap`: one launch for each item of the batch."""
    read, written, *numbers = operands
    if any(axis is None and it.numel() for it, axis in zip(written, axes[2], strict=True)):
        raise RuntimeError(
            f"under vmap, {plan.split()[0]} writes a tensor that has no batch; make it from one "
            "that has, as with `x.new_empty(shape)`"
        )
    for index in range(batch.batch_size):
        items = [
            [it if axis is None else it.select(axis, index) for it, axis in zip(*pair, strict=True)]
            for pair in ((read, axes[1]), (written, axes[2]))
        ]
        operator(plan, *items, *numbers)
    return None, None


def _define(name: str, *tags: torch.Tag) -> Any:
    # A kernel may be given its tensors' strides as numbers, so Inductor must not change them.
    _library.define(
        name + _SCHEMA, tags=(torch.Tag.needs_exact_strides, torch.Tag.pt2_compliant_tag, *tags)
    )
    operator = getattr(torch.ops.oven, name).default
    _library.impl(name, _run, "CompositeExplicitAutograd")
    _library.impl(name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(operator, lambda *_: None, lib=_library)
    torch.library.register_vmap(operator, functools.partial(_run_each, operator), lib=_library)
    return operator


_library.define("launch" + _SCHEMA, tags=torch.Tag.pt2_compliant_tag)
_library.impl("launch", _expand, "CompositeImplicitAutograd")
launch = torch.ops.oven.launch.default
"""What `torch.export` records. It launches as the user did, so a later tracer records it anew."""

run = _define("run")
run_with_items = _define("run_with_items", torch.Tag.cudagraph_unsafe)
"""The host reads numbers from some of its tensors, which a CUDA graph would not do again."""


@torch.library.custom_op("oven::keep", mutates_args=())
def keep(tensors: list[torch.Tensor]) -> None:
    """Keeps the launch that wrote these. An operator cannot both write and have an effect."""


keep.register_fake(lambda tensors: None)
keep.register_vmap(lambda batch, axes, tensors: (keep(tensors), None))
keep.register_effect(torch.library.EffectType.ORDERED)
