"""Executes a case with `oven run`."""

import platform
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .case import Case
from .check import Executor, LaunchArgument
from .memrefs import parameters
from .toolchain import run

# Each instruction set, and the flags of /proc/cpuinfo that it needs.
_TARGETS = {
    "cpu-avx512": {"avx512bw", "avx512dq", "avx512vl"},
    "cpu-avx2": {"avx2", "fma"},
    "cpu-neon": {"asimd", "atomics"},
    "cpu-portable": set[str](),
}
_FOREIGN = {"cpu-avx512", "cpu-avx2"} if platform.machine() == "aarch64" else {"cpu-neon"}
TARGETS = [target for target in _TARGETS if target not in _FOREIGN]


def can_run(target: str) -> bool:
    return _TARGETS[target] <= set(Path("/proc/cpuinfo").read_text().split())


def _in_file(array: np.ndarray, ty: str) -> np.ndarray:
    if "complex<" in ty:
        return array
    element = re.findall(r"bool|bf16|f8e\dm\d|[fiu]\d+", ty)[0]
    special = {"bool": "?", "bf16": "u2", "f8e4m3": "u1", "f8e5m2": "u1"}
    dtype = special.get(element) or f"{element[0]}{int(element[1:]) // 8}"
    return (array if ty.startswith("memref<") else array.ravel()).view(dtype)


def on_cpu(target: str = "cpu") -> Executor:
    def execute(case: Case, arguments: list[LaunchArgument]) -> None:
        grid, block = (",".join(map(str, shape)) for shape in (case.grid, case.block))
        command = ["oven", "run", str(case.source), "--kernel", case.kernel, "--target", target]
        command += ["--grid", grid, "--block", block, "--shared", str(case.shared_bytes)]
        pairs = list(zip(parameters(case.source, case.kernel), arguments, strict=True))
        with TemporaryDirectory() as folder:
            for (name, ty), value in pairs:
                if isinstance(value, np.ndarray):
                    np.save(f"{folder}/{name}", _in_file(value, ty))
                    command.append(f"{name}={folder}/{name}.npy")
                else:
                    command.append(f"{name}={value.item()}")
            run(*command, "--save", f"{folder}/saved")
            for (name, _), value in pairs:
                if isinstance(value, np.ndarray):
                    value.flat = np.load(f"{folder}/saved/{name}.npy").view(value.dtype)

    return execute
