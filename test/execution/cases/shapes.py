"""The grid's size and a fixed block shape, with sizes that show any two axes swapped."""

import numpy as np

from ..case import KERNELS, Case, Output

SOURCE = KERNELS / "shapes.mlir"
GRID, FIXED_BLOCK = (2, 3, 4), (5, 1, 3)

z, y, x = np.indices(FIXED_BLOCK[::-1], np.int32)

CASES = [
    Case(
        source=SOURCE,
        kernel="grid_size",
        grid=GRID,
        block=(1, 1, 1),
        arguments=(Output(np.int32(GRID)),),
    ),
    Case(
        source=SOURCE,
        kernel="fixed_block",
        grid=(1, 1, 1),
        block=FIXED_BLOCK,
        arguments=(Output(np.int32(FIXED_BLOCK)), Output(np.stack([x, y, z], axis=-1))),
    ),
]
