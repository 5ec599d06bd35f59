"""How long Oven and its peers take from source to sm_90 code, for docs/performance.md."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from chart import draw
from command import HERE, RELEASE, output
from compilers import COMPILERS
from toolkit import CUDA
from workloads import WORKLOADS

Job = Callable[[], object]
Table = dict[str, dict[str, float]]
SLOW = "nvcc", "Triton", "numba-cuda"


def run(*command: str | Path, given: bytes = b"") -> None:
    subprocess.run(command, input=given, stdout=subprocess.DEVNULL, check=True)


def milliseconds(jobs: Mapping[str, Job], turns: int = 15, slow_turns: int = 3) -> dict[str, float]:
    """The median of each. They take turns, so a busy moment falls on all."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for turn in range(turns):
        for name, job in jobs.items():
            if turn < slow_turns or name not in SLOW:
                start = time.perf_counter()
                job()
                times[name].append(1000 * (time.perf_counter() - start))
    return {name: median(each) for name, each in times.items()}


def warm(name: str) -> dict[str, float]:
    jobs = {title: partial(compiler, name) for title, compiler in COMPILERS.items()}
    assert all(f".entry {name}".encode() in jobs[title]() for title in ("Oven", "NVRTC", "Triton"))
    jobs["numba-cuda"]()
    return milliseconds(jobs)


def to_cubin(name: str, folder: Path) -> dict[str, float]:
    def assemble(title: str) -> None:
        ptx = COMPILERS[title](name)
        run(CUDA / "bin/ptxas", "--gpu-name=sm_90", "-", "-o", folder / "cubin", given=ptx)

    return milliseconds({title: partial(assemble, title) for title in ("Oven", "NVRTC")}, turns=7)


def process(name: str, folder: Path) -> dict[str, float]:
    twin, script = HERE / f"cuda/{name}.cu", (sys.executable, HERE / "compilers.py")
    commands: dict[str, tuple[str | Path, ...]] = {
        "Oven": (RELEASE / "oven", HERE / f"oven/{name}.py", "--target=sm_90", "-o", "-"),
        "NVRTC": (folder / "nvrtc_main", twin),
        "NVRTC --minimal": (folder / "nvrtc_main", twin, "--minimal"),
        "nvcc": (CUDA / "bin/nvcc", "-O3", "-arch=sm_90", "-ptx", twin, "-o", "-"),
        **{title: (*script, title, name) for title in ("Triton", "numba-cuda")},
    }
    return milliseconds({title: partial(run, *it) for title, it in commands.items()}, slow_turns=1)


def show(title: str, table: Table) -> dict[str, float]:
    """Prints it with a last row of geometric means, and returns those."""
    heads = list(table["saxpy"])
    means = {head: geometric_mean(row[head] for row in table.values()) for head in heads}
    print(f"\n| {title} | {' | '.join(heads)} | NVRTC / Oven |\n|---|--:|{'--:|' * len(heads)}")
    for name, row in (table | {"geometric mean": means}).items():
        cells = [*(f"{time:.1f}" for time in row.values()), f"{row['NVRTC'] / row['Oven']:.2f}"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return means


def start_of_opt() -> None:
    stock = os.environ["MLIR_SYS_220_PREFIX"] + "/bin/mlir-opt"
    programs = {"oven-opt": RELEASE / "oven-opt", "mlir-opt": Path(stock)}
    jobs = {name: partial(run, program, given=b"module {}") for name, program in programs.items()}
    ours, theirs = milliseconds(jobs, turns=31).values()
    print(
        f"\noven-opt takes {ours:.1f} ms on an empty module, {ours / theirs:.2f} times mlir-opt's"
    )


def main(folder: Path) -> None:
    os.environ["TRITON_CACHE_DIR"] = str(folder)
    [library] = Path(sys.prefix).glob("lib/*/site-packages/nvidia/cu13/lib/libnvrtc.so.13")
    flags = f"-I{library.parent.parent}/include", f"-Wl,--disable-new-dtags,-rpath,{library.parent}"
    output("cc", "-O2", HERE / "nvrtc_main.c", library, *flags, "-o", folder / "nvrtc_main")
    means = {
        "In a warm process": show("Warm, ms", {name: warm(name) for name in WORKLOADS}),
        "As a process": show("Process, ms", {name: process(name, folder) for name in WORKLOADS}),
    }
    show("Warm, to cubin, ms", {name: to_cubin(name, folder) for name in WORKLOADS})
    start_of_opt()
    draw(means, HERE.parent / "docs/compile-time.svg")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
