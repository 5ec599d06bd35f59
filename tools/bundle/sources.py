"""Adds to the GPU bundle the tests and benchmarks that need the installed wheel."""

import shutil
from pathlib import Path

from execution.toolchain import ROOT, run

# They find each other by their places in the repository.
PATHS = "bench examples/gpt2 test/execution/memref_arguments.mlir test/frameworks tools/ptxsim"


def write(folder: Path) -> None:
    for name in run("git", "-C", ROOT, "ls-files", *PATHS.split()).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
