"""Compiles a traced launch for a platform, into a custom call that `src/xla` runs."""

import ctypes
import hashlib
import math
from collections.abc import Sequence
from platform import machine
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from .. import _native
from .._arrays import dtype_name
from .._errors import CompilationError
from ._binding import Bound

Batch = tuple[tuple[int, tuple[bool, ...]], ...]
"""For each `vmap` from the outermost, its length and which operands have a leading axis for it."""

PLATFORMS = "cpu", "cuda", "rocm"

_TARGET, _TUNING_TARGET = "oven_launch", "oven_tuned_launch"
DISABLED_CHECKS = tuple(map(jax.export.DisabledSafetyCheck.custom_call, (_TARGET, _TUNING_TARGET)))
"""For `jax.export.export`, which otherwise takes only JAX's own custom calls."""

# By `cpu_level`. Code for this very processor could not tell which others it runs on.
_CPUS = "cpu-portable", *(["cpu-neon"] if machine() == "aarch64" else ["cpu-avx2", "cpu-avx512"])
_CHIPS_OF_ABSENT_GPUS = {"cuda": "sm_80", "rocm": "gfx942"}

_SCALARS = (*"?bBhHiIqQefd", jnp.bfloat16, jnp.float8_e4m3fn, jnp.float8_e5m2)
_DTYPES = {dtype_name(dtype.name): dtype for dtype in map(np.dtype, _SCALARS)}


class Operand(NamedTuple):
    """For `program.rs`."""

    elements: int
    bytes: int
    strides: list[int]
    result: int | None


def has_effect(kernel: Bound) -> bool:
    """Whether the launch matters apart from its results. One without any may still assert."""
    return not kernel.written or any(it.plan.prints for it in kernel.candidates)


def lower(
    platform: str, context: mlir.LoweringRuleContext, *given: ir.Value, kernel: Bound, batch: Batch
) -> Sequence[Any]:
    if all(it.plan.is_empty for it in kernel.candidates) or not all(length for length, _ in batch):
        return [given[at] for at in kernel.written]
    values, types = list(given), list[Any](context.avals_in)
    dtypes = [it.dtype for it in types]
    # This is below JAX's rules for types, so a parameter may have 64 bits even where those do not.
    for at, name in kernel.converted:
        dtypes[at] = _DTYPES[name]
        wanted = ir.RankedTensorType.get(types[at].shape, mlir.dtype_to_ir_type(dtypes[at]))
        values[at] = stablehlo.convert(wanted, values[at])
    lengths, operands = _layout(kernel, batch, [it.shape for it in types], dtypes)
    chip = _chip(platform)
    fitting = _compile(kernel, chip, operands)
    key = hashlib.sha256(repr((kernel.tuning_key, list(fitting), chip, lengths)).encode()).digest()
    level = _CPUS.index(chip) if platform == "cpu" else 0
    program = _native.xla_program(
        level, lengths, operands, key, kernel.stores_winner, list(fitting.values())
    )
    rule = jax.ffi.ffi_lowering(
        _TARGET if len(fitting) == 1 else _TUNING_TARGET,
        operand_output_aliases={at: result for result, at in enumerate(kernel.written)},
        has_side_effect=has_effect(kernel),
    )
    return rule(context, *values, program=program)


def _layout(
    kernel: Bound, batch: Batch, shapes: Sequence[tuple[int, ...]], dtypes: Sequence[np.dtype[Any]]
) -> tuple[list[int], list[Operand]]:
    """The batch in as few dimensions as will do. The longest is last, as one grid may hold it."""
    sizes = [math.prod(shape) * dtype.itemsize for shape, dtype in zip(shapes, dtypes, strict=True)]
    dimensions: list[tuple[int, list[int]]] = []
    parts = sizes
    for length, has_axis in (it for it in batch if it[0] > 1):
        parts = [part // length if has else part for part, has in zip(parts, has_axis, strict=True)]
        strides = [part * has for part, has in zip(parts, has_axis, strict=True)]
        if dimensions and dimensions[-1][1] == [stride * length for stride in strides]:
            length *= dimensions.pop()[0]
        dimensions.append((length, strides))
    dimensions.sort(key=lambda it: it[0])
    results = {at: result for result, at in enumerate(kernel.written)}
    operands = [
        Operand(math.prod(shape), size, [strides[at] for _, strides in dimensions], results.get(at))
        for at, (shape, size) in enumerate(zip(shapes, sizes, strict=True))
    ]
    return [length for length, _ in dimensions], operands


def _chip(platform: str) -> str:
    if platform == "cpu":
        return _CPUS[_native.cpu_level()]
    try:
        device = jax.local_devices(backend=platform)[0]
    except RuntimeError:  # The function is being exported for another machine.
        return _CHIPS_OF_ABSENT_GPUS[platform]
    return _native.gpu_chip(platform == "cuda", device.local_hardware_id)


def _compile(kernel: Bound, chip: str, operands: list[Operand]) -> dict[int, tuple[bytes, bytes]]:
    """The candidates that the chip takes, by position. If none, this raises the first refusal."""
    fitting, refusals = {}, []
    for position, (plan, silent) in enumerate(kernel.candidates):
        try:
            if not plan.is_empty:
                code = plan.compile(chip, operands)
                fitting[position] = code, silent.compile(chip, operands) if silent else b""
        except (CompilationError, ValueError) as error:
            refusals.append(error)
    if not fitting:
        raise refusals[0]
    return fitting


def _register() -> None:
    for platform, *addresses in _native.xla_handlers():
        for target, address in zip((_TARGET, _TUNING_TARGET), addresses, strict=True):
            handler = jax.ffi.pycapsule(ctypes.c_void_p(address))
            stages = dict.fromkeys(("initialize", "execute"), handler)
            jax.ffi.register_ffi_target(target, stages, platform=platform)


_register()
