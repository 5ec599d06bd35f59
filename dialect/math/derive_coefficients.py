"""Derives the constants and polynomial coefficients, and writes src/coefficients.rs.

Needs mpmath and numpy. With --check it only says whether that file is up to date.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import mpmath  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]

OUTPUT = Path(__file__).parent / "src" / "coefficients.rs"
HUGE_ANGLE_EXPONENT = 17
FRACTION_BITS = 23
SAMPLE_COUNT = 2000
LAWSON_STEPS = 300


def interval(low: float, high: float) -> Samples:
    """Chebyshev nodes, which crowd towards the ends as the error's extremes do."""
    angles = np.pi * (np.arange(SAMPLE_COUNT) + 0.5) / SAMPLE_COUNT
    return (low + high) / 2 - (high - low) / 2 * np.cos(angles)


def minimax(basis: Samples, target: Samples) -> Samples:
    """The c that minimises max |basis @ c - target|, by Lawson's reweighted least squares."""
    weights = np.ones_like(target)
    for _ in range(LAWSON_STEPS):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis * root[:, None], target * root)[0]
        weights *= np.abs(basis @ solution - target)
        weights /= weights.sum()
    return solution.astype(np.float64)


def fit(terms: Sequence[Samples], target: Samples, scale: Samples) -> list[float]:
    """The f32 coefficients of `terms` whose sum is nearest to `target`, relative to `scale`.

    They are rounded one at a time, so that the later ones make up for each rounding.
    """
    basis = np.column_stack(terms) / scale[:, None]
    rest = target / scale
    coefficients = []
    for index in range(len(terms)):
        coefficients.append(float(np.float32(minimax(basis[:, index:], rest)[0])))
        rest = rest - coefficients[-1] * basis[:, index]
    return coefficients


def chebyshev(
    function: Callable[[mpmath.mpf], mpmath.mpf], low: float, high: float, count: int
) -> list[float]:
    """The polynomial that meets `function` at `count` Chebyshev nodes, lowest power first."""
    cosines = [mpmath.cospi(mpmath.mpf(2 * n + 1) / (2 * count)) for n in range(count)]
    nodes = [(low + high) / 2 + (high - low) / 2 * cosine for cosine in cosines]
    powers = mpmath.matrix([[node**n for n in range(count)] for node in nodes])
    return [float(c) for c in mpmath.lu_solve(powers, [function(node) for node in nodes])]


def positive_parts(
    value: mpmath.mpf, count: int, precision: int = FRACTION_BITS + 1
) -> list[float]:
    """Positive floats, each far smaller than the last, whose sum is nearly `value`."""
    parts = []
    for index in range(count):
        rounding = "n" if index == count - 1 else "d"
        parts.append(float(mpmath.fadd(value, 0, prec=precision, rounding=rounding)))
        value -= parts[-1]
    return parts


def array(name: str, doc: str, element_type: str, elements: Sequence[str]) -> str:
    rows = "".join(f"    {element},\n" for element in elements)
    return f"/// {doc}\npub const {name}: [{element_type}; {len(elements)}] = [\n{rows}];\n"


def literal(value: np.floating) -> str:
    return np.format_float_scientific(value, trim="0", exp_digits=1).removesuffix("e+0")


def floats(name: str, doc: str, values: Sequence[float]) -> str:
    return array(name, doc, "f32", [literal(np.float32(value)) for value in values])


def exponentials() -> Iterator[str]:
    r = interval(-0.3466, 0.3466)
    tail = fit([r**n for n in range(2, 7)], np.expm1(r) - r, np.exp(r))
    yield floats("EXP", "eʳ ≈ P(r) for |r| ≤ ln 2 / 2.", [1, 1, *tail])

    r = interval(-0.5, 0.5)
    tail = fit([r**n for n in range(1, 7)], np.exp2(r) - 1, np.exp2(r))
    yield floats("EXP2", "2ʳ ≈ P(r) for |r| ≤ ½.", [1, *tail])


def logarithms() -> Iterator[str]:
    f = interval(0.5**0.5 - 1, 2**0.5 - 1)
    log = np.log1p(f)
    coefficients = fit([f**n for n in range(2, 10)], log - f, log)
    yield floats("LOG", "ln(1 + f) ≈ f + f² P(f) for √½ ≤ 1 + f ≤ √2.", coefficients)

    log2 = log / np.log(2)
    coefficients = fit([f**n for n in range(1, 10)], log2, log2)
    yield floats("LOG2", "log₂(1 + f) ≈ f P(f) for √½ ≤ 1 + f ≤ √2.", coefficients)


