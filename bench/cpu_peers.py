"""Times the CPU target beside PyTorch, Numba and Warp in one process, for docs/performance.md.

cpu_peers.py [cpu-avx2]      # with that, PyTorch and Numba keep to AVX2 too
"""

# ruff: noqa: E402
import os
import sys

TARGET = sys.argv[1] if sys.argv[1:] else "cpu"
if TARGET == "cpu-avx2":
    os.environ |= dict(ATEN_CPU_CAPABILITY="avx2", ONEDNN_MAX_CPU_ISA="AVX2")
    os.environ |= dict(OPENBLAS_CORETYPE="Haswell", MKL_ENABLE_INSTRUCTIONS="AVX2")
    os.environ |= dict(NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES="")

import importlib
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import ceil
from pathlib import Path
from statistics import geometric_mean, median
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import oven
import oven.language as ol
import torch
from cpu_twins import in_numba, in_torch, in_warp
from workloads import SIZES, WORKLOADS, Workload

HERE = Path(__file__).resolve().parent
PEERS = {"PyTorch": in_torch, "Numba": in_numba, "Warp": in_warp}
PRODUCTS = (1024, 1024, 1024), (1000, 2304, 760)
HEADS, LENGTH, FEATURES = 8, 1024, 64
TURNS, TURN_SECONDS = 7, 0.1

Launch = Callable[[], Any]


class ForTarget(oven.Kernel):
    def _instantiate(self, *source: Any) -> Any:
        instance, *rest = super()._instantiate(*source)

        def build(_: str, *request: Any) -> Any:
            return instance.build(TARGET, *request)

        return SimpleNamespace(signature=instance.signature, build=build), *rest


def kernel_of(module: str, name: str, fast_math: bool = False) -> oven.Kernel:
    kernel = getattr(importlib.import_module(module), name).with_options(fast_math=fast_math)
    return ForTarget(kernel.__wrapped__, kernel._promises, kernel._options)


def turn(launch: Launch) -> float:
    time.sleep(0.02)  # The last library's idle threads stop spinning.
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        began = time.perf_counter()
        launch()
        times.append(time.perf_counter() - began)
    return 1000 * median(times)


def milliseconds(launches: list[Launch]) -> list[float]:
    """They take turns, and each keeps its best median, so that a busy moment harms none."""
    return list(np.min([[turn(launch) for launch in launches] for _ in range(TURNS)], axis=0))


def checked(function: Callable[..., Any], work: Workload, library: ModuleType) -> Launch:
    """The output is its own, and the inputs are those of all."""
    values = work.arguments | {work.output: work.arguments[work.output].copy()}
    given = {name: library.convert(it) if it.ndim else it.item() for name, it in values.items()}
    returned = function(**given)
    work.check(np.asarray(returned if torch.is_tensor(returned) else values[work.output]), slack=10)
    return partial(function, **given)


def thread_level() -> Iterator[tuple[str, list[float]]]:
    for name in (name for name in WORKLOADS if hasattr(in_torch, name)):
        work = WORKLOADS[name](SIZES[0])
        launches = [checked(kernel_of(name, name)[work.grid, work.block], work, in_numba)]
        launches += [checked(getattr(peer, name), work, peer) for peer in PEERS.values()]
        yield name, milliseconds(launches)


def beside(own: Launch, out: torch.Tensor, peer: Launch) -> list[float]:
    own()
    expected = peer().float()
    error = (out - expected).norm() / expected.norm()
    assert error < (1e-5 if out.dtype == torch.float32 else 1e-2), error
    return milliseconds([own, peer])


def tiles(dtype: torch.dtype) -> Iterator[tuple[str, list[float]]]:
    T, fast_math = (ol.f32, False) if dtype == torch.float32 else (ol.bf16, True)
    matmul = kernel_of("matmul_tensor", "matmul", fast_math)
    for m, n, k in PRODUCTS:
        a, b, c, theirs = (torch.randn(it, dtype=dtype) for it in ((m, k), (k, n), (m, n), (m, n)))
        launch = matmul[(ceil(n / 128), ceil(m / 128)), 128]
        own = partial(launch, T, a=a, b=b, c=c, m=m, n=n, k=k, slope=1.0)
        yield f"matmul, {m} x {n} x {k}", beside(own, c, partial(torch.mm, a, b, out=theirs))
    q, keys, v, out = torch.randn(4, 1, HEADS, LENGTH, FEATURES, dtype=dtype)
    launch = kernel_of("attention", "attention", fast_math)[(LENGTH // 64, HEADS), 128]
    own = partial(launch, T, q=q, k=keys, v=v, out=out, n=LENGTH)
    fused = partial(torch.nn.functional.scaled_dot_product_attention, q, keys, v, is_causal=True)
    yield f"attention, {HEADS} x {LENGTH} x {FEATURES}", beside(own, out, fused)


def table(title: str, peers: list[str], rows: Iterable[tuple[str, list[float]]]) -> None:
    heads = [title, "Oven, ms", *(f"{peer} / Oven" for peer in peers)]
    print(f"\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    ratios = []
    for name, (own, *others) in rows:
        ratios.append([other / own for other in others])
        print(f"| {name} |", *(f"{it:.2f} |" for it in (own, *ratios[-1])), flush=True)
    means = map(geometric_mean, zip(*ratios, strict=True))
    print("| geometric mean | |", *(f"{mean:.2f} |" for mean in means))


def main() -> None:
    sys.path[:0] = str(HERE / "oven"), str(HERE.parent / "examples")
    print(f"{TARGET}, beside PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    table("Kernel", list(PEERS), thread_level())
    table("`f32`", ["PyTorch"], tiles(torch.float32))
    if TARGET == "cpu" and "avx512_bf16" in Path("/proc/cpuinfo").read_text():
        table("`bf16`, with `fast_math`", ["PyTorch"], tiles(torch.bfloat16))


if __name__ == "__main__":
    main()
