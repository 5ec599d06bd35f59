"""Measures the errors of `ol.fast` on a GPU, over every `f32` in a range, against `f64`.

python3 fast_errors.py [DEVICE]     # "cuda" by default; "cpu" takes a sample, to try the script
"""

import math
import sys

import oven.language as ol
import torch

DEVICE = torch.device(sys.argv[1] if sys.argv[1:] else "cuda")
THREADS, STEP = (2**20, 1) if DEVICE.type == "cuda" else (2**10, 2**18)
SMALLEST, LARGEST = 2.0**-126, 2.0**126

RANGES = [
    ("exp2", -126, 126),
    ("exp", -1, 1),
    ("exp", -87, 87),
    ("sigmoid", -1, 1),
    ("sigmoid", -87, 87),
    ("sqrt", SMALLEST, LARGEST),
    ("rsqrt", SMALLEST, LARGEST),
    *(
        (name, low, high)
        for name in ("log2", "log", "log10")
        for low, high in [(0.5, 2), (2, LARGEST)]
    ),
    *((name, -high, high) for name in ("sin", "cos") for high in (math.pi, 100)),
    ("tan", -1.5, 1.5),
    ("tanh", -LARGEST, LARGEST),
]


@ol.kernel
def worst(
    errors: ol.array[ol.f64, 2], fast: ol.constexpr, exact: ol.constexpr, low: float, high: float
) -> None:
    (thread,) = ol.position(1)
    for bits in range(thread * STEP, 2**32, THREADS * STEP):
        x = ol.bitcast(ol.u32(bits), ol.f32)
        if low <= x <= high:
            true = exact(ol.f64(x))
            error = abs(ol.f64(fast(x)) - true)
            errors[0, thread] = max(errors[0, thread], error)
            if abs(true) >= SMALLEST:
                errors[1, thread] = max(errors[1, thread], ol.ldexp(error, 24 - ol.frexp(true)[1]))


def main() -> None:
    print("| Function | From | To | Absolute error | In ulps |\n|---|--:|--:|--:|--:|")
    for name, low, high in RANGES:
        errors = torch.zeros(2, THREADS, dtype=torch.float64, device=DEVICE)
        worst.over(THREADS)(errors, getattr(ol.fast, name), getattr(ol, name), low, high)
        absolute, ulps = errors.amax(1).tolist()
        print(f"| `{name}` | {low:.3g} | {high:.3g} | {absolute:.2g} | {ulps:.3g} |")


if __name__ == "__main__":
    main()