def angle_reduction() -> Iterator[str]:
    yield floats("HALF_PI_PARTS", "These add up to π/2.", positive_parts(mpmath.pi / 2, 3))
    yield (
        "/// Angles above 2 to this power are too large for `HALF_PI_PARTS`.\n"
        f"pub const HUGE_ANGLE_EXPONENT: i32 = {HUGE_ANGLE_EXPONENT};\n"
    )

    # Times the last bit of the least huge angle, the first bit must weigh two quarter turns.
    whole_bits = 2 + FRACTION_BITS - HUGE_ANGLE_EXPONENT
    bits = int(mpmath.ldexp(2 / mpmath.pi, 256 - whole_bits))
    words = [f"0x{(bits >> shift) % 2**64:019_x}" for shift in (192, 128, 64, 0)]
    doc = f"2/π in fixed point with {whole_bits} bits before the point, highest word first."
    yield array("TWO_OVER_PI_WORDS", doc, "u64", words)


def trigonometry() -> Iterator[str]:
    # The quadrant comes from 2/π as an f32, whose error lets r pass π/4.
    drift = abs(float(np.float32(2 / np.pi)) * np.pi / 2 - 1) * 2**HUGE_ANGLE_EXPONENT
    r = interval(0, np.pi / 4 + drift)
    sin, cos, tan = np.sin(r), np.cos(r), np.tan(r)

    coefficients = fit([r**3, r**5, r**7], sin - r, sin)
    yield floats("SIN", "sin r ≈ r + r³ P(r²) for a reduced angle.", coefficients)

    tail = fit([r**2, r**4, r**6, r**8], cos - 1, cos)
    yield floats("COS", "cos r ≈ P(r²) for a reduced angle.", [1, *tail])

    # Multiplying through by Q makes the fit linear. The Padé approximant's Q is near enough to
    # weigh the error by.
    pade = 1 - 3 / 7 * r**2 + r**4 / 105
    q1, p0, q2 = fit([-tan * r**2, r**3, -tan * r**4], tan - r, tan * pade)
    yield floats("TAN_NUMERATOR", "tan r ≈ (r + r³ P(r²)) / Q(r²) for a reduced angle.", [p0])
    yield floats("TAN_DENOMINATOR", "The Q of `TAN_NUMERATOR`.", [1, q1, q2])


def log_tail(square: mpmath.mpf) -> mpmath.mpf:
    u = mpmath.sqrt(square)
    return (2 * mpmath.atanh(u / 2) - u - u**3 / 12) / u**5


def exp_tail(r: mpmath.mpf) -> mpmath.mpf:
    """(eʳ - 1 - r) / r², in a form that is defined at zero."""
    return mpmath.hyp1f1(1, 3, r) / 2


def generic_values(float_type: type[np.floating], log_terms: int, exp_terms: int) -> str:
    """An implementation of `Coefficients`. It interpolates, as `fit` cannot resolve an f64."""
    info = np.finfo(float_type)
    constants = {
        "LN_2_PARTS: [Self; 2] = ": positive_parts(mpmath.ln(2), 2, info.nmant + 1),
        "TWELFTH_PARTS: [Self; 2] = ": positive_parts(mpmath.mpf(1) / 12, 2, info.nmant + 1),
        "POW_LOG: &[Self] = &": chebyshev(log_tail, 0, 0.3432**2, log_terms),
        "POW_EXP: &[Self] = &": chebyshev(exp_tail, -0.3467, 0.3467, exp_terms),
    }
    body = ""
    for declaration, values in constants.items():
        rows = "".join(f"        {literal(float_type(value))},\n" for value in values)
        body += f"    const {declaration}[\n{rows}    ];\n"
    return f"impl Coefficients for f{info.bits} {{\n{body}}}\n"


def generic() -> Iterator[str]:
    yield (
        "/// The constants that both `f32` and `f64` have.\n"
        "pub trait Coefficients: Sized + 'static {\n"
        "    /// These add up to ln 2.\n"
        "    const LN_2_PARTS: [Self; 2];\n"
        "    /// These add up to 1/12.\n"
        "    const TWELFTH_PARTS: [Self; 2];\n"
        "    /// 2 artanh(u/2) ≈ u + u³/12 + u⁵ P(u²) for |u| ≤ 6 - 4√2.\n"
        "    const POW_LOG: &[Self];\n"
        "    /// eʳ ≈ 1 + r + r² P(r) for |r| ≤ ln 2 / 2.\n"
        "    const POW_EXP: &[Self];\n"
        "}\n"
    )
    yield generic_values(np.float32, log_terms=3, exp_terms=6)
    yield generic_values(np.float64, log_terms=8, exp_terms=11)


def source() -> str:
    header = (
        "//! Written by `derive_coefficients.py`: change that, not this.\n"
        "//! Polynomials list their lowest power first.\n\n"
        "// A fitted coefficient may be near a named constant without being it.\n"
        "#![allow(clippy::approx_constant)]\n"
    )
    with mpmath.workprec(400):
        items = [*exponentials(), *logarithms(), *angle_reduction(), *trigonometry(), *generic()]
    return "\n".join([header, *items])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    if not parser.parse_args().check:
        OUTPUT.write_text(source(), encoding="utf-8")
    elif OUTPUT.read_text(encoding="utf-8") != source():
        sys.exit(f"{OUTPUT} is out of date")


if __name__ == "__main__":
    main()
