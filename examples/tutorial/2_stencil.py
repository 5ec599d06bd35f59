"""One step of heat flow in three dimensions, with faces that wrap around.

A kernel may use Python as you would write it anyway. The generator is unrolled when compiling.
Every index is checked, on a GPU too, but these checks cost nothing: the compiler sees that they
hold.
"""

import numpy as np
import oven.language as ol

NEIGHBOURS = ((-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1))


@ol.kernel
def diffuse(old: ol.array, new: ol.array, rate: float):
    here = ol.position(3)

    def beside(step):
        return old[
            tuple((at + by) % size for at, by, size in zip(here, step, old.shape, strict=True))
        ]

    new[here] = old[here] + rate * (sum(beside(step) for step in NEIGHBOURS) - 6 * old[here])


if __name__ == "__main__":
    old = np.random.default_rng(0).random((9, 10, 37), np.float32)
    new = np.empty_like(old)
    diffuse.over(old.shape)(old, new, 0.1)
    around = sum(np.roll(old, step, (0, 1, 2)) for step in NEIGHBOURS)
    np.testing.assert_allclose(new, old + 0.1 * (around - 6 * old), rtol=1e-5)
