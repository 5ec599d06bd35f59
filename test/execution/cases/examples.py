"""The files in examples/, launched as their comments say."""

import numpy as np
from ml_dtypes import bfloat16

from ..case import KERNELS, Case, Output

EXAMPLES = KERNELS.parents[2] / "examples"


def small_integers(*shape):
    """Their sums and products are exact in any order."""
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(np.float32)


def vector_add(file, count):
    a, b = np.random.default_rng(0).standard_normal((2, count), np.float32)
    return Case(
        source=EXAMPLES / file,
        kernel="vector_add",
        variant="example",
        grid=(2, 1, 1),
        block=(256, 1, 1),
        arguments=(a, b, Output(a + b), np.int32(count)),
    )


def silu(count):
    x = np.linspace(-8, 8, count, dtype=np.float32)
    expected = x / (1 + np.exp(-x.astype(np.float64)))
    return Case(
        source=EXAMPLES / "02_vectors.py",
        kernel="silu",
        grid=(2, 1, 1),
        block=(32, 1, 1),
        arguments=(x, Output(expected.astype(np.float32)), np.int32(count)),
        ulps=5,
    )


def mandelbrot(width, height):
    def character(c):
        z = 0
        for step in range(32):
            z = z * z + c
            if abs(z) > 2:
                return " .:-=+*#"[step % 8]
        return "@"

    points = (complex(3 * x / width - 2, 2 * y / height - 1) for y, x in np.ndindex(height, width))
    text = np.frombuffer("".join(map(character, points)).encode(), np.uint8)
    return Case(
        source=EXAMPLES / "03_mandelbrot.py",
        kernel="mandelbrot",
        grid=(-(-width // 8), -(-height // 8), 1),
        block=(8, 8, 1),
        arguments=(Output(text), np.int32(width), np.int32(height)),
    )


def row_sums(rows, columns):
    matrix = small_integers(rows, columns)
    return Case(
        source=EXAMPLES / "04_row_sums.py",
        kernel="row_sums",
        grid=(rows, 1, 1),
        block=(128, 1, 1),
        arguments=(matrix, Output(matrix.sum(axis=1)), np.int32(columns)),
    )


def matmul(m, n, k):
    a, b = small_integers(m, k), small_integers(k, n)
    return Case(
        source=EXAMPLES / "05_matmul.py",
        kernel="matmul",
        grid=(-(-n // 16), -(-m // 16), 1),
        block=(16, 16, 1),
        arguments=(a, b, Output(a @ b), np.int32(m), np.int32(n), np.int32(k)),
    )


def matmul_tensor(m, n, k):
    a, b = small_integers(m, k), small_integers(k, n)
    c = np.where(a @ b > 0, a @ b, a @ b / 4) + 0
    matrices = a.astype(bfloat16), b.astype(bfloat16), Output(c.astype(bfloat16))
    return Case(
        source=EXAMPLES / "matmul_tensor.py",
        kernel="matmul",
        variant=f"{m}x{n}x{k}",
        grid=(-(-n // 128), -(-m // 128), 1),
        block=(128, 1, 1),
        arguments=(*matrices, *np.int32([m, n, k]), np.float32(0.25)),
        needs_chip=True,
    )


def matmul_arrays(m, n, k):
    a, b = small_integers(m, k), small_integers(k, n)
    return Case(
        source=EXAMPLES / "matmul_arrays.py",
        kernel="matmul",
        grid=(-(-n // 64), -(-m // 64), 1),
        block=(128, 1, 1),
        arguments=(a.astype(np.float16), b.astype(np.float16), Output(a @ b + 0)),
        needs_chip=True,
    )


def matmul_int4(m, n, k):
    a, groups = small_integers(m, k), -(-k // 64)
    codes = np.random.default_rng(0).integers(16, size=(groups, 2, 32, n), dtype=np.uint8)
    scales = small_integers(groups, n) / 4
    b = ((codes - 8.0) * scales[:, None, None]).reshape(-1, n)[:k]
    packed = (codes[:, 0] | codes[:, 1] << 4).reshape(-1, n)
    return Case(
        source=EXAMPLES / "matmul_int4.py",
        kernel="matmul",
        variant="int4",
        grid=(-(-n // 64), -(-m // 32), 1),
        block=(128, 1, 1),
        arguments=(np.float16(a), packed, np.float16(scales), Output(np.float32(a @ b + 0))),
        needs_chip=True,
    )


def rope(positions, heads, half):
    """The input is the output turned back, so that no output is near 0, where an ulp is tiny."""
    out = np.random.default_rng(0).uniform(1, 2, (len(positions), heads, 2 * half))
    angles = np.multiply.outer(positions, 10000.0 ** (-np.arange(half) / half))[:, None]
    (first, second), cos, sin = np.split(out, 2, axis=2), np.cos(angles), np.sin(angles)
    x = np.concatenate([first * cos + second * sin, second * cos - first * sin], axis=2)
    return Case(
        source=EXAMPLES / "rope.py",
        kernel="rope",
        grid=(1, heads, len(positions)),
        block=(half, 1, 1),
        arguments=(np.float32(x), np.int64(positions), Output(np.float32(out)), np.float32(10000)),
        ulps=16,
    )


def attention(heads, n):
    """The values are positive, so that no output is near 0, where an ulp is tiny."""
    q, k, v = np.random.default_rng(0).standard_normal((3, heads, n, 64)).astype(bfloat16)
    weights = np.tril(np.exp(np.float64(q) @ np.float64(k).mT / 8))
    out = weights / weights.sum(2, keepdims=True) @ np.float64(abs(v))
    return Case(
        source=EXAMPLES / "attention.py",
        kernel="attention",
        grid=(-(-n // 64), heads, 1),
        block=(128, 1, 1),
        arguments=(q, k, abs(v), Output(out.astype(bfloat16)), np.int32(n)),
        ulps=2,
        needs_chip=True,
    )


CASES = [
    vector_add("vector_add.mlir", 1024 + 7),
    vector_add("01_vector_add.py", 256 + 7),
    silu(301),
    mandelbrot(12, 10),
    row_sums(2, 300),
    matmul(5, 19, 21),
    matmul_arrays(70, 24, 35),
    matmul_tensor(130, 136, 72),
    matmul_tensor(9, 35, 33),
    matmul_int4(35, 72, 200),
    rope([0, 1, 7, -3], 2, 16),
    attention(2, 70),
]
