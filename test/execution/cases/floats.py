"""Float operators, which products fuse, and the lanes of vectors."""

from itertools import product

import numpy as np

from ..case import KERNELS, Case, Output

THREADS = 32
EDGES = [-np.inf, -7.5, -2, -0.0, 0, 0.1, 1, 3, 1e20, np.inf, np.nan]


def case(kernel, inputs, expected, ulps=0):
    return Case(
        source=KERNELS / "floats.py",
        kernel=kernel,
        grid=(1, 1, 1),
        block=(len(expected), 1, 1),
        arguments=(*inputs, Output(expected.astype(np.float32))),
        ulps=ulps,
    )


def operators():
    a, b = np.array(list(product(EDGES, EDGES)), np.float32).T
    with np.errstate(all="ignore"):
        return [
            case("division", (a, b), np.stack([a // b, a % b], axis=1)),
            case("power", (a, b), a.astype(np.float64) ** b, ulps=4),
        ]


def fusing():
    # These products and sums are exact in float64, so rounding them to float32 is an fma.
    x = np.random.default_rng(0).uniform(1, 2, (THREADS, 3)).astype(np.float32)
    a, b, c = x.T
    exact = a.astype(np.float64) * b
    fused, apart = (exact + c).astype(np.float32), a * b + c
    assert (fused != apart).any()
    return case("fusing", [x], np.stack([fused, c - exact, exact + c * c, apart, apart, fused], 1))


def lanes():
    x = np.random.default_rng(0).standard_normal((THREADS, 4), np.float32)
    threads = np.arange(THREADS)
    v, mirrored = x.copy(), x[:, ::-1].copy()
    v[:, 1] = x[threads, threads % 4] + 1
    mirrored[:, 3] = 9
    return case("lanes", [x], np.where(v < 0, mirrored, v * 2))


CASES = [*operators(), fusing(), lanes()]
