"""What `oven.jax.call` takes and returns."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal
from oven.jax import call

from .jax_support import add_scaled, axpy, like, on_device, reversed_of, tuned_product  # noqa: F401

X = np.arange(40, dtype=np.float32)
EAGER_AND_JIT = pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["eager", "jit"])


@EAGER_AND_JIT
def test_a_written_input_keeps_its_value(wrap):
    def twice(x, y):
        return add_scaled(2.0, x, y), add_scaled(3.0, x, y), y

    y = jnp.ones(40)
    assert_array_equal(wrap(twice)(X, y), [1 + 2 * X, 1 + 3 * X, np.ones(40)])
    assert_array_equal(y, 1)


@ol.kernel
def rotate(x: ol.ptr, first: ol.ptr, second: ol.ptr):
    for i in range(40):
        first[i] += x[(i + 39) % 40]
        second[i] -= 1


def test_one_array_given_three_times_is_three_arrays():
    def thrice(x):
        return call(rotate[1, 1], x, x, x)

    expected = [X + np.roll(X, 1), X - 1]
    for function in (
        thrice,
        jax.jit(lambda x: thrice(x + 0.5 - 0.5)),
        jax.jit(thrice, donate_argnums=0),
    ):
        assert_array_equal(function(jnp.array(X)), expected)

    def once(x):
        return call(rotate[1, 1], x, x, like(x))[0]

    for function in jax.jit(lambda x: once(abs(x))), jax.jit(once, donate_argnums=0):
        assert_array_equal(function(jnp.array(X)), expected[0])
    looped = jax.lax.fori_loop(0, 2, lambda _, x: once(x), X)
    assert_array_equal(looped, expected[0] + np.roll(expected[0], 1))


def test_results_follow_the_parameters_and_outputs_start_as_zeros():
    first, second = call(rotate[1, 1], second=jax.ShapeDtypeStruct((50,), "f4"), first=like(X), x=X)
    assert_array_equal(first, np.roll(X, 1))
    assert_array_equal(second, [-1] * 40 + [0] * 10)


@ol.kernel(specialize=("n",))
def numbers(out: ol.ptr, wide: ol.f64, half: ol.bf16, n: ol.i64, small: ol.u8, flag: bool):
    for _ in range(n):
        ol.barrier()
        if ol.get_tid_x() == 0 and flag:
            out[0] += ol.f32(wide) + ol.f32(half) + ol.f32(small)


@pytest.mark.parametrize("has_64_bits", [False, True])
def test_numbers_may_be_traced(has_64_bits):
    with jax.enable_x64(has_64_bits):
        function = jax.jit(lambda *given: call(numbers[1, 64], like(X[:1]), *given)[0][0])
        assert function(0.5, 2, 3, 200, True) == 3 * 202.5
        assert function(1.5, 1, 2, 0, True) == 5
        assert function(0.5, 2, 3, 200, False) == 0
        assert "callback" not in function.lower(0.5, 2, 3, 200, True).as_text()


@pytest.mark.parametrize(
    ("name", "value"),
    [("small", 256), ("small", -1), ("flag", 2), ("n", np.uint64(2**63)), ("small", np.int8(-1))],
)
def test_a_traced_integer_must_fit_its_parameter(device, name, value):
    if device != "cpu":
        pytest.skip("a failure on a GPU ends all its work")
    given = {"wide": 0.0, "half": 0.0, "n": np.uint64(1), "small": 255, "flag": 1}
    with jax.enable_x64():
        function = jax.jit(lambda given: call(numbers[1, 1], like(X[:1]), **given)[0][0])
        assert function(given) == 255
        with pytest.raises(
            (jax.errors.JaxRuntimeError, ValueError), match=f"`{name}` does not fit"
        ):
            function(given | {name: value}).block_until_ready()


def test_an_eager_call_is_not_compiled_again_for_another_float(caplog):
    out = jnp.zeros(1)
    assert call(numbers[1, 1], out, 0.25, 1.0, 1, 0, True) == (1.25,)
    with jax.log_compiles():
        (result,) = call(numbers[1, 1], out, 0.5, 257.0, 1, 0, True)
    assert not caplog.records
    assert result == 256.5


class Affine(NamedTuple):
    scale: float
    shift: ol.array[ol.f32, 1]


@dataclasses.dataclass(frozen=True)
class Outputs:
    sums: ol.array[ol.f32, 1]


@ol.kernel
def compound(parts: tuple, affine: Affine, outputs: Outputs, f: ol.constexpr, bias=None):
    (i,) = ol.position(1)
    x, (factor, count) = parts
    outputs.sums[i] = f(x[i] * factor + count) * affine.scale + affine.shift[i]
    if bias is not None:
        outputs.sums[i] += bias


@EAGER_AND_JIT
def test_tuples_records_and_none(wrap):
    def function(x, factor, count, affine, bias):
        parts = x, (factor, count)
        return call(compound.over(40), parts, affine, Outputs(like(x)), lambda v: -v, bias)[0]

    for bias in None, 4.0:
        result = wrap(function)(X, 2.0, 3, Affine(0.5, X), bias)
        assert_array_equal(result, -(2 * X + 3) * 0.5 + X + (bias or 0))


@pytest.mark.parametrize(
    "dtype", [jnp.bfloat16, jnp.float8_e4m3fn, bool, np.uint16, np.complex64, np.float64]
)
def test_element_types(dtype):
    with jax.enable_x64(dtype is np.float64):
        x = (X % 3).astype(dtype)
        result = reversed_of(x)
        assert result.dtype == dtype
        assert np.asarray(result).tobytes() == x[::-1].tobytes()


@ol.kernel
def turn(z: ol.array[ol.c64, 0], by: ol.c64):
    z[()] *= by


@ol.kernel
def count(total: ol.array, by: ol.array):
    total[()] += by[()]


def test_arrays_without_dimensions_and_complex_numbers():
    assert jax.jit(lambda z, by: call(turn.over(()), z, by))(np.complex64(2j), 3j) == (-6,)
    assert jax.jit(lambda a, b: call(count.over(()), a, b))(1.5, 2.0) == (3.5,)


def test_empty_arrays_and_grids():
    assert reversed_of(X[:0]).shape == (0,)
    assert add_scaled(1.0, X[:0], X[:0]).shape == (0,)
    assert_array_equal(add_scaled(1.0, X[:0], X), X)
    assert_array_equal(call(axpy[0, 32], 1.0, X, X, 40), [X])
    assert jax.vmap(reversed_of)(np.zeros((0, 3))).shape == (0, 3)


def test_subnormals_survive_xla_threads():
    tiny = np.full(40, 1e-40, np.float32)
    assert_array_equal(jax.jit(add_scaled)(2.0, tiny, tiny), 3 * tiny)


COPY = """
!rows = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @column(%from: !rows, %at: index, %to: memref<?xf32>) attributes {oven.kernel} {
  %thread = oven.thread_id x : i32
  %i = arith.index_cast %thread : i32 to index
  %value = memref.load %from[%i, %at] : !rows
  memref.store %value, %to[%i] : memref<?xf32>
  return
}
"""
LAUNCHED = """
func.func @main(%value: f32, %to: memref<4xf32>) {
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
             threads(%x, %y, %z) in (%sx = %four, %sy = %one, %sz = %one) {
    memref.store %value, %to[%x] : memref<4xf32>
    gpu.terminator
  }
  return
}
"""


def test_kernels_in_mlir():
    column, fill, matrix = oven.MlirKernel(COPY), oven.MlirKernel(LAUNCHED), X.reshape(4, 10)
    pick = jax.jit(lambda at: call(column[1, 4], matrix, at, like(X[:4]))[0])
    assert_array_equal(pick(7), matrix[:, 7])
    assert_array_equal(jax.jit(lambda x: call(fill[1, 4], x, like(X[:4])))(2.5), 2.5)


def test_a_tuned_kernel_is_applied_once():
    assert_array_equal(tuned_product(X, 3.0), 3 * X)
    rows = X.reshape(2, 20)
    assert_array_equal(jax.jit(jax.vmap(tuned_product))(rows, X[2:4]), rows * X[2:4, None])


def test_a_captured_value_counts_as_it_is_when_traced():
    @ol.kernel
    def fill(out: ol.ptr):
        out[0] = value

    value = 1.0
    traced = jax.jit(lambda: call(fill[1, 1], like(X[:1]))).trace()
    value = 2.0
    assert call(fill.with_options(fma=False)[1, 1], like(X[:1]))[0] == 2
    assert traced.lower().compile()()[0] == 1


@ol.kernel
def constant(out: ol.ptr, N: ol.constexpr):
    out[0] = N


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda n: call(axpy, 1.0, X, X, n), TypeError, "must be a launch"),
        (lambda n: call(axpy.check[1, 1], 1.0, X, X, n), TypeError, "`check` cannot be traced"),
        (lambda n: call(axpy[1, 1], 1.0, like(X), X, n), TypeError, "does not write `x`"),
        (
            lambda n: call(axpy[1, 1], 1.0, X, X, n / 2),
            TypeError,
            "`n` must be a number of type i32",
        ),
        (lambda n: call(axpy[1, 1], X, X, X, n), TypeError, "`a` must be a number"),
        (
            lambda n: call(axpy[1, 1], 1.0, X + n > 0, X, n),
            TypeError,
            "`x` must be an array of f32",
        ),
        (lambda n: call(axpy[1, 1], 1.0, X.data, X, n), TypeError, "`x` must be given an array"),
        (
            lambda n: call(axpy[1, 1], 1.0, jax.random.key(n), X, n),
            TypeError,
            "`x` is an array of key",
        ),
        (lambda n: call(axpy[1, 1], 1.0, X, X, n, n), TypeError, "takes 4 positional"),
        (lambda n: call(axpy[1, 2000], 1.0, X, X, n), ValueError, "2000 threads"),
        (lambda n: call(axpy[n, 1], 1.0, X, X, n), ValueError, "the grid must be an integer"),
        (lambda n: axpy[1, 1](1.0, X + n, X, 1), ValueError, "needs `oven.jax.call`"),
        (lambda n: call(constant[1, 1], X, n), TypeError, "`N` is a constexpr"),
    ],
)
def test_a_wrong_call_is_refused_when_traced(function, error, message):
    with pytest.raises(error, match=message):
        jax.eval_shape(function, 3)


@ol.kernel
def positive(x: ol.ptr):
    assert x[ol.get_tid_x()] > 0, "not positive"


def test_a_failure_on_the_cpu_is_an_error(device):
    if device != "cpu":
        pytest.skip("a failure on a GPU ends all its work")
    past_the_end = jax.vmap(lambda x: call(axpy[2, 32], 1.0, x, x, 21)[0])
    for rows in 2, 2000:
        with pytest.raises(jax.errors.JaxRuntimeError, match=r"\.py:\d+:\d+: out of bounds"):
            past_the_end(np.ones((rows, 20), np.float32)).block_until_ready()
    with pytest.raises(jax.errors.JaxRuntimeError, match="not positive"):
        jax.jit(lambda x: (call(positive[1, 40], x), x + 1)[1])(X).block_until_ready()
    assert_array_equal(add_scaled(1.0, X, X), 2 * X)
