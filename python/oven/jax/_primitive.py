"""The launch as a primitive of JAX. Each of its results is one of its operands, once written."""

import functools
from collections.abc import Sequence
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._binding import Bound
from ._lowering import PLATFORMS, Batch, has_effect, lower

_launch = Primitive("oven_launch")
_launch.multiple_results = True


@functools.partial(jax.jit, static_argnums=0, inline=True)
def apply(kernel: Bound, *inputs: jax.Array) -> Sequence[jax.Array]:
    given = iter(inputs)
    operands = [
        next(given) if it is None else jnp.zeros(it.shape, it.dtype) for it in kernel.outputs
    ]
    # In `shard_map`, each result differs between the devices that any operand does.
    varying = [jax.typeof(it).manual_axis_type.varying for it in operands]
    for at, own in enumerate(varying):
        if lacking := frozenset().union(*varying) - own:
            operands[at] = jax.lax.pcast(
                operands[at], tuple(sorted(lacking, key=str)), to="varying"
            )
    return _launch.bind(*operands, kernel=kernel, batch=())


@functools.partial(jax.jit, static_argnames=("kernel", "batch"))
def _compiled(*operands: jax.Array, kernel: Bound, batch: Batch) -> Sequence[jax.Array]:
    return _launch.bind(*operands, kernel=kernel, batch=batch)


@_launch.def_impl
def _run(*operands: jax.Array, kernel: Bound, batch: Batch) -> Sequence[jax.Array]:
    with jax.disable_jit(False):
        return _compiled(*operands, kernel=kernel, batch=batch)


@functools.cache
def _effects_of_printing() -> Any:
    """Those of `jax.debug`, which every transformation allows and none drops."""
    return jax.make_jaxpr(lambda: jax.debug.callback(lambda: None))().effects


@_launch.def_effectful_abstract_eval
def _types(*operands: Any, kernel: Bound, batch: Batch) -> tuple[list[Any], Any]:
    results = [operands[at].update(weak_type=False) for at in kernel.written]
    return results, _effects_of_printing() if has_effect(kernel) else frozenset()


def _batched(
    operands: Sequence[jax.Array], axes: Sequence[int | None], *, kernel: Bound, batch: Batch
) -> tuple[Sequence[jax.Array], list[int]]:
    """An operand that the launches share is not copied, unless they write it."""
    pairs = list(zip(operands, axes, strict=True))
    length = next(operand.shape[axis] for operand, axis in pairs if axis is not None)
    moved = [operand if axis is None else jnp.moveaxis(operand, axis, 0) for operand, axis in pairs]
    for at in kernel.written:
        if axes[at] is None:
            moved[at] = jax.lax.broadcast(moved[at], (length,))
    has_axis = tuple(axis is not None or at in kernel.written for at, axis in enumerate(axes))
    results = _launch.bind(*moved, kernel=kernel, batch=((length, has_axis), *batch))
    return results, [0] * len(results)


def _differentiated(
    operands: Sequence[jax.Array], tangents: object, *, kernel: Bound, batch: Batch
) -> tuple[Sequence[jax.Array], list[ad.Zero]]:
    if any(jnp.issubdtype(operands[at].dtype, jnp.inexact) for at in kernel.written):
        raise TypeError(
            f"JAX cannot differentiate the kernel {kernel}. Give the function that calls it a rule "
            "with `jax.custom_vjp` or `jax.custom_jvp`, or stop the gradient of its arguments"
        )
    results = _launch.bind(*operands, kernel=kernel, batch=batch)
    return results, [ad.Zero(jax.typeof(it).to_tangent_aval()) for it in results]


def _transposed(*_: object, kernel: Bound, batch: Batch) -> NoReturn:
    raise TypeError(
        f"JAX cannot transpose the kernel {kernel}, as reverse mode would for a rule of "
        "`jax.custom_jvp` that gives it a tangent. Use `jax.custom_vjp`"
    )


batching.primitive_batchers[_launch] = _batched
ad.primitive_jvps[_launch] = _differentiated
ad.primitive_transposes[_launch] = _transposed
for _platform in PLATFORMS:
    mlir.register_lowering(_launch, functools.partial(lower, _platform), platform=_platform)
