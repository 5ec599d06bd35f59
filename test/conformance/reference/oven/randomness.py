"""Counter-based random numbers. Only `threefry` has its bits fixed by the manual."""

import math
from typing import Any

from .dtypes import f32, u32
from .errors import Refusal
from .values import Scalar, typed
from .vectors import Vector, vector

_ROTATIONS = ((10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20))
_PARITY = 0x1BD11BDA


def _mix(a: int, b: int, turn: int) -> tuple[int, int]:
    a = u32.wrap(a + b)
    return a, u32.wrap(b << turn | b >> 32 - turn) ^ a


def _encrypt(key: list[int], counter: list[int]) -> list[int]:
    schedule = [*key, _PARITY ^ key[0] ^ key[1] ^ key[2] ^ key[3]]
    words = [u32.wrap(c + k) for c, k in zip(counter, key, strict=True)]
    for done in range(1, 21):
        first, second = _ROTATIONS[(done - 1) % 8]
        (a, b), (c, d) = _mix(*words[:2], first), _mix(*words[2:], second)
        words = [a, d, c, b]
        if done % 4 == 0:
            words[3] += done // 4
            words = [u32.wrap(w + schedule[(done // 4 + i) % 5]) for i, w in enumerate(words)]
    return words


def threefry(key: Vector, counter: Vector) -> Vector:
    if not all(isinstance(v, Vector) and v.dtype is u32 and len(v) == 4 for v in (key, counter)):
        raise Refusal("threefry takes two 4-lane u32 vectors")
    words = _encrypt([k.value for k in key.lanes], [c.value for c in counter.lanes])
    return vector(*(Scalar(u32, w) for w in words))


def _uniforms(seed: Any, i: Any) -> list[float]:
    key, counter = ([u32.wrap(typed(x).value >> s) for s in (0, 32)] + [0, 0] for x in (seed, i))
    return [(word >> 8) / 2**24 for word in _encrypt(key, counter)]


def rand(seed: Any, i: Any) -> Scalar:
    return Scalar(f32, _uniforms(seed, i)[0])


def randn(seed: Any, i: Any) -> Scalar:
    radius, angle, *_ = _uniforms(seed, i)
    return f32(math.sqrt(-2 * math.log(1 - radius)) * math.cos(math.tau * angle))
