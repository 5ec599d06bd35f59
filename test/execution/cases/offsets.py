"""Offsets of every type are signed, except that an `i1` is 0 or 1."""

import numpy as np

from ..case import KERNELS, Case, Output

SOURCE = KERNELS / "offsets.mlir"
MIDDLE = 128
SIGNED = [-128, -1, 0, 1, 127]
FAR = 2**33 + 5

values = np.arange(2 * MIDDLE, dtype=np.float32)


def gather(offset_type: str, offsets: np.ndarray) -> Case:
    expected = values[MIDDLE + offsets.astype(np.int64)]
    return Case(
        source=SOURCE,
        kernel=f"gather_{offset_type}",
        grid=(1, 1, 1),
        block=(offsets.size, 1, 1),
        arguments=(values, np.int32(MIDDLE), offsets, Output(expected)),
    )


CASES = [
    gather("i1", np.uint8([1, 0])),
    gather("i8", np.int8(SIGNED)),
    gather("i16", np.int16(SIGNED)),
    gather("i32", np.int32(SIGNED)),
    gather("i64", np.int64(SIGNED)),
    gather("index", np.int64(SIGNED)),
    Case(
        source=SOURCE,
        kernel="there_and_back",
        grid=(1, 1, 1),
        block=(4, 1, 1),
        arguments=(values, np.int64(FAR), np.int64(3 - 2 * FAR), Output(values[3:7])),
    ),
]
