"""Stops Inductor's backward passes from using a written input of the graph as scratch memory.

If such an input is then saved, AOTAutograd takes it for a new tensor, and donates it to the
backward pass. But Inductor writes it in place. Only a setting turns donation off.
"""

import contextlib

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from .operands import share_storage

_until_compiled = contextlib.ExitStack()


def protect_inputs(written: list[torch.Tensor]) -> None:
    """If one of these is an input of a graph with a backward pass, that graph donates nothing."""
    if _has_input(written) and torch._functorch.config.donated_buffer:
        _until_compiled.enter_context(torch._functorch.config.patch(donated_buffer=False))
        if _restore not in torch._dynamo.callback_handler.end_callbacks:
            torch._dynamo.on_compile_end(_restore)


def _restore(_: object) -> None:
    _until_compiled.close()


def _has_input(written: list[torch.Tensor]) -> bool:
    functional = [it for it in written if isinstance(it, FunctionalTensor)]
    if not (functional and (mode := get_proxy_mode())):
        return False
    nodes = mode.tracer.graph.find_nodes(op="placeholder")
    if not any(it.name.startswith("tangents") for it in nodes):
        return False
    inputs = [it for node in nodes if isinstance(it := node.meta.get("val"), torch.Tensor)]
    inputs = [it for it in inputs if it.layout == torch.strided]
    return any(share_storage(it.from_functional(), each) for it in functional for each in inputs)
