"""Launches on JAX's arrays, which are immutable and may not be ready."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from .kernels import copy, copy_halves, multiply

KERNELS = pytest.mark.parametrize(
    ("kernel", "dtype"), [(copy, np.float32), (copy_halves, jnp.bfloat16)]
)


@KERNELS
def test_an_array_is_never_written(kernel, dtype):
    for shape in (), (4,):
        target = jax.device_put(np.zeros(shape, dtype))
        with pytest.raises(ValueError, match="`target` is read-only"):
            kernel[1, 1](np.ones(4, dtype), target)
        assert not np.asarray(target).any()


@KERNELS
def test_an_array_is_read_once_it_is_computed(kernel, dtype):
    @jax.jit
    def slowly(x):
        return jax.lax.fori_loop(0, 200, lambda _, x: x @ x, x)[0, :4].astype(dtype)

    out = np.zeros(4, dtype)
    kernel[1, 4](out.copy(), out)
    kernel[1, 4](slowly(np.eye(128, dtype=np.float32)), out)
    assert out.tolist() == [1, 0, 0, 0]


def test_an_array_without_memory_is_refused_by_name():
    out, deleted = np.zeros(4, np.float32), jax.device_put(np.ones(4, np.float32))
    deleted.delete()
    with pytest.raises(ValueError, match="`source`"):
        copy[1, 4](deleted, out)
    with pytest.raises(ValueError, match="`source`"):
        jax.jit(lambda x: copy[1, 4](x, out))(out)


def test_an_array_without_dimensions_is_a_number_of_its_kind():
    out = np.zeros(1, np.float32)
    multiply[1](out, jax.device_put(1.5), jax.device_put(3))
    assert out[0] == 4.5
    for n in 3.0, np.array([3]):
        with pytest.raises(TypeError, match="`n` must be a number"):
            multiply[1](out, 1, jax.device_put(n))
