"""Holds a GPU's math against the CPU's, bit for bit.

python3 same_bits.py [DEVICE]       # "cuda" by default; "cpu" takes a sample, to try the script

A function is given patterns of 32 bits: as an `f32`, as two 16-bit floats, or as the seed of
wider arguments. Each thread hashes its results, so that only the hashes cross from the GPU.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import oven.language as ol
import torch

DEVICE = torch.device(sys.argv[1] if sys.argv[1:] else "cuda")
THREADS = 2**20 if DEVICE.type == "cuda" else 2**4
EVERY, SAMPLE = 2**12, 2**6  # Turns of each thread

Function = Callable[..., Any]

UNARY = """exp exp2 expm1 log log2 log10 log1p sin cos tan atan tanh erf sigmoid sqrt rsqrt floor
ceil trunc rint asin acos sinh cosh asinh acosh atanh cbrt erfc lgamma""".split()
ARITHMETIC: dict[str, Function] = {
    "+": lambda x, y: x + y,
    "*": lambda x, y: x * y,
    "/": lambda x, y: x / y,
    "fma": lambda x, y: ol.fma(x, x, y),
    "min": lambda x, y: min(x, y),
    "fmax": ol.fmax,
}
BINARY = ARITHMETIC | {name: getattr(ol, name) for name in "atan2 pow hypot fmod".split()}
BINARY |= {"//": lambda x, y: x // y, "%": lambda x, y: x % y}


def mix(x: Any) -> Any:
    x = (x ^ x >> 31) * ol.u64(0x9E3779B97F4A7C15)
    return x ^ x >> 29


def every_f32(bits: ol.u32) -> Any:
    return (ol.bitcast(bits, ol.f32),)


def every_pair(T: Any) -> Function:
    return lambda bits: (ol.bitcast(ol.u16(bits), T), ol.bitcast(ol.u16(bits >> 16), T))


def sampled(T: Any, count: int) -> Function:
    """Half are random bits, and half lie between -32 and 32."""
    Bits = ol.u32 if T is ol.f32 else ol.u64

    def draw(seed: Any) -> Any:
        bits = mix(mix(seed + 1))
        return ol.bitcast(Bits(bits), T) if seed & 1 else T(ol.i64(bits)) * 2.0**-58

    return lambda bits: tuple(draw(ol.u64(bits) + (ol.u64(n) << 32)) for n in range(count))


@ol.kernel
def digest(
    hashes: ol.array[ol.i64, 1], function: ol.constexpr, inputs: ol.constexpr, turns: int
) -> None:
    (thread,) = ol.position(1)
    total = ol.u64(0)
    for turn in range(turns):
        result = ol.f64(function(*inputs(ol.u32(thread + ol.i64(turn) * THREADS))))
        total = mix(total + (ol.u64(1) if ol.isnan(result) else ol.bitcast(result, ol.u64)))
    hashes[thread] = ol.i64(total)


def converter(T: Any) -> Function:
    return lambda x: T(x)


def groups() -> Iterator[tuple[str, dict[str, Function], Function, int]]:
    unary = {name: getattr(ol, name) for name in UNARY}
    narrow = "f16 bf16 f8e4m3 f8e5m2 i8 u8 i16 i32 u32 i64 u64".split()
    conversions = {name: converter(getattr(ol, name)) for name in narrow}
    yield "Functions of every `f32`", unary, every_f32, EVERY
    yield "Conversions of every `f32`", conversions, every_f32, EVERY
    yield "Arithmetic on every pair of `f16`", ARITHMETIC, every_pair(ol.f16), EVERY
    yield "Arithmetic on every pair of `bf16`", ARITHMETIC, every_pair(ol.bf16), EVERY
    yield "Functions of sampled pairs of `f32`", BINARY, sampled(ol.f32, 2), SAMPLE
    yield "Functions of sampled `f64`", unary, sampled(ol.f64, 1), SAMPLE
    yield (
        "Conversions of sampled `f64`",
        conversions | {"f32": converter(ol.f32)},
        sampled(ol.f64, 1),
        SAMPLE,
    )
    yield "Functions of sampled pairs of `f64`", BINARY, sampled(ol.f64, 2), SAMPLE


def agrees(function: Function, inputs: Function, turns: int) -> bool:
    there, here = (torch.zeros(THREADS, dtype=torch.int64, device=it) for it in (DEVICE, "cpu"))
    for hashes in there, here:
        digest.over(THREADS)(hashes, function, inputs, turns)
    return bool(here.all()) and torch.equal(there.cpu(), here)


def main() -> None:
    print("| Group | Functions | Inputs of each | Differ |\n|---|--:|--:|---|")
    failed = False
    for title, functions, inputs, turns in groups():
        wrong = [
            name for name, function in functions.items() if not agrees(function, inputs, turns)
        ]
        cells = title, len(functions), f"{THREADS * turns:,}", ", ".join(wrong) or "None"
        print("|", *(f"{cell} |" for cell in cells), flush=True)
        failed |= bool(wrong)
    sys.exit(failed)


if __name__ == "__main__":
    main()
