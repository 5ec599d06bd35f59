"""Turns a case's source file into the MLIR that the routes start from."""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .case import OVEN_LANGUAGE_KERNELS
from .toolchain import VENV, ToolError, run

_OVEN_LANGUAGE = VENV / "oven-language"


def is_for_oven_language(source: Path) -> bool:
    return source.parent == OVEN_LANGUAGE_KERNELS


@cache
def to_mlir(source: Path) -> str:
    if source.suffix == ".mlir":
        return source.read_text()
    if is_for_oven_language(source):
        return _compile_with_oven_language(source)
    return run("oven", source, "-o", "-")


def _compile_with_oven_language(source: Path) -> str:
    if not _OVEN_LANGUAGE.is_dir():
        raise ToolError(f"{_OVEN_LANGUAGE} is missing; `make setup` installs it")
    with TemporaryDirectory() as folder:
        output = Path(folder, "kernel.mlir")
        # -P and -S leave no other package named `oven` within reach.
        command = [sys.executable, "-P", "-S", "-m", "oven", str(source), "-o", str(output)]
        run(*command, env={"PYTHONPATH": str(_OVEN_LANGUAGE)})
        return output.read_text()
