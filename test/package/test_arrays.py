"""Launches with `ol.array`, tuples and `None`, and `kernel.over`."""

import pickle
import types
from typing import Optional

import ml_dtypes
import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

from .test_gpu import CudaArray, X
from .test_memrefs import VIEWS, by_dlpack, by_interface, ramp


@ol.kernel
def copy(src: ol.array, dst: ol.array):
    at = ol.position(dst.ndim)
    dst[at] = src[at]


@ol.kernel
def count(out: ol.array[ol.i32], RANK: ol.constexpr):
    out[ol.position(RANK)] += 1


@ol.kernel
def shift(x: ol.array[ol.f32, 1], by: ol.array | None = None, scale: Optional[float] = None):  # noqa: UP045
    (i,) = ol.position(1)
    if by is not None:
        x[i] += by[i]
    if scale is not None:
        x[i] *= scale


def watched(kernel):
    """A copy of the kernel, and a list that gets the layouts of each variant that it compiles."""
    built = []

    class Watched(oven.Kernel):
        def _instantiate(self, *request):
            instance, *rest = super()._instantiate(*request)

            def build(request, layouts, *more):
                built.append([layout[1:] for layout in layouts])
                return instance.build_for_views(request, layouts, *more)

            return types.SimpleNamespace(signature=instance.signature, build_for_views=build), *rest

    return Watched(kernel.__wrapped__, kernel._promises, kernel._options), built


@pytest.mark.parametrize("lend", [lambda a: a, memoryview, by_dlpack, by_interface])
def test_any_view_is_read_and_written_in_place(lend):
    for view in VIEWS.values():
        source, whole, expected = view(ramp()), -ramp(), -ramp()
        copy.over((2, 3))(lend(source), lend(view(whole)))
        view(expected)[...] = source
        assert_array_equal(whole, expected)


def test_a_broadcast_or_read_only_view_can_only_be_read():
    rows, out = np.broadcast_to(ramp()[:3], (2, 3)), np.zeros((2, 3), np.float32)
    copy.over(out.shape)(rows, out)
    assert_array_equal(out, rows)
    with pytest.raises(ValueError, match="`dst` is read-only"):
        copy.over(out.shape)(out, rows)
    with pytest.raises(ValueError, match=r"`dst` .* its elements overlap"):
        copy.over(out.shape)(out, as_strided(ramp(), (2, 3), (4, 4)))
    with pytest.raises(ValueError, match="`src` has strides of"):
        copy.over(out.shape)(as_strided(ramp(), (2, 3), (12, 2)), out)


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.float64, ml_dtypes.bfloat16])
def test_the_argument_gives_the_element_type(dtype):
    source, out = np.arange(6).astype(dtype)[::-2], np.zeros(3, dtype)
    copy.over(3)(source, out)
    assert_array_equal(out, source)


@pytest.mark.parametrize(
    "shape",
    [(), (0,), (1000,), (3, 0), (33, 9), (600_000, 2), (1, 200_000), (5, 7, 35), (3, 2, 5, 41)],
    ids=str,
)
def test_each_element_gets_one_thread(shape):
    out = np.zeros(shape, np.int32)
    count.over(shape)(out, len(shape))
    assert (out == 1).all()


def test_a_shape_that_no_grid_holds_is_launched_flat():
    out = np.zeros((600_000, 1, 1), np.int32)
    count.over(out.shape, block=32)(out, 3)
    assert (out == 1).all()


def test_a_length_may_be_over_2_to_the_31():
    @ol.kernel
    def last(out: ol.array, n: ol.i64):
        (i,) = ol.position(1)
        if i >= n - 1:
            out[0] += i

    out, n = np.zeros(1, np.int64), 2**31 + 5
    last.over(n)(out, n)
    assert out[0] == n - 1


