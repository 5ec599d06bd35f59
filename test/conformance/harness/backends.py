"""Ways to execute a launch. To add one, write a function like these and list it in BACKENDS."""

import contextlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from oven import errors, launcher

import ptxsim

from . import aarch64
from .buffers import Arguments
from .launch import three
from .loader import Case
from .tool import Oven, expect_status, lines_named


@dataclass
class Result:
    buffers: Arguments
    printed: list[str] = field(default_factory=list)
    trapped: bool = False  # an assert failed
    trap_lines: set[int] | None = None  # where, if the back end can tell


def reference(oven: Oven | None, case: Case, args: Arguments, work: Path) -> Result:
    run = case.launch
    shapes = three(run.grid), three(run.block)
    options = run.defines, run.shared_bytes, not run.divides_by_zero, not run.no_fma
    try:
        return Result(args, launcher.launch(run.kernel, *shapes, args, *options))
    except errors.FailedAssert as failure:
        return Result(args, trapped=True, trap_lines={failure.line})


def device(name: str) -> Callable[[Oven, Case, Arguments, Path], Result]:
    """`oven run --device NAME`."""

    def run(oven: Oven, case: Case, args: Arguments, work: Path) -> Result:
        saved = work / name
        saved.mkdir()
        done = oven.launch("run", case, args, work, "--device", name, "--save", saved)
        expect_status(done, int(case.launch.fails_assert))
        if done.returncode:
            return Result(args, trapped=True, trap_lines=lines_named(done, case.path))
        names = [n for n, value in args.items() if isinstance(value, np.ndarray)]
        return Result({n: np.load(saved / f"{n}.npy") for n in names}, done.stdout.splitlines())

    return run


def ptx(oven: Oven, case: Case, args: Arguments, work: Path) -> Result:
    text = oven.build(case, "sm_90").decode()
    symbol = case.kernel if case.kernel.isascii() else re.search(r"\.entry\s+([^\s(]+)", text)[1]
    shapes = three(case.launch.grid), three(case.launch.block)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            ptxsim.launch(text, symbol, *shapes, list(args.values()), case.launch.shared_bytes)
        except ptxsim.Trap:
            return Result(args, trapped=True)
    return Result(args, printed.getvalue().splitlines())


def emulated(oven: Oven, case: Case, args: Arguments, work: Path) -> Result:
    files = {name: work / f"{name}.bytes" for name in args}
    for name, value in args.items():
        files[name].write_bytes(value.tobytes())
    done = aarch64.launch(oven, case, list(files.values()))
    expect_status(done, int(case.launch.fails_assert))
    if done.returncode:
        return Result(args, trapped=True, trap_lines=lines_named(done, case.path))
    arrays = {n: value for n, value in args.items() if isinstance(value, np.ndarray)}
    buffers = {n: np.fromfile(files[n], value.dtype) for n, value in arrays.items()}
    return Result(buffers, done.stdout.splitlines())


BACKENDS = {
    "reference": reference,
    "cpu": device("cpu"),
    "cuda": device("cuda"),
    "hip": device("hip"),
    "ptx": ptx,
    "aarch64": emulated,
}
