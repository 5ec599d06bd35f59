"""Gives a workload to the `oven` command."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import numpy as np
from workloads import Workload

HERE = Path(__file__).resolve().parent
RELEASE = HERE.parent / os.environ.get("CARGO_TARGET_DIR", "target") / "release"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def compiled(source: Path, target: str, *flags: str) -> str:
    return output(RELEASE / "oven", source, "--target", target, *flags, "-o", "-")


@contextmanager
def oven(action: str, name: str, workload: Workload) -> Iterator[tuple[list[str], Path]]:
    """The command line, and the scratch folder that holds its inputs."""
    grid, block = (",".join(map(str, shape)) for shape in (workload.grid, workload.block))
    command = [RELEASE / "oven", action, HERE / "oven" / f"{name}.py"]
    command += ["--grid", grid, "--block", block]
    with TemporaryDirectory() as folder:
        for parameter, value in workload.arguments.items():
            file = Path(folder, f"{parameter}.npy")
            if isinstance(value, np.ndarray):
                np.save(file, value)
            command.append(f"{parameter}={file if isinstance(value, np.ndarray) else value}")
        yield [str(word) for word in command], Path(folder)


def seconds_and_bytes(command: list[str]) -> tuple[float, int]:
    """How long the command takes and the most memory that it holds, by GNU time."""
    with NamedTemporaryFile() as report:
        output("time", "-f%e %M", "-o", report.name, *command)
        seconds, kilobytes = report.read().split()
    return float(seconds), 1024 * int(kilobytes)


def peak_bytes(command: list[str]) -> int:
    return seconds_and_bytes(command)[1]
