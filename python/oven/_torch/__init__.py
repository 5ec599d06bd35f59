"""Lets PyTorch trace launches. Only this file may be imported before PyTorch is."""

import importlib
import sys
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from typing import Any

_DYNAMO = "torch._dynamo"
_OLDEST = "2.10"


class Traceable:
    """The base of all that can be launched."""

    def _offer(
        self,
        sizes: Any,
        is_over: bool,
        positional: tuple[Any, ...],
        named: dict[str, Any] | None,
        is_refused: bool,
    ) -> bool:
        """Whether PyTorch has taken the launch. One is offered under a mode, and once refused."""
        torch: Any = sys.modules.get("torch")
        if not hasattr(torch, "library"):
            return False
        if torch.jit.is_tracing():
            raise RuntimeError(f"torch.jit.trace cannot record {self!r}; use torch.export")
        core = torch._C
        # Modes that come before dispatch have a stack of their own.
        is_early = core._dispatch_tls_is_dispatch_key_included(core.DispatchKey.PreDispatch)
        is_watched = is_early or core._len_torch_dispatch_stack() > 0
        if is_watched and torch.__version__ < _OLDEST:
            raise RuntimeError(f"tracing {self!r} needs PyTorch {_OLDEST} or later")
        if not (is_watched or is_refused) or torch.__version__ < _OLDEST:
            return False
        from .launch import Launch
        from .recording import take

        return take(Launch(self, sizes, is_over, positional, named or {}), is_watched, is_early)


def _prepare_for_dynamo() -> None:
    if sys.modules["torch"].__version__ >= _OLDEST:
        importlib.import_module(".dynamo", __name__)


class _DynamoFinder:
    """Dynamo may meet a launcher before it runs any of Oven's code, so Oven follows its import."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != _DYNAMO:
            return None
        later = [it for it in sys.meta_path[sys.meta_path.index(self) :] if it is not self]
        specs = (it.find_spec(name, path, target) for it in later if hasattr(it, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_prepare(module: types.ModuleType) -> None:
                execute(module)
                if module.__name__ == _DYNAMO:
                    _prepare_for_dynamo()

            spec.loader.exec_module = execute_and_prepare  # type: ignore[method-assign]
        return spec


def follow_dynamo() -> None:
    if sys.modules.get(_DYNAMO):
        _prepare_for_dynamo()
    else:
        sys.meta_path.insert(0, _DynamoFinder())
