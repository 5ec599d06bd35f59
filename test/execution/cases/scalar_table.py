"""Each function of the scalar table over its whole domain, against float64 or exactly."""

import numpy as np

from ..case import KERNELS, Case, Output

LANES = {"scalar": 1, "vector": 2}
COUNT = 256


def specials(dtype):
    limits = np.finfo(dtype)
    tiny, normal = limits.smallest_subnormal, limits.smallest_normal
    return [0, np.inf, np.nan, limits.max, normal, normal - tiny, tiny, 3 * tiny, 1]


def both_signs(values, dtype):
    return np.concatenate([values, np.negative(values)]).astype(dtype)


def any_bits(count, dtype, seed=0):
    """Floats that are spread evenly over the exponents."""
    return np.frombuffer(np.random.default_rng(seed).bytes(count * np.dtype(dtype).itemsize), dtype)


def inputs(hard, low, high):
    """Special values and `hard` ones, then any floats, then ordinary ones from `low` to `high`."""
    chosen = both_signs([*specials(np.float32), *hard], np.float32)
    ordinary = np.random.default_rng(0).uniform(low, high, COUNT // 4).astype(np.float32)
    return np.concatenate([chosen, any_bits(COUNT - chosen.size - ordinary.size, "f4"), ordinary])


# Both sides of where the result overflows, turns subnormal and reaches zero.
EXP = [87.3, 87.4, 88.72283, 88.72284, 95, 103.2, 103.9, 104, 17, 1e-8]
EXP2 = [126, 126.5, 127.99999, 128, 140.3, 149, 149.5, 150, 151, 0.5]
LOG = [1 - 2**-24, 1 + 2**-23, 0.784779, 1.4137133, 0.5**0.5, 2, 2**-140, 1e-40]
# Floats next to multiples of a right angle, and both sides of where the long reduction starts.
ANGLES = [*(np.pi / 2 * np.array([0.5, 1, 2, 3, 4, 161, 1000])), 16367173 * 2.0**72]
ANGLES += [2**17 - 2**-7, 2**17, 2**17 + 2**-6, 56726.17, 88899.47, 1e22, 4.9465313e31]
ROOTS = [4, 2, 1 - 2**-24, 1 + 2**-23, 2**-140, 1e-40, 4.701977e-38, 1.1827658e-38]

# Name: the reference, the tolerance in ulps, and the inputs.
UNARY = {
    "exp": (np.exp, 2, inputs(EXP, -104, 89)),
    "exp2": (np.exp2, 2, inputs(EXP2, -150, 128)),
    "log": (np.log, 2, inputs(LOG, 0, 4)),
    "log2": (np.log2, 2, inputs(LOG, 0, 4)),
    "sin": (np.sin, 2, inputs(ANGLES, -100, 100)),
    "cos": (np.cos, 2, inputs(ANGLES, -100, 100)),
    "tan": (np.tan, 4, inputs(ANGLES, -100, 100)),
    "sqrt": (np.sqrt, 0, inputs(ROOTS, 0, 100)),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 2, inputs(ROOTS, 0, 100)),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 4, inputs(EXP, -30, 30)),
}


def cases_of(name, operands, expected, ulps, variant=""):
    for shape, lanes in LANES.items():
        yield Case(
            source=KERNELS / "scalar_table.mlir",
            kernel=f"{name}_{shape}",
            variant=variant,
            grid=(1, 1, 1),
            block=(expected.size // lanes, 1, 1),
            arguments=(*operands, Output(expected)),
            ulps=ulps,
        )


def unary(name, reference, ulps, x):
    return cases_of(name, [x], reference(x.astype(np.float64)).astype(np.float32), ulps)


def remainders(name, dtype):
    edges = both_signs(specials(dtype), dtype)
    ordinary = np.random.default_rng(0).uniform(-1, 1, (2, 64)) * [[1000], [10]]
    spread = [any_bits(64, dtype, seed) for seed in (1, 2)]
    operands = {
        "edges": [axis.ravel() for axis in np.meshgrid(edges, edges)],
        "spread": list(np.hstack([ordinary.astype(dtype), spread])),
    }
    for variant, (x, y) in operands.items():
        yield from cases_of(name, [x, y], np.fmod(x, y), 0, variant)


with np.errstate(all="ignore"):
    CASES = [case for name, row in UNARY.items() for case in unary(name, *row)]
    CASES += [*remainders("remf_f32", np.float32), *remainders("remf_f64", np.float64)]
