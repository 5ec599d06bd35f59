"""Finds and runs the programs under test and the outside ones that judge them."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
_LLVM_BIN = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")) / "bin"

PLUGIN = Path(os.environ.get("OVEN_PLUGIN", RELEASE / "liboven_plugin.so"))

# `cargo test` sets OVEN_PLUGIN and puts its own build first on PATH. In a run by hand,
# PATH comes last, because it may well hold the tools of another LLVM.
_DEFAULTS = [str(RELEASE), str(_LLVM_BIN), str(VENV / "bin")]
SEARCH_PATH = os.pathsep.join(
    os.get_exec_path() + _DEFAULTS
    if "OVEN_PLUGIN" in os.environ
    else _DEFAULTS + os.get_exec_path()
)

# Whatever the tests compile, here or in another process, is verified after each pass.
os.environ.setdefault("OVEN_VERIFY", "1")


class ToolError(Exception):
    """A program is missing or has failed."""


def find(name: str) -> str:
    program = shutil.which(name, path=SEARCH_PATH)
    if program is None:
        raise ToolError(f"{name} was not found; `make test` builds or installs it")
    return program


def attempt(
    *command: str | Path, stdin: str = "", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command that may fail. `env` adds to the environment."""
    name, *arguments = map(str, command)
    return subprocess.run(
        [find(name), *arguments],
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )


def run(*command: str | Path, stdin: str = "", env: dict[str, str] | None = None) -> str:
    """Returns what the command prints."""
    result = attempt(*command, stdin=stdin, env=env)
    if result.returncode != 0:
        line = shlex.join(map(str, command))
        raise ToolError(f"{line}\nexited with {result.returncode}:\n{result.stderr}{result.stdout}")
    return result.stdout


def build_stand_ins(folder: Path, *flags: str) -> Path:
    """Fills the folder with the stand-in drivers, and returns it."""
    run(sys.executable, ROOT / "tools/stand_in/build.py", folder, *flags)
    return folder
