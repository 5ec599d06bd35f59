"""One step of bodies under gravity.

A record is a `NamedTuple` or a dataclass, with its methods and operators. It lives in registers,
and an array of records is a structured array of NumPy's.
"""

from typing import NamedTuple

import numpy as np
import oven.language as ol

SOFTENING = 0.01


class Vec(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other):
        return Vec(*(a + b for a, b in zip(self, other, strict=True)))

    def __mul__(self, factor):
        return Vec(*(factor * part for part in self))


@ol.kernel
def step(places: ol.array[Vec], masses: ol.array, speeds: ol.array[Vec], dt: float):
    (i,) = ol.position(1)
    pull = Vec(0.0, 0.0, 0.0)
    for place, mass in zip(places, masses, strict=True):
        apart = place + places[i] * -1
        pull += apart * (mass * ol.rsqrt(sum(it * it for it in apart) + SOFTENING) ** 3)
    speeds[i] += pull * dt


if __name__ == "__main__":
    random = np.random.default_rng(0)
    places, masses = random.random((100, 3), np.float32), random.random(100, np.float32)
    speeds, vec = np.zeros_like(places), [(name, "f4") for name in Vec._fields]
    step.over(len(places))(places.view(vec)[:, 0], masses, speeds.view(vec)[:, 0], 0.5)
    apart = places - places[:, None]
    pulls = apart * (masses / ((apart**2).sum(2) + SOFTENING) ** 1.5)[..., None]
    np.testing.assert_allclose(speeds, 0.5 * pulls.sum(1), rtol=1e-3, atol=1e-3)