def test_a_kernel_keeps_its_own_block():
    @ol.kernel(block=(4, 2))
    def lanes(out: ol.array):
        out[ol.position(out.ndim)] = 10 * ol.get_tid_y() + ol.get_tid_x()

    out = np.zeros((3, 5), np.int32)
    lanes.over(list(out.shape))(out)
    assert_array_equal(out, 10 * (np.arange(3)[:, None] % 2) + np.arange(5) % 4)
    with pytest.raises(ValueError, match="cannot cover the shape"):
        lanes.over(5)(out[0])
    with pytest.raises(ValueError, match="fixes blocks"):
        lanes.over(out.shape, block=8)(out)


@pytest.mark.parametrize(
    ("shape", "error"), [(2.0, TypeError), (X, TypeError), (-1, ValueError), ((1,) * 9, ValueError)]
)
def test_a_wrong_shape_is_refused(shape, error):
    with pytest.raises(error, match="shape"):
        copy.over(shape)


def test_a_grid_and_a_block_take_arrays_too():
    source, out = ramp().reshape(6, 4).T, np.zeros((4, 6), np.float32)
    copy[(2, 2), (3, 2)](source, out)
    assert_array_equal(out, source)
    with pytest.raises(oven.KernelError, match="src"):
        copy[(2, 2), (4, 2)](source, np.zeros((4, 8), np.float32))


def test_a_launch_that_leaves_an_array_is_checked_after_one_that_does_not():
    source, whole = ramp().reshape(4, 6), np.zeros((4, 6), np.float32)
    copy.over(whole.shape)(source, whole)
    with pytest.raises(oven.KernelError, match="`dst"):
        copy.over(whole.shape)(-source, whole[:, :5])
    assert_array_equal(whole[:, 5], source[:, 5])


def test_sizes_compile_nothing_and_layouts_do():
    kernel, built = watched(copy)
    for shape in (5, 1), (1, 1), (1, 7), (16, 16), (0, 3), (33, 100), (300, 2):
        kernel.over(shape)(np.ones(shape), np.zeros(shape))
    assert built == [[(0b10, False), (0b10, False)]]
    for shape in (4, 6), (1, 6), (4, 1), (9, 9):
        kernel.over(shape)(np.ones(shape, order="F"), np.zeros(shape))
    assert built[1:] == [[(0b01, False), (0b10, False)]]


def test_sizes_make_two_variants_on_a_gpu(gpu):
    kernel, built = watched(copy)
    for wide, narrow in (8, 4), (7, 4), (8, 3), (7, 3), (12, 8):
        source, out = CudaArray(gpu, shape=(5, wide)), CudaArray(gpu, shape=(5, narrow))
        kernel.over((5, narrow))(source, out)
        gpu.finish()
        rows = X[: 5 * wide].reshape(5, wide)[:, :narrow]
        assert_array_equal(gpu.peek(out.address, X)[: rows.size], rows.ravel())
    assert built == [[(0b10, True)] * 2, [(0b10, False)] * 2]


def test_a_gpu_takes_a_reversed_view(gpu):
    source, out = CudaArray(gpu, shape=(8, 8), strides=(-4, 32)), CudaArray(gpu, shape=(8, 8))
    source.__cuda_array_interface__["data"] = source.address + 28, True
    copy.over((8, 8))(source, out)
    gpu.finish()
    assert_array_equal(gpu.peek(out.address, X).reshape(8, 8), X.reshape(8, 8).T[::-1])


def test_none_is_a_constant():
    x = np.ones(3, np.float32)
    shift.over(3)(x)
    shift.over(3)(x, np.arange(3, dtype=np.int8))
    shift.over(3)(x, None, 2)
    assert x.tolist() == [2, 4, 6]


def test_a_pointer_or_a_parameter_without_annotation_may_be_none():
    @ol.kernel
    def add(x: ol.ptr, a: ol.ptr, b: ol.ptr, c=None):
        if a is not None:
            x[0] += a[0]
        if b is not None:
            x[0] -= b[0]
        if c is not None:
            x[0] *= c[1]

    x = np.zeros(1, np.float32)
    add[1, 1](x, X[5:], None)
    add[1, 1](x, None, X[1:])
    add[1, 1](x, None, None, X[::3])
    assert x[0] == 12
    with pytest.raises(TypeError, match="`x` must be an array, not NoneType"):
        add[1, 1](None, x, x)


