"""Makes PyTorch's tracers forget the value of a small tensor that a kernel writes.

They remember what `torch.tensor([0])` holds, and answer its `item()` with that. They notice when an
operator writes such a tensor, but not when it writes a list of them.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.fx.experimental import proxy_tensor

from .operands import share_storage


def forget(written: Sequence[torch.Tensor]) -> None:
    # A mode is off its stack while it runs an operator, so `get_proxy_mode` may not find it.
    tracer: Any = getattr(proxy_tensor._CURRENT_MAKE_FX_TRACER, "fx_tracer", None)
    for tensor in written:
        if isinstance(tensor, FakeTensor) and (value := tensor.constant) is not None:
            tensor.fake_mode.fake_tensor_converter.invalidate_constant_aliases(value)
        slot = tracer and proxy_tensor.get_proxy_slot(tensor, tracer, None)
        if slot and (value := slot.constant) is not None:
            for other in tracer.tensor_tracker.values():
                if other.constant is not None and share_storage(other.constant, value):
                    other.constant = None


def forget_before(operator: Any, library: torch.library.Library) -> None:
    """For a graph that is traced again, where the operator does not come of a launch."""

    def rule(mode: Any, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        forget(named["written"] if "written" in named else arguments[-1])
        return mode.__torch_dispatch__(function, types, arguments, named)

    for kind in FakeTensorMode, proxy_tensor.ProxyTorchDispatchMode:
        torch.library.register_torch_dispatch(operator, kind, rule, lib=library)
