"""What the tables of stock ops share: a dialect's ops, and a launch by each route."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np

import ptxsim

from ..assemblers import assemble_amdgcn
from ..toolchain import attempt, find, run

LLVM = Path(find("mlir-opt")).resolve().parents[1]
CHIPS = "cpu-portable", "sm_90", "gfx942"


@cache
def ops_of(definitions: str) -> set[str]:
    """The ops that a file under MLIR's include/mlir/Dialect defines."""
    include = LLVM / "include"
    file = include / f"mlir/Dialect/{definitions}.td"
    records = json.loads(run("llvm-tblgen", "--dump-json", "-I", include, file))
    ops = [records[name] for name in records["!instanceof"]["Op"]]
    return {f"{records[op['opDialect']['def']]['name']}.{op['opName']}" for op in ops}


def _launch(source: Path, threads: int, data: np.ndarray) -> list[str | Path]:
    file = source.with_name("data.npy")
    np.save(file, data)
    return [source, "--grid", "1", "--block", str(threads), f"data={file}"]


def on_cpu(source: Path, threads: int, data: np.ndarray) -> np.ndarray:
    """What one block of the source's kernel leaves in `data`, its only parameter."""
    run("oven", "run", *_launch(source, threads, data), "--save", source.with_name("saved"))
    return np.load(source.with_name("saved") / "data.npy").reshape(data.shape)


def in_simulator(source: Path, threads: int, data: np.ndarray) -> np.ndarray:
    ptx, data = run("oven", source, "--target", "sm_90", "-o", "-"), data.copy()
    [kernel] = re.findall(r"\.entry\s+(\w+)", ptx)
    ptxsim.launch(ptx, kernel, (1, 1, 1), (threads, 1, 1), [data])
    return data


def findings(source: Path, threads: int, data: np.ndarray) -> list[dict]:
    done = attempt("oven", "check", *_launch(source, threads, data), "--format", "json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["findings"]


def undefined_on_amd(source: Path) -> set[str]:
    """The symbols that the code for AMD would need from a library."""
    assembly = run("oven", source, "--target", "gfx942", "--emit", "amdgcn", "-o", "-")
    return assemble_amdgcn(assembly, "gfx942").undefined_symbols


def refusal(source: Path, chip: str) -> tuple[str, str]:
    """The line of the source at which compiling it fails, and the message."""
    done = attempt("oven", source, "--target", chip, "--emit", "llvm", "-o", "-")
    found = re.search(rf"error: (.*)\n.*{source.name}:(\d+):", done.stderr)
    assert done.returncode == 1 and found, done.stderr
    return source.read_text().splitlines()[int(found[2]) - 1], found[1]