def test_a_tuple_is_passed_as_its_leaves():
    @ol.kernel
    def mix(
        out: ol.array, at: tuple[int, ol.i64], terms: tuple, weights: "tuple[ol.f64, ...]" = (1, 1)
    ):
        for k in ol.static_range(len(terms)):
            array, offset = terms[k]
            out[at] += weights[k] * array[0] + offset

    out = np.zeros((2, 2))
    mix.over(())(out, (1, 0), ((X[2:], 1), (np.full(1, 3, np.int8), np.float64(0.1))))
    mix.over(())(out, (0, 1), ((X[::-1], True),), weights=(0.1,))
    assert out.tolist() == [[0, 0.1 * 63 + 1], [3 + (3 + 0.1), 0]]
    with pytest.raises(TypeError, match=r"`at\[1\]` must be a number of type i64, not float"):
        mix.over(())(out, (0, 1.0), ())
    with pytest.raises(TypeError, match="`at` must be a tuple of 2, not a tuple of 1"):
        mix.over(())(out, (0,), ())
    with pytest.raises(TypeError, match="`terms` must be a tuple, not list"):
        mix.over(())(out, (0, 0), [X])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones(3),), "`x` must be an array of f32, not of f64"),
        ((X.reshape(8, 8),), "`x` must have 1 dimension, not 2"),
        ((1.0,), "`x` must be an array, not a number"),
        ((X, "a"), "`by` must be an array, not str"),
        ((X, (X, X)), "`by` must be an array, not a tuple of 2"),
        ((X, np.array([None])), "`by` is an array of object"),
        ((X, None, X), "`scale` must be a number of type f32, not ndarray"),
    ],
)
def test_an_argument_must_suit_its_annotation(arguments, message):
    with pytest.raises(TypeError, match=message):
        shift.over(0)(*arguments)


def test_check_takes_a_shape():
    @ol.kernel
    def collide(out: ol.array):
        y, x = ol.position(2)
        out[x] = y

    out = np.zeros(8, np.int32)
    collide.check.over((1, 4))(out[::-2])
    with pytest.raises(oven.KernelError, match="race"):
        collide.check.over((2, 4))(out[::-2])
    assert not out.any()


def test_a_tuned_kernel_has_a_winner_for_each_type():
    tuned = oven.autotune([oven.Config(block=32), oven.Config(block=64)], key="x")(shift)
    x = np.ones(100, np.float32)
    for by in None, np.ones(100), np.ones(100), np.ones(100, np.int8):
        tuned.over(lambda given: given["x"].shape)(x[::-1], by)
    tuned.check.over(100)(x)
    assert (x == 4).all() and len(tuned.best) == 3
    with pytest.raises(ValueError, match="give its block"):
        tuned.over(100, block=32)(x)


def test_the_leaves_of_a_tuple_are_specialised():
    @ol.kernel(specialize="steps")
    def walk(out: ol.array, steps: tuple[int, int]):
        out[()] = steps[0] - steps[1]

    (kernel, built), out = watched(walk), np.zeros((), np.int32)
    for steps in (5, 3), (5, 3), (5, 1):
        kernel.over(())(out, steps)
    assert (out, len(built)) == (4, 2)


def test_compile_takes_types_as_text_or_by_example():
    with pytest.raises(oven.CompilationError, match="not known without an argument"):
        oven.compile(copy)
    mlir = oven.compile(copy, types={"src": "f16[::1, :]", "dst": np.ones((1, 1))}, over=2).mlir
    assert "memref<?x?xf16, strided<[1, ?]>>" in mlir and "memref<?x?xf64, strided<[?, ?]>>" in mlir


def test_a_kernel_and_its_annotations_are_pickled():
    assert pickle.loads(pickle.dumps(ol.array[ol.f32, 2])) is ol.array[ol.f32, 2]
    x = np.ones(2, np.float32)
    pickle.loads(pickle.dumps(shift.with_options(fma=False))).over(2)(x, scale=3)
    assert x.tolist() == [3, 3]
