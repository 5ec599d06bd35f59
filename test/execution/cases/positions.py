"""Thread id, block id and block size, with sizes that show any two axes swapped."""

import numpy as np

from ..case import OVEN_LANGUAGE_KERNELS, Case, Output

GRID, BLOCK = (2, 3, 4), (5, 4, 3)

width, height, depth = np.multiply(GRID, BLOCK)
z, y, x = np.indices((depth, height, width))
block_ids, thread_ids = np.divmod(np.stack([x, y, z], axis=-1), BLOCK)
records = np.concatenate([thread_ids, block_ids, np.broadcast_to(BLOCK, block_ids.shape)], axis=-1)

CASES = [
    Case(
        source=OVEN_LANGUAGE_KERNELS / "positions.py",
        kernel="positions",
        grid=GRID,
        block=BLOCK,
        arguments=(
            np.arange(8, dtype=np.float32),
            Output(records.astype(np.float32)),
            np.int32(width),
            np.int32(height),
        ),
    )
]
