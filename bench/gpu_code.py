"""Oven's GPU code beside nvcc's and Clang's, without a GPU, for docs/performance.md."""

import os
import re
from math import ceil, prod
from statistics import geometric_mean

import numpy as np
from command import HERE, compiled, output
from toolkit import assemble, twin_ptx
from workloads import WORKLOADS, Sizes, Workload

import ptxsim

SIMULATED = Sizes(2**14, 128, 128)
# Small enough for the simulator, yet each thread of a loop over elements or columns has 32 turns.
LOOPING = Sizes(2**15, 8192, 128, blocks=4)
HAVE_LOOPS = "saxpy", "reduce_sum", "softmax", "layernorm", "histogram"


def workload(name: str) -> Workload:
    return WORKLOADS[name](LOOPING if name in HAVE_LOOPS else SIMULATED)


def issued(name: str, builds: tuple[str, str], slack: float) -> float:
    """The instructions that the first PTX issues, as a multiple of the second's."""
    counts = []
    for ptx in builds:
        work = workload(name)
        arguments = list(work.arguments.values())
        counts.append(ptxsim.launch(ptx, name, work.grid, work.block, arguments))
        work.check(np.asarray(work.arguments[work.output]), slack)
    return counts[0] / counts[1]


def resident_warps(registers: int, threads: int) -> int:
    """On sm_90, each quarter of a multiprocessor gives warps its 16,384 registers by 256."""
    warps = min(64, 16384 // (ceil(registers / 8) * 256) * 4)
    return warps - warps % ceil(threads / 32)


def accesses(sass: str) -> str:
    """The widest global load and store in bits, and the share of loads that are read-only."""
    loads, stores = (re.findall(rf"\b{kind}G\.E(\S*)", sass) for kind in ("LD", "ST"))

    def widest(found: list[str]) -> str:
        widths = [int([*re.findall(r"\d+", modifiers), 32][0]) for modifiers in found]
        return str(max(widths, default="-"))

    read_only = sum("CONSTANT" in modifiers for modifiers in loads) / len(loads)
    return f"{widest(loads)}, {widest(stores)}, {read_only:.0%}"


def nvidia() -> None:
    heads = "Registers | Warps | Spilled | Accesses | Issued | Issued, fast"
    print(f"| Oven / nvcc | {heads} |\n|---|{'--:|' * 6}")
    ratios = []
    for name in WORKLOADS:
        source, threads = HERE / f"oven/{name}.py", prod(workload(name).block)
        exact = compiled(source, "sm_90"), twin_ptx(name, "sm_90")
        fast = compiled(source, "sm_90", "--fast-math"), twin_ptx(name, "sm_90", "--use_fast_math")
        sides = [
            (
                it.registers,
                resident_warps(it.registers, threads),
                it.spilled_bytes,
                accesses(it.sass),
            )
            for it in map(assemble, exact)
        ]
        ratios.append([issued(name, exact, slack=1), issued(name, fast, slack=100)])
        pairs = (f"{ours} / {theirs} |" for ours, theirs in zip(*sides, strict=True))
        print(f"| {name} |", *pairs, *(f"{ratio:.2f} |" for ratio in ratios[-1]), flush=True)
    means = map(geometric_mean, zip(*ratios, strict=True))
    print("| geometric mean | | | | |", *(f"{mean:.2f} |" for mean in means))


def amd() -> None:
    clang = os.environ["MLIR_SYS_220_PREFIX"] + "/bin/clang"
    flags = "-x hip --offload-arch=gfx942 --offload-device-only -nogpuinc -nogpulib -O3 -S -o -"
    fields = "vgpr_count", "sgpr_count", "private_segment_fixed_size"
    print("\n| Oven / Clang | Vector registers | Scalar registers | Scratch bytes |")
    print("|---|--:|--:|--:|")
    for name in WORKLOADS:
        ours = compiled(HERE / f"oven/{name}.py", "gfx942", "--emit=amdgcn")
        twin = "-include", HERE / "cuda/as_hip.h", HERE / f"cuda/{name}.cu"
        both = ours, output(clang, *flags.split(), *twin)
        pairs = ([re.findall(rf"\.{field}: +(\d+)", code)[0] for code in both] for field in fields)
        print(f"| {name} |", *(" / ".join(pair) + " |" for pair in pairs))


if __name__ == "__main__":
    nvidia()
    amd()
