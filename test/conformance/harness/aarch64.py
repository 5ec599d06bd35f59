"""Runs a case's `cpu-neon` library under qemu, through the launcher of `make launcher-aarch64`."""

import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .launch import three
from .loader import Case
from .tool import Finished, Oven, expect_status, source_options

ROOT = Path(__file__).parents[3]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
LAUNCHER = TARGET / "aarch64-unknown-linux-gnu/launcher/liboven_launcher.so"
# Graviton 2's core, the oldest that `cpu-neon` is for.
QEMU = "qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="oven-aarch64-")


@cache
def _program() -> Path:
    program, source = (
        Path(_folder().name, "launch"),
        Path(__file__).with_name("launch_from_files.c"),
    )
    flags = f"-I{ROOT}/launcher/include", f"-Wl,-rpath,{LAUNCHER.parent}", "-Wall", "-Werror"
    command = "aarch64-linux-gnu-gcc", *flags, source, LAUNCHER, "-lm", "-o", program
    subprocess.run(command, check=True)
    return program


_libraries: dict[tuple[str, ...], Path] = {}


def _library(oven: Oven, case: Case) -> Path:
    words = *source_options(case), "--target=cpu-neon", f"--launcher={LAUNCHER}", "--name=kernel"
    if words not in _libraries:
        folder = Path(_folder().name, str(len(_libraries)))
        expect_status(oven("build", *words, "-o", folder), 0)
        (folder / LAUNCHER.name).unlink()  # The program has it already.
        _libraries[words] = folder / "libkernel.so"
    return _libraries[words]


def launch(oven: Oven, case: Case, files: list[Path]) -> Finished:
    """Each file has an argument's bytes."""
    shapes = (",".join(map(str, three(it))) for it in (case.launch.grid, case.launch.block))
    words = *QEMU, _program(), _library(oven, case), *shapes, case.launch.shared_bytes, *files
    command = list(map(str, words))
    return subprocess.run(command, capture_output=True, timeout=oven.timeout, encoding="utf-8")
