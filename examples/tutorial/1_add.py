"""Add two arrays: c = a + b.

A kernel is a function that describes one thread. `over(shape)` runs it once for each element of
that shape, and each run asks for its own position.
"""

import numpy as np
import oven.language as ol


@ol.kernel
def add(a: ol.array, b: ol.array, c: ol.array):
    y, x = ol.position(2)
    c[y, x] = a[y, x] + b[y, x]


if __name__ == "__main__":
    a = np.arange(12.0).reshape(3, 4)
    c = np.zeros((4, 3))
    # Any view will do, with no copy. With PyTorch's tensors on a GPU, the kernel runs there.
    add.over(c.shape)(a.T, a.T[::-1], c)
    assert (c == a.T + a.T[::-1]).all()
