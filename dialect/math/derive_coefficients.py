"""Derives the constants and polynomial coefficients, and writes src/coefficients.rs.

Needs mpmath and numpy. With --check it only says whether that file is up to date.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import mpmath  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]
RealFunction = Callable[[mpmath.mpf], mpmath.mpf]

OUTPUT = Path(__file__).parent / "src" / "coefficients.rs"
SAMPLE_COUNT = 2000
LAWSON_STEPS = 300
PRECISE_SAMPLE_COUNT = 80


@dataclass(frozen=True)
class Format:
    name: str
    round: type[np.floating]
    precision: int
    huge_angle_exponent: int
    erf_limit: int


F32 = Format("f32", np.float32, precision=24, huge_angle_exponent=17, erf_limit=4)
F64 = Format("f64", np.float64, precision=53, huge_angle_exponent=40, erf_limit=6)
TANH_POLYNOMIAL_LIMIT = 0.625


@dataclass(frozen=True)
class Constant:
    """A member of `Coefficients` in one format."""

    name: str
    doc: str
    type: str
    value: str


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


def chebyshev_nodes(low: float, high: float, count: int) -> list[mpmath.mpf]:
    cosines = [mpmath.cospi(mpmath.mpf(2 * n + 1) / (2 * count)) for n in range(count)]
    return [(low + high) / 2 + (high - low) / 2 * cosine for cosine in cosines]


def interpolate(function: RealFunction, low: float, high: float, count: int) -> list[float]:
    """The polynomial that meets `function` at `count` Chebyshev nodes, lowest power first."""
    nodes = chebyshev_nodes(low, high, count)
    powers = mpmath.matrix([[node**n for n in range(count)] for node in nodes])
    return [float(c) for c in mpmath.lu_solve(powers, [function(node) for node in nodes])]


def least_squares(
    fmt: Format,
    domain: tuple[float, float],
    terms: Callable[[mpmath.mpf], Sequence[mpmath.mpf]],
    target: RealFunction,
    scale: RealFunction,
) -> list[float]:
    """As `fit`, but precise enough for f64. Squares at Chebyshev nodes stand in for the maximum."""
    nodes = chebyshev_nodes(*domain, PRECISE_SAMPLE_COUNT)
    weights = mpmath.diag([1 / scale(node) for node in nodes])
    basis = weights * mpmath.matrix([terms(node) for node in nodes])
    gram = basis.T * basis
    rest = basis.T * (weights * mpmath.matrix([target(node) for node in nodes]))
    coefficients = []
    for index in range(basis.cols):
        best = mpmath.lu_solve(gram[index:, index:], rest[index:, 0])[0]
        coefficients.append(float(fmt.round(float(best))))
        rest -= coefficients[-1] * gram[:, index]
    return coefficients


def powers(first: int, count: int, step: int = 1) -> Callable[[mpmath.mpf], list[mpmath.mpf]]:
    return lambda x: [x ** (first + step * n) for n in range(count)]


def series_tail(
    fmt: Format,
    function: RealFunction,
    domain: tuple[float, float],
    head: RealFunction,
    terms: Callable[[mpmath.mpf], Sequence[mpmath.mpf]],
) -> list[float]:
    """The coefficients of the `terms` that follow `head`, for the least relative error."""
    return least_squares(fmt, domain, terms, lambda x: function(x) - head(x), function)


def literal(fmt: Format, value: float) -> str:
    text = np.format_float_scientific(fmt.round(float(value)), trim="0", exp_digits=1)
    return text.removesuffix("e+0")


def rows(elements: Sequence[str], indent: str) -> str:
    return "[\n" + "".join(f"{indent}    {element},\n" for element in elements) + f"{indent}]"


def scalar(fmt: Format, name: str, doc: str, value: float) -> Constant:
    return Constant(name, doc, "Self", literal(fmt, value))


def polynomial(fmt: Format, name: str, doc: str, coefficients: Sequence[float]) -> Constant:
    elements = [literal(fmt, coefficient) for coefficient in coefficients]
    return Constant(name, doc, "&[Self]", "&" + rows(elements, "    "))


def parts(fmt: Format, name: str, symbol: str, value: mpmath.mpf, count: int = 2) -> Constant:
    """Positive floats, each far smaller than the last, whose sum is nearly `value`."""
    elements = []
    for index in range(count):
        rounding = "n" if index == count - 1 else "d"
        part = float(mpmath.fadd(value, 0, prec=fmt.precision, rounding=rounding))
        elements.append(literal(fmt, part))
        value -= part
    doc = f"These add up to {symbol}."
    return Constant(name, doc, f"[Self; {count}]", rows(elements, "    "))


def exponentials(fmt: Format) -> Iterator[Constant]:
    yield scalar(fmt, "LOG2_E", "1 / ln 2.", 1 / mpmath.ln(2))
    yield parts(fmt, "LN_2_PARTS", "ln 2", mpmath.ln(2))

    natural, binary = (-0.3466, 0.3466), (-0.5, 0.5)
    if fmt is F32:
        r = interval(*natural)
        exp = fit([r**n for n in range(2, 7)], np.expm1(r) - r, np.exp(r))
        r = interval(*binary)
        exp2 = fit([r**n for n in range(1, 7)], np.exp2(r) - 1, np.exp2(r))
    else:
        exp = series_tail(fmt, mpmath.exp, natural, lambda r: 1 + r, powers(2, 10))
        exp2 = series_tail(fmt, lambda r: 2**r, binary, lambda r: 1, powers(1, 11))
    yield polynomial(fmt, "EXP", "eʳ ≈ P(r) for |r| ≤ ln 2 / 2.", [1, 1, *exp])
    yield polynomial(fmt, "EXP2", "2ʳ ≈ P(r) for |r| ≤ ½.", [1, *exp2])

    # This form of (eʳ - 1 - r) / r² is defined at zero.
    count = 6 if fmt is F32 else 11
    tail = interpolate(lambda r: mpmath.hyp1f1(1, 3, r) / 2, -0.3467, 0.3467, count)
    yield polynomial(fmt, "EXPM1", "eʳ - 1 ≈ r + r² P(r) for |r| ≤ ln 2 / 2.", tail)


def logarithms(fmt: Format) -> Iterator[Constant]:
    log10_e = float(fmt.round(float(1 / mpmath.ln(10))))
    yield scalar(fmt, "LN_2", "ln 2.", mpmath.ln(2))
    yield scalar(fmt, "LOG10_E", "1 / ln 10.", log10_e)
    yield parts(fmt, "LOG10_2_PARTS", "log₁₀ 2", mpmath.log10(2))

    domain, where = (0.5**0.5 - 1, 2**0.5 - 1), "for √½ ≤ 1 + f ≤ √2."
    if fmt is F32:
        f = interval(*domain)
        exact = np.log1p(f)
        log = fit([f**n for n in range(2, 10)], exact - f, exact)
        log2 = fit([f**n for n in range(1, 10)], exact / np.log(2), exact / np.log(2))
    else:
        log = series_tail(fmt, mpmath.log1p, domain, lambda f: f, powers(2, 20))
        log2 = series_tail(fmt, lambda f: mpmath.log(1 + f, 2), domain, lambda f: 0, powers(1, 22))
    terms = powers(1, 9 if fmt is F32 else 21)
    log10 = series_tail(fmt, lambda f: mpmath.log10(1 + f), domain, lambda f: log10_e * f, terms)
    yield polynomial(fmt, "LOG", f"ln(1 + f) ≈ f + f² P(f) {where}", log)
    yield polynomial(fmt, "LOG2", f"log₂(1 + f) ≈ f P(f) {where}", log2)
    yield polynomial(fmt, "LOG10", f"log₁₀(1 + f) ≈ f `LOG10_E` + f P(f) {where}", log10)


def power(fmt: Format) -> Iterator[Constant]:
    def tail(square: mpmath.mpf) -> mpmath.mpf:
        u = mpmath.sqrt(square)
        return (2 * mpmath.atanh(u / 2) - u - u**3 / 12) / u**5

    yield parts(fmt, "TWELFTH_PARTS", "1/12", mpmath.mpf(1) / 12)
    doc = "2 artanh(u/2) ≈ u + u³/12 + u⁵ P(u²) for |u| ≤ 6 - 4√2."
    yield polynomial(fmt, "POW_LOG", doc, interpolate(tail, 0, 0.3432**2, 3 if fmt is F32 else 8))


def angle_reduction(fmt: Format) -> Iterator[Constant]:
    yield scalar(fmt, "TWO_OVER_PI", "2/π.", 2 / mpmath.pi)
    yield parts(fmt, "HALF_PI_PARTS", "π/2", mpmath.pi / 2, count=3)
    doc = "Angles above 2 to this power are too large for `HALF_PI_PARTS`."
    yield Constant("HUGE_ANGLE_EXPONENT", doc, "i32", str(fmt.huge_angle_exponent))


def two_over_pi_words(fmt: Format, count: int) -> str:
    # Times the last bit of the least huge angle, the first bit must weigh two quarter turns.
    whole_bits = 1 + fmt.precision - fmt.huge_angle_exponent
    with mpmath.workprec(64 * (count + 1)):
        bits = int(mpmath.ldexp(2 / mpmath.pi, 64 * count - whole_bits))
    words = [f"0x{(bits >> 64 * n) % 2**64:019_x}" for n in reversed(range(count))]
    return (
        f"/// 2/π in fixed point with {whole_bits} bits before the point, highest word first.\n"
        f"pub const TWO_OVER_PI_WORDS_{fmt.name.upper()}: [u64; {count}] = {rows(words, '')};\n"
    )


def trigonometry(fmt: Format) -> Iterator[Constant]:
    # The quadrant comes from a rounded 2/π, whose error lets r pass π/4.
    error = float(abs(float(fmt.round(2 / np.pi)) * mpmath.pi / 2 - 1))
    domain = (0, np.pi / 4 + error * 2**fmt.huge_angle_exponent)

    # Multiplying through by Q makes the tangent's fit linear. The Q of a Padé approximant, or the
    # cosine that those tend to, is near enough to weigh the error by.
    if fmt is F32:
        r = interval(*domain)
        sin = fit([r**3, r**5, r**7], np.sin(r) - r, np.sin(r))
        cos = fit([r**2, r**4, r**6, r**8], np.cos(r) - 1, np.cos(r))
        exact, pade = np.tan(r), 1 - 3 / 7 * r**2 + r**4 / 105
        tan = fit([-exact * r**2, r**3, -exact * r**4], exact - r, exact * pade)
    else:
        sin = series_tail(fmt, mpmath.sin, domain, lambda r: r, powers(3, 6, step=2))
        cos = series_tail(fmt, mpmath.cos, domain, lambda r: 1, powers(2, 7, step=2))
        tan = least_squares(
            fmt,
            domain,
            lambda r: [r**n if n % 2 else -mpmath.tan(r) * r**n for n in range(2, 9)],
            lambda r: mpmath.tan(r) - r,
            mpmath.sin,
        )
    yield polynomial(fmt, "SIN", "sin r ≈ r + r³ P(r²) for a reduced angle.", sin)
    yield polynomial(fmt, "COS", "cos r ≈ P(r²) for a reduced angle.", [1, *cos])
    doc = "tan r ≈ (r + r³ P(r²)) / Q(r²) for a reduced angle."
    yield polynomial(fmt, "TAN_NUMERATOR", doc, tan[1::2])
    yield polynomial(fmt, "TAN_DENOMINATOR", "The Q of `TAN_NUMERATOR`.", [1, *tan[::2]])


def arctangent(fmt: Format) -> Iterator[Constant]:
    terms = powers(3, 8 if fmt is F32 else 20, step=2)
    tail = series_tail(fmt, mpmath.atan, (0, 1), lambda t: t, terms)
    yield polynomial(fmt, "ATAN", "atan t ≈ t + t³ P(t²) for |t| ≤ 1.", tail)


def hyperbolic_tangent(fmt: Format) -> Iterator[Constant]:
    yield scalar(fmt, "TANH_POLYNOMIAL_LIMIT", "Where `TANH` ends.", TANH_POLYNOMIAL_LIMIT)
    terms = powers(3, 5 if fmt is F32 else 11, step=2)
    tail = series_tail(fmt, mpmath.tanh, (0, TANH_POLYNOMIAL_LIMIT), lambda x: x, terms)
    yield polynomial(fmt, "TANH", "tanh x ≈ x + x³ P(x²) near zero.", tail)


def error_function(fmt: Format) -> Iterator[Constant]:
    yield scalar(fmt, "ERF_LIMIT", "From here on, erf x rounds to 1.", fmt.erf_limit)
    # An error in the exponent reaches erf x multiplied by erfc x.
    coefficients = least_squares(
        fmt,
        (0, fmt.erf_limit),
        powers(1, 9 if fmt is F32 else 24),
        lambda x: mpmath.log(mpmath.erfc(x)) + x,
        lambda x: mpmath.erf(x) / mpmath.erfc(x),
    )
    doc = "ln(1 - erf x) ≈ -x + x P(x) for 0 ≤ x ≤ `ERF_LIMIT`."
    yield polynomial(fmt, "ERF", doc, coefficients)


def complementary_error_function(fmt: Format) -> Iterator[Constant]:
    limit, count = (10.25, 11) if fmt is F32 else (27.5, 23)
    yield scalar(fmt, "ERFC_LIMIT", "From here on, erfc x rounds to 0.", limit)

    def scaled(t: mpmath.mpf) -> mpmath.mpf:
        x = 4 * (1 + t) / (1 - t)
        return (1 + 2 * x) * mpmath.exp(x * x) * mpmath.erfc(x)

    tail = series_tail(fmt, scaled, (-1, (limit - 4) / (limit + 4)), lambda t: 1, powers(0, count))
    doc = "(1 + 2x) exp(x²) erfc x ≈ 1 + P((x - 4) / (x + 4)) for 0 ≤ x ≤ `ERFC_LIMIT`."
    yield polynomial(fmt, "ERFC", doc, tail)


def log_gamma(fmt: Format) -> Iterator[Constant]:
    def near_two(t: mpmath.mpf) -> mpmath.mpf:
        return mpmath.loggamma(2 + t) / t

    terms = powers(0, 10 if fmt is F32 else 21)
    doc = "ln Γ(2 + t) ≈ t P(t) for -¾ ≤ t ≤ ¼."
    near = series_tail(fmt, near_two, (-0.751, 0.251), lambda t: 0, terms)
    yield polynomial(fmt, "LGAMMA", doc, near)

    constant = (mpmath.log(2 * mpmath.pi) - 1) / 2
    yield scalar(fmt, "STIRLING_CONSTANT", "(ln 2π - 1) / 2.", constant)

    def rest(square: mpmath.mpf) -> mpmath.mpf:
        x = 1 / mpmath.sqrt(square)
        return x * (mpmath.loggamma(x) - (x - 0.5) * (mpmath.log(x) - 1) - constant)

    doc = "ln Γ(x) ≈ (x - ½)(ln x - 1) + `STIRLING_CONSTANT` + P(1/x²) / x for x ≥ 8."
    yield polynomial(fmt, "STIRLING", doc, interpolate(rest, 0, 1 / 64, 2 if fmt is F32 else 6))


def constants(fmt: Format) -> list[Constant]:
    groups = [
        exponentials,
        logarithms,
        power,
        angle_reduction,
        trigonometry,
        arctangent,
        hyperbolic_tangent,
        error_function,
        complementary_error_function,
        log_gamma,
    ]
    with mpmath.workprec(400):
        return [constant for group in groups for constant in group(fmt)]


def declaration(members: Sequence[Constant]) -> str:
    body = "".join(f"    /// {c.doc}\n    const {c.name}: {c.type};\n" for c in members)
    doc = "/// The constants that both `f32` and `f64` have."
    return f"{doc}\npub trait Coefficients: Sized + 'static {{\n{body}}}\n"


def implementation(fmt: Format, members: Sequence[Constant]) -> str:
    body = "".join(f"    const {c.name}: {c.type} = {c.value};\n" for c in members)
    return f"impl Coefficients for {fmt.name} {{\n{body}}}\n"


def source() -> str:
    header = (
        "//! Written by `derive_coefficients.py`: change that, not this.\n"
        "//! Polynomials list their lowest power first.\n\n"
        "// A fitted coefficient may be near a named constant without being it.\n"
        "#![allow(clippy::approx_constant)]\n"
    )
    single, double = constants(F32), constants(F64)
    items = [declaration(single), implementation(F32, single), implementation(F64, double)]
    return "\n".join([header, *items, two_over_pi_words(F32, 4), two_over_pi_words(F64, 19)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    if not parser.parse_args().check:
        OUTPUT.write_text(source(), encoding="utf-8")
    elif OUTPUT.read_text(encoding="utf-8") != source():
        sys.exit(f"{OUTPUT} is out of date")


if __name__ == "__main__":
    main()
