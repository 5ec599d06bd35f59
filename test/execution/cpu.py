"""Executes a case with `oven run`."""

import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .case import Case
from .check import Executor, LaunchArgument
from .toolchain import attempt, run

# Each instruction set, and the flags of /proc/cpuinfo that it needs.
_TARGETS = {
    "cpu-avx512": {"avx512bw", "avx512dq", "avx512vl"},
    "cpu-avx2": {"avx2", "fma"},
    "cpu-portable": set[str](),
}
TARGETS = list(_TARGETS)


def can_run(target: str) -> bool:
    return _TARGETS[target] <= set(Path("/proc/cpuinfo").read_text().split())


@cache
def _parameters(source: Path, kernel: str) -> list[tuple[str, str]]:
    """Names and element types, from the signature that a launch without arguments is shown."""
    message = attempt("oven", "run", source, "--kernel", kernel, "--grid", "1").stderr
    return re.findall(r"(\w+): (?:ptr\[)?(\w+)", message.split("the kernel is ")[1])


def _file_type(element: str) -> np.dtype:
    special = {"bool": "?", "bf16": "u2", "f8e4m3": "u1", "f8e5m2": "u1"}
    return np.dtype(special.get(element) or f"{element[0]}{int(element[1:]) // 8}")


def on_cpu(target: str = "cpu") -> Executor:
    def execute(case: Case, arguments: list[LaunchArgument]) -> None:
        grid, block = (",".join(map(str, shape)) for shape in (case.grid, case.block))
        command = ["oven", "run", str(case.source), "--kernel", case.kernel, "--target", target]
        command += ["--grid", grid, "--block", block, "--shared", str(case.shared_bytes)]
        pairs = list(zip(_parameters(case.source, case.kernel), arguments, strict=True))
        with TemporaryDirectory() as folder:
            for (name, element), value in pairs:
                if isinstance(value, np.ndarray):
                    np.save(f"{folder}/{name}", value.ravel().view(_file_type(element)))
                    command.append(f"{name}={folder}/{name}.npy")
                else:
                    command.append(f"{name}={value.item()}")
            run(*command, "--save", f"{folder}/saved")
            for (name, _), value in pairs:
                if isinstance(value, np.ndarray):
                    value.flat = np.load(f"{folder}/saved/{name}.npy").view(value.dtype)

    return execute
