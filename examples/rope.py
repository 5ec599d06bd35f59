"""Rotary position embedding: each pair of a head's elements is a complex number, which is turned by
an angle that grows with its token's position. Element i pairs with i + D / 2, as in Llama.

`x` and `out` are [tokens, heads, D], and may be the same array. The gradient is the same rotation
with the positions negated.

Launch it over (tokens, heads, D / 2).
"""

# mypy: disable-error-code=valid-type
import cmath

import oven.language as ol


@ol.kernel
def rope(
    x: ol.array[ol.f32, 3], positions: ol.array[ol.i64, 1], out: ol.array[ol.f32, 3], base: float
):
    token, head, i = ol.position(3)
    half = x.shape[2] // 2
    turn = cmath.rect(1, positions[token] * base ** (-i / half))
    pair = complex(x[token, head, i], x[token, head, half + i]) * turn
    out[token, head, i], out[token, head, half + i] = pair.real, pair.imag
