"""On the CPU an array may start at any byte, as those of a mapped checkpoint do."""

import re
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from .kernels import copy_vectors, position


def shifted(values, shift):
    """A copy that starts `shift` bytes into a cache line."""
    room = np.zeros(values.nbytes + 128, np.uint8)
    start = -room.ctypes.data % 64 + shift
    copy = room[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@ol.kernel
def move(T: ol.constexpr, x: "ol.ptr[T]", out: "ol.ptr[T]", n: int):  # noqa: F821
    i = position()
    out[i] = x[i]
    out[64 + i * 5 % 64] = x[i * 3 % 64]
    if i < n:
        out[128 + i] = x[n]
    ol.vstore(ol.vload(x, 4 * (i % 16), 4), out, 192 + 4 * i)


@pytest.mark.parametrize("dtype", [np.int16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_every_kind_of_access(dtype):
    x, i = np.arange(1, 65).astype(dtype), np.arange(64)
    expected = np.concatenate([x, x, np.where(i < 41, x[41], 0 * x), *[x] * 4]).astype(dtype)
    expected[64 + i * 5 % 64] = x[i * 3 % 64]
    for shift in 1, x.itemsize, 63:
        out = shifted(np.zeros_like(expected), shift)
        move[1, 64](dtype, shifted(x, shift), out, 41)
        assert out.tobytes() == expected.tobytes()
    move.check[1, 64](dtype, shifted(x, 3), out, 41)


def test_tiles_and_copies():
    @ol.kernel(block=32)
    def square(a: ol.ptr[ol.f16], bias: ol.ptr, out: ol.ptr):
        left, right = ol.smem((16, 16), dtype=ol.f16), ol.smem((16, 16), dtype=ol.f16)
        ol.copy_tile(left, a, 0, 16)
        ol.copy_async(right, 8 * position(), a, 8 * position(), 8)
        ol.commit_copies()
        ol.wait_copies()
        ol.barrier()
        total = ol.accumulator((16, 16))
        ol.mma(total, left, right)
        ol.store_tile(total + ol.load_tile((16, 16), bias, 0, 16), out, 0, 16)

    a = np.arange(256, dtype=np.float32).reshape(16, 16) % 7
    arguments = shifted(a.astype(np.float16), 1), shifted(a, 2), shifted(0 * a, 3)
    square.check[1](*arguments)
    square[1](*arguments)
    assert_array_equal(arguments[-1], a @ a + a)


@pytest.mark.parametrize("dtype", [np.int32, np.float64])
def test_atomics_lose_nothing_between_kernels(dtype):
    @ol.kernel
    def add(x: ol.ptr[dtype]):
        ol.atomic_add(x, position() % 2, 1)

    @ol.kernel
    def swap(x: ol.ptr[dtype]):
        seen = ol.atomic_load(x, 0)
        while ol.atomic_cas(x, 0, seen, seen + 2) != seen:
            seen = ol.atomic_load(x, 0)
        ol.atomic_max(x, 2, position())
        ol.atomic_store(x, 3, 7)

    x = shifted(np.zeros(4, dtype), 62)  # The first element lies in two lines.
    for kernel in add, swap:
        kernel.check[2, 32](x)
        kernel[1, 64](np.zeros_like(x))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda kernel: kernel[2000, 64](x), [add, swap]))
    assert x.tolist() == [64_000 + 256_000, 64_000, 127_999, 7]


def test_check_judges_offsets_from_the_start_of_an_array():
    @ol.kernel
    def skewed(x: ol.ptr, out: ol.ptr):
        ol.vstore(ol.vload(x, 3, 4), out, 0)

    x = shifted(np.zeros(8, np.float32), 4)
    copy_vectors.check[1, 1](x, x.copy())
    with pytest.raises(oven.KernelError) as error:
        skewed.check[1, 1](x, x.copy())
    assert list(error.value.kinds) == ["misaligned"]


@pytest.mark.parametrize("target", ["cpu-avx512", "cpu-avx2", "cpu-portable"])
def test_the_code_promises_no_alignment_of_an_argument(target):
    source = """
import oven.language as ol
@ol.kernel(block=64)
def k(x: ol.ptr, out: ol.ptr):
    i = ol.get_tid_x()
    ol.vstore(ol.vload(x, 4 * i, 4) + x[0], out, 4 * i)
"""
    code = oven.compile(source, target).llvm
    # A streaming store tests its address first.
    code = re.sub(r".*!nontemporal.*", "", code)
    promises = re.findall(r"(?:load|store)(?: volatile)? (?:<\d+ x )?float\b.*align (\d+)", code)
    assert set(promises) == {"1"}
