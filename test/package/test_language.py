"""`oven.language` outside a kernel."""

import inspect
import math

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal


def test_it_has_and_documents_each_name_that_the_compiler_knows():
    ours = {name: getattr(ol, name) for name in ol.__all__ + ol._UNLISTED if name != "fast"}
    ours |= {f"fast.{name}": getattr(ol.fast, name) for name in ol.fast.__all__}
    assert set(ours) == set(oven._native.language_names())
    assert [name for name, value in ours.items() if not inspect.getdoc(value)] == []


def activation(x):
    return ol.tanh(x) + ol.sigmoid(x) if x > 0 else ol.fmax(ol.expm1(x), -0.5)


def test_a_helper_gives_the_same_bits_on_both_sides():
    @ol.kernel
    def apply(x: ol.ptr, out: ol.ptr):
        out[ol.get_tid_x()] = activation(x[ol.get_tid_x()])

    x = np.linspace(-3, 3, 50, dtype=np.float32)
    out = np.empty_like(x)
    apply[1, 50](x, out)
    assert_array_equal(out, np.array([activation(value) for value in x]), strict=True)


def test_python_numbers_stay_python_numbers():
    assert type(ol.exp(1)) is float and ol.exp(1) == pytest.approx(math.e, rel=1e-15)
    assert ol.atan2(1.0, 2) == pytest.approx(math.atan2(1, 2), rel=1e-15)
    assert (ol.isnan(math.nan), ol.popcount(-1), ol.clz(1), ol.abs(-2)) == (True, 32, 31, 2)


def test_arrays_broadcast():
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert_array_equal(
        ol.fma(x.T, 2, np.float32([1, 2])), x.T * 2 + np.float32([1, 2]), strict=True
    )
    assert ol.sqrt(x[:0]).shape == (0, 3)


def test_conversions_are_the_kernels():
    assert (ol.u8(-1), ol.i32(1e20), ol.i32(math.nan), ol.bf16(257.0)) == (255, 2**31 - 1, 0, 256)
    assert ol.bitcast(1.0, ol.u32) == 0x3F800000


def test_threefry_gives_the_published_answer():
    zeros = np.zeros(4, np.uint32)
    assert ol.threefry(zeros, zeros).tolist() == [0x9C6CA96A, 0xE17EAE66, 0xFC10ECD4, 0x5256A7D8]


def test_what_needs_a_thread_says_so():
    with pytest.raises(RuntimeError, match=r"get_tid_x\(\) can only be called in a kernel"):
        ol.get_tid_x()


def test_the_host_does_not_claim_to_be_a_target():
    with pytest.raises(RuntimeError, match=r"ol.target\(\) can only be called in a kernel"):
        ol.target()


def test_a_narrow_constant_keeps_its_type():
    tenth = ol.bf16(0.1)

    @ol.kernel(block=1)
    def triple(out: ol.ptr):
        out[0], out[1] = tenth * ol.bf16(3.0), ol.bf16(0.1) * ol.bf16(3.0)

    out = np.zeros(2, np.float32)
    triple[1](out)
    assert out.tolist() == [0.30078125] * 2


def test_narrow_floats_have_their_own_bits():
    assert ol.bitcast(ol.bf16(1.0), ol.u16) == 0x3F80
    assert ol.bitcast(np.uint16(0x3F80), ol.bf16) == 1
    assert repr(ol.bitcast(np.uint8(0x39), ol.f8e4m3)) == repr(np.float32(1.125))
    assert ol.bitcast(ol.u32(0x04030201), ol.vec[ol.u8, 4]).tolist() == [1, 2, 3, 4]
    with pytest.raises(TypeError, match="32 bits to 8"):
        ol.bitcast(ol.f8e4m3(1.0), ol.u8)
    stored = ol.local(1, ol.f8e4m3)
    ol.store(1e6, stored, 0)
    assert (stored.nbytes, ol.load(stored, 0)) == (1, 448)


def test_a_star_import_gives_the_vocabulary_of_oven_language():
    names = {}
    exec("from oven import *", names)
    assert (names["load"], names["exp"], names["get_tid_x"]) == (ol.load, ol.exp, ol.get_tid_x)


def test_a_negative_offset_counts_from_the_end_of_an_array():
    own = ol.local(8)
    ol.vstore(ol.vector(1, 2, 3, 4), own, -4, limit=6)
    ol.store(9, own, -1)
    assert_array_equal(own, [0, 0, 0, 0, 1, 2, 0, 9])
    assert_array_equal(ol.vload(own, -4, limit=5), [1, 0, 0, 0])


def test_a_function_of_a_constant_has_the_bits_of_one_of_a_variable():
    """No stock pass may fold it with the host's library."""

    @ol.kernel(block=1)
    def both(out: ol.ptr, zero: ol.f32):
        for k in ol.static_range(16):
            x = ol.f32(0.3 * (k + 1))
            out[2 * k], out[2 * k + 1] = ol.exp(x), ol.exp(x + zero)

    out = np.zeros((16, 2), np.float32)
    both[1](out, 0.0)
    assert (out[:, 0] == out[:, 1]).all()
