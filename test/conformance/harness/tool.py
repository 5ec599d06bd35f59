"""Spells and runs `oven` command lines."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .buffers import Arguments
from .launch import three
from .loader import Case, Failure

Finished = subprocess.CompletedProcess[str]


def expect_status(done: Finished, status: int) -> None:
    if done.returncode != status:
        said = " | ".join((done.stderr or done.stdout).strip().splitlines()[:3])[:300]
        raise Failure(f"exit status {done.returncode}, expected {status}: {said}")


def lines_named(done: Finished, path: Path) -> set[int]:
    """The lines of `path` that the diagnostics name as FILE:LINE:COLUMN."""
    pattern = rf"{re.escape(path.name)}:(\d+):\d+"
    return {int(line) for line in re.findall(pattern, done.stdout + done.stderr)}


def _setting(name: str, value: object) -> str:
    """Bools are spelt `true` and `false`."""
    return f"{name}={str(value).lower()}"


def source_options(case: Case) -> list[str]:
    options = [str(case.path), "--kernel", case.kernel] + ["--no-fma"] * case.launch.no_fma
    for name, value in case.launch.defines.items():
        options += ["-D", _setting(name, value)]
    return options


@dataclass(frozen=True)
class Oven:
    program: str
    timeout: float
    _built: dict[tuple[str, ...], bytes] = field(default_factory=dict)

    def __call__(self, *args: object) -> Finished:
        command = [self.program, *map(str, args)]
        text = {"encoding": "utf-8", "errors": "replace"}
        return subprocess.run(command, capture_output=True, timeout=self.timeout, **text)

    def build(self, case: Case, target: str) -> bytes:
        """The kernel's code, which is compiled once for all of its launches."""
        words = (*source_options(case), "--target", target)
        if words not in self._built:
            with TemporaryDirectory() as folder:
                output = Path(folder, "kernel")
                expect_status(self(*words, "-o", output), 0)
                self._built[words] = output.read_bytes()
        return self._built[words]

    def launch(self, verb: str, case: Case, args: Arguments, work: Path, *more: object) -> Finished:
        """`oven run` or `oven check`, with the buffers written to files in `work`."""
        words, files = source_options(case), {}
        for flag, shape in (("--grid", case.launch.grid), ("--block", case.launch.block)):
            words += [flag, ",".join(map(str, three(shape)[: np.size(shape)]))]
        if case.launch.shared_bytes:
            words += ["--shared", str(case.launch.shared_bytes)]
        for name, value in args.items():
            if isinstance(value, np.ndarray):
                file = work / f"{name}.npy"
                np.save(file, value)
                files[file] = file.read_bytes()
                words.append(f"{name}={file}")
            else:
                words.append(_setting(name, value.item()))
        done = self(verb, *words, *more)
        if any(file.read_bytes() != content for file, content in files.items()):
            raise Failure(f"oven {verb} changed an input file")
        return done
