"""Compiling without a launch."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._autotune import Autotuned
from ._constexprs import is_spelt, refusal, split
from ._identity import Shape
from ._kernel import Kernel, Settings


class Compiled:
    """A source for one target. Each form is made when it is first asked for."""

    def __init__(self, source: _native.Source, target: str | None, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self.target = target
        kind, self.code = source.compile(target, None, settings)
        """What the target loads: PTX, an AMD code object or a shared library. Without one, MLIR."""
        self._forms = {kind: self.code}

    def emit(self, kind: str) -> bytes:
        """Any output that the command's `--emit` names."""
        if kind not in self._forms:
            _, self._forms[kind] = self._source.compile(self.target, kind, self._settings)
        return self._forms[kind]

    @property
    def mlir(self) -> str:
        """The `oven` dialect."""
        return self.emit("mlir").decode()

    @property
    def llvm(self) -> str:
        """Optimised LLVM IR."""
        return self.emit("llvm").decode()

    @property
    def ptx(self) -> str:
        """PTX, for an NVIDIA target."""
        return self.emit("ptx").decode()

    @property
    def cubin(self) -> bytes:
        """NVIDIA machine code. It needs `ptxas` on the `PATH`."""
        return self.emit("cubin")

    @property
    def amdgcn(self) -> str:
        """Assembly, for an AMD target."""
        return self.emit("amdgcn").decode()

    @property
    def hsaco(self) -> bytes:
        """A code object, for an AMD target."""
        return self.emit("hsaco")


def compile(
    source: str | os.PathLike[str] | Kernel | Autotuned,
    target: str | None = None,
    *,
    kernel: str | None = None,
    defines: Mapping[str, Any] | None = None,
    types: Mapping[str, Any] | None = None,
    over: int | None = None,
    block: Shape | None = None,
    fma: bool = True,
    fast_math: bool = False,
    cache: bool = True,
    line_info: bool = False,
) -> Compiled:
    """Compiles a kernel, the text of Python or MLIR, or the file at a `Path`.

    `target` is a chip such as "sm_90" or "gfx942", or "cpu". `kernel` picks one of several,
    `defines` gives `constexpr` parameters their values, and `block` fixes the block's shape.
    `types` gives what annotations leave open, as in `{"x": "f32[:, ::1]"}` or by example
    arguments. `over` compiles for `kernel.over(shape)`, with a shape of that many dimensions.
    """
    source = source.kernel if isinstance(source, Autotuned) else source
    shape = None if block is None else _in_three_dimensions(block)
    spelt, objects = _native.in_default_mode(lambda: split(defines or {}))
    if isinstance(source, Kernel):
        own = source._promises.block
        if shape and own is not None and _in_three_dimensions(own) != shape:
            raise ValueError(f"{source!r} fixes blocks of {own}, not {block}")
        snapshot, _ = _native.in_default_mode(functools.partial(source._snapshot, objects))
        native, objects = _native.Source.of_snapshot(snapshot), {}
        fma, fast_math = fma and source._options.fma, fast_math or source._options.fast_math
        cache, line_info = cache and source._options.cache, line_info or source._options.line_info
    elif isinstance(source, str):
        native = _native.Source.of_text("<string>", source, "")
    else:
        native = _native.Source.of_file(source)
    spelt += [f"{name}={_literal(name, value)}" for name, value in objects.items()]
    described = _native.describe(list((types or {}).items()), over)
    settings = Settings(kernel, spelt, shape, fma, fast_math, cache, line_info)
    return Compiled(native, target, settings._replace(description=described))


def _literal(name: str, value: object) -> str:
    """For a source that is only text, which cannot hold the objects of this program."""
    if type(value) is tuple:
        return f"({''.join(f'{_literal(name, item)},' for item in value)})"
    if value is None or type(value) in (str, bool, int, float):
        return repr(value)
    if callable(value) or is_spelt(name, value):
        raise TypeError(f"`{name}` can hold {value!r} only for a kernel, not for text or a file")
    raise refusal(name, value)


def _in_three_dimensions(block: Shape) -> list[int]:
    sizes = [*block] if isinstance(block, Sequence) else [block]
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"a block has one to three dimensions, not {len(sizes)}")
    return [*sizes, 1, 1][:3]
