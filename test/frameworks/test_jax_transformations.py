"""`oven.jax.call` under JAX's transformations and control flow."""

import jax
import jax.numpy as jnp
import numpy as np
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal
from oven.jax import call

from .jax_support import add_scaled, like, on_device, reversed_of  # noqa: F401

X = np.arange(30, dtype=np.float32).reshape(2, 3, 5)


def reference(a, x, y):
    return y + a * x


@pytest.mark.parametrize(
    ("outer", "inner", "arguments"),
    [
        (0, 0, (X[..., 0], X, X)),
        ((None, 1, 0), (None, 0, None), (2.0, X, X[0])),
        ((0, None, None), (None, 1, None), (X[0, 0], X[0].T, X[1, 1])),
    ],
)
def test_nested_batches(outer, inner, arguments):
    ours, theirs = (jax.vmap(jax.vmap(f, inner), outer, -1) for f in (add_scaled, reference))
    assert_array_equal(ours(*arguments), theirs(*arguments))


@ol.kernel
def where_am_i(offset: int, out: ol.array[ol.i32, 1]):
    out[ol.get_bid_z()] = offset + 10 * ol.get_bid_z() + ol.get_gdim_z()


def test_each_launch_of_a_batch_sees_its_own_grid():
    # On a GPU, these are more than one grid holds.
    offsets = np.arange(30_000)
    output = jax.ShapeDtypeStruct((3,), np.int32)
    (result,) = jax.vmap(lambda it: call(where_am_i[(1, 1, 3), 1], it, output))(offsets)
    assert_array_equal(result, offsets[:, None] + [3, 13, 23])


@jax.custom_vjp
def flip(x):
    return reversed_of(x)


flip.defvjp(lambda x: (flip(x), None), lambda _, gradient: (flip(gradient),))


def test_a_custom_gradient_composes():
    def loss(flip, x):
        step = jax.checkpoint(lambda x, _: (flip(x) * X[0, 0], None))
        return (jax.lax.scan(step, x, length=3)[0] ** 2).sum()

    ours, theirs = (
        jax.jit(jax.vmap(jax.grad(lambda x, f=f: loss(f, x)))) for f in (flip, jnp.flip)
    )
    assert_array_equal(ours(X[1]), theirs(X[1]))


@ol.kernel
def truncate(x: ol.ptr, out: ol.ptr[ol.i32]):
    out[0] = ol.i32(x[0])


def test_only_floats_need_a_rule_for_their_gradient():
    with pytest.raises(TypeError, match=r"the kernel reverse.*custom_vjp"):
        jax.grad(lambda x: reversed_of(x).sum())(X[0, 0])
    index = jax.ShapeDtypeStruct((), np.int32)
    gradient = jax.grad(lambda x: x[call(truncate[1, 1], x, index)[0]])(X[0, 0] + 2)
    assert_array_equal(gradient, [0, 0, 1, 0, 0])


def test_branches_and_loops():
    def function(add, x, limit):
        def step(state):
            i, y = state
            return i + 1, jax.lax.cond(i % 2, lambda: add(i, x, y), lambda: add(-1.0, y, x))

        return jax.lax.while_loop(lambda state: state[0] < limit, step, (0, x))[1]

    ours, theirs = (lambda *given, f=f: function(f, *given) for f in (add_scaled, reference))
    assert_array_equal(ours(X[0, 1], 4), theirs(X[0, 1], 4))
    limits = np.array([1, 5, 2])
    assert_array_equal(jax.vmap(ours)(X[0], limits), jax.vmap(theirs)(X[0], limits))


def test_without_jit():
    with jax.disable_jit():
        assert_array_equal(jax.vmap(reversed_of)(X[0]), X[0, :, ::-1])


def test_a_long_chain_between_other_work():
    """On a GPU, XLA records such a chain in a graph, and replays it on other arrays."""

    @jax.jit
    def chain(a, x):
        for _ in range(12):
            x = jnp.roll(add_scaled(a, x, x), 1) / 2
        return x

    for a in 1.0, 3.0, 1.0, 3.0:
        x = np.arange(64, dtype=np.float32) + a
        assert_array_equal(chain(a, x), np.roll(x, 12) * ((1 + a) / 2) ** 12)


@ol.kernel
def show(x: ol.ptr, out: ol.ptr | None = None):
    print("got", ol.i32(x[0]))
    if out is not None:
        out[0] = x[0]


def test_printing_is_kept(capfd, device):
    if device != "cpu":
        pytest.skip("a GPU prints when its driver chooses")

    @jax.jit
    def function(x):
        assert jax.vmap(lambda row: call(show[1, 1], row))(x) == ()
        call(show[1, 1], x + 1, like(x))

    function(X[0])
    jax.effects_barrier()
    assert sorted(capfd.readouterr().out.splitlines()) == ["got 0", "got 1", "got 10", "got 5"]


def test_a_kernel_in_a_jvp_rule_serves_only_forward_mode():
    flipped = jax.custom_jvp(reversed_of)
    flipped.defjvp(lambda x, tangent: (reversed_of(*x), reversed_of(*tangent)))
    assert_array_equal(jax.jacfwd(flipped)(X[0, 0]), np.eye(5)[::-1])
    with pytest.raises(TypeError, match="cannot transpose the kernel reverse"):
        jax.jacrev(flipped)(X[0, 0])
