"""Every element type has its size in memory, singly and in vectors, and keeps its bits."""

import numpy as np

from ..case import KERNELS, Case, Output

THREADS = 8
COUNT = THREADS + 4 * THREADS

# Floats are compared as integers, so that a NaN's payload counts too.
BITS = {
    "i8": np.uint8,
    "i16": np.uint16,
    "i64": np.uint64,
    "index": np.uint64,
    "e4m3": np.uint8,
    "e5m2": np.uint8,
    "f16": np.uint16,
    "bf16": np.uint16,
    "f64": np.uint64,
}

random = np.random.default_rng(0)


def copy(element: str, values: np.ndarray, expected: np.ndarray) -> Case:
    return Case(
        source=KERNELS / "elements.mlir",
        kernel=f"copy_{element}",
        grid=(1, 1, 1),
        block=(THREADS, 1, 1),
        arguments=(values, Output(expected)),
    )


def same_bits(element: str, dtype: type) -> Case:
    values = random.integers(np.iinfo(dtype).max, size=COUNT, dtype=dtype, endpoint=True)
    return copy(element, values, values)


# Any byte but zero is read as true, and true is written as 1.
flags = random.choice(np.uint8([0, 1, 2, 255]), COUNT)

CASES = [
    *(same_bits(element, dtype) for element, dtype in BITS.items()),
    copy("i1", flags, np.minimum(flags, 1)),
]
