"""Each function that oven-language emits, on scalars and vectors, against float64."""

import numpy as np

from ..case import OVEN_LANGUAGE_KERNELS, Case, Output

FLOAT = np.finfo(np.float32)
LANES = {"scalar": 1, "vector": 4}

# Special values, halves, the last float with a fraction, and both sides of where exp and exp2
# overflow, turn subnormal and reach zero.
EDGES = [0, np.inf, np.nan, FLOAT.max, FLOAT.smallest_normal, FLOAT.smallest_subnormal, 1e-40]
EDGES += [0.5, 1, 1.5, 2**23 - 0.5, 2**31, 87, 88.7, 88.8, 100, 105, 126.5, 127.9, 128, 149, 151]


def within(limit):
    """Half spread evenly, half spread over the exponents, so that small values appear too."""
    random = np.random.default_rng(0)
    small = np.geomspace(1e-9, limit, 128) * random.choice([-1, 1], 128)
    return np.concatenate([random.uniform(-limit, limit, 128), small])


POSITIVE = np.geomspace(1e-37, 1e38, 256)

# Name: the reference, the tolerance in ulps, and ordinary inputs.
FUNCTIONS = {
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 4, within(30)),
    "exp": (np.exp, 2, within(87)),
    "exp2": (np.exp2, 2, within(126)),
    "sqrt": (np.sqrt, 0, POSITIVE),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 2, POSITIVE),
    "abs": (np.abs, 0, within(1000)),
    "ceil": (np.ceil, 0, within(1000)),
    "floor": (np.floor, 0, within(1000)),
}


def cases_of(name, reference, ulps, ordinary):
    for variant, inputs in ("ordinary", ordinary), ("edges", [*EDGES, *np.negative(EDGES)]):
        x = np.array(inputs, np.float32)
        with np.errstate(all="ignore"):
            expected = reference(x.astype(np.float64)).astype(np.float32)
        for shape, lanes in LANES.items():
            yield Case(
                source=OVEN_LANGUAGE_KERNELS / "functions.py",
                kernel=f"{name}_{shape}",
                variant=variant,
                grid=(1, 1, 1),
                block=(x.size // lanes, 1, 1),
                arguments=(x, Output(expected)),
                ulps=ulps,
            )


CASES = [case for name, row in FUNCTIONS.items() for case in cases_of(name, *row)]
