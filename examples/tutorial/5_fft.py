"""The Fourier transform of each row, by Stockham's algorithm, one block to a row.

A `constexpr` is settled when compiling, so it can size a shared array. Each pass reads one half of
that array and writes the other.
"""

import cmath

import numpy as np
import oven.language as ol


@ol.kernel
def fft(rows: ol.array, LEVELS: ol.constexpr):
    row, i, half = rows[ol.get_bid_x()], ol.get_tid_x(), 2 ** (LEVELS - 1)
    both = ol.smem((2, 2 * half), dtype=rows.dtype)
    for level in ol.static_range(LEVELS):
        old = row if level == 0 else both[level % 2]
        new = row if level == LEVELS - 1 else both[1 - level % 2]
        span = 2**level
        k = i % span
        even, odd = old[i], old[i + half] * cmath.exp(-1j * cmath.pi * k / span)
        new[2 * i - k], new[2 * i - k + span] = even + odd, even - odd
        ol.barrier()


if __name__ == "__main__":
    rows = np.random.default_rng(0).random((3, 512)).view(np.complex128)
    expected = np.fft.fft(rows)
    fft[len(rows), 128](rows, LEVELS=8)
    np.testing.assert_allclose(rows, expected, atol=1e-11)
