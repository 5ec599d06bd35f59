"""Atomics of every type in global and shared memory. No result depends on the threads' order."""

from itertools import product

import numpy as np
from ml_dtypes import bfloat16

from ..case import KERNELS, Case, Output, poison

THREADS, BLOCKS = 48, 40
EDGES = [0, -0.0, 1.5, -np.inf, np.nan]

random = np.random.default_rng(0)


def case(kernel, *arguments, blocks=1):
    return Case(
        source=KERNELS / "atomics.py",
        kernel=kernel,
        grid=(blocks, 1, 1),
        block=(THREADS, 1, 1),
        arguments=arguments,
    )


def operands(dtype):
    """For each thread, what it adds to the contended cells, and two values for its own cell."""
    if np.dtype(dtype).kind != "f":
        x = random.integers(0, 2**64, (THREADS, 3), np.uint64).astype(dtype)
        x[::4, 2] = x[::4, 1]
        return x
    x = random.standard_normal((THREADS, 3)).astype(dtype)
    x[:, 0] = random.integers(-99, 99, THREADS)
    x[: len(EDGES) ** 2, 1:] = list(product(EDGES, EDGES))
    return x


def least(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def most(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def exercise(x):
    (term, v, w), dtype, has_bits = x.T, x.dtype, x.dtype.kind != "f"
    one, terms = np.ones(1, dtype), np.append(term, dtype.type(1))
    total, xor = term.sum(dtype=dtype), np.bitwise_xor.reduce(terms) if has_bits else 1
    contended = np.array([(one + total)[0], (one - total)[0], terms.min(), terms.max(), xor], dtype)

    same = v.view(f"u{x.itemsize}") == w.view(f"u{x.itemsize}")
    swapped = np.where(same, dtype.type(7), v)
    olds = [v, swapped, np.where(same, swapped, w), v]
    steps = [(least, w), (most, v), (np.add, w), (np.subtract, v)]
    steps += [(np.bitwise_xor, v), (np.bitwise_or, w), (np.bitwise_and, v)] * has_bits
    for step, operand in steps:
        olds.append(step(olds[-1], operand))
    olds[-1:-1] = [poison(THREADS, dtype)] * (11 - len(olds))
    return np.concatenate([contended, olds[-1], contended, np.stack(olds * 2, 1).ravel()])


def of_types(kernel, *dtypes):
    inputs = list(map(operands, dtypes))
    return case(kernel, *inputs, *(Output(exercise(x)) for x in inputs))


def halves():
    x = random.integers(-9, 9, THREADS)
    cells = np.tile(np.append(x.reshape(-1, 3).sum(0), 0) + 1, 2)
    dtypes = np.float16, bfloat16
    return case("halves", *map(x.astype, dtypes), *(Output(cells.astype(it)) for it in dtypes))


def last_block_sums():
    start, parts = poison(1, np.int32), np.arange(BLOCKS, dtype=np.int32) ** 2
    outputs = start + BLOCKS, parts, parts.sum(keepdims=True, dtype=np.int32)
    return case("last_block_sums", start[0], *map(Output, outputs), blocks=BLOCKS)


with np.errstate(all="ignore"):
    CASES = [of_types("signed", "i4", "i8"), of_types("unsigned", "u4", "u8")]
    CASES += [of_types("floats", "f4", "f8"), halves(), last_block_sums()]
