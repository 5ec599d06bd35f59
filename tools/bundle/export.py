"""Exports cases as a folder that runs them on a GPU."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from execution.case import Argument, Case, Output
from execution.catalog import CASES
from execution.check import at_launch
from execution.memrefs import memref_types, place
from execution.routes import PTX_ROUTES, accepting, oven_binary
from execution.toolchain import ROOT, find, run

from . import sources
from .files import (
    AMD_CHIPS,
    NVIDIA_CHIPS,
    Code,
    Entry,
    buffer_entry,
    code_entry,
    scalar_entry,
)

LIMIT_BYTES = 30_000_000


def compile_by_every_route(case: Case) -> Code:
    """Only `oven` links code objects, so AMD chips have that one route."""
    code = {
        route.__name__: {chip: route(case.source, chip).encode() for chip in NVIDIA_CHIPS}
        for route in accepting(case.source, PTX_ROUTES)
    }
    code["oven"] |= {chip: oven_binary(case.source, chip, "hsaco") for chip in AMD_CHIPS}
    return code


def write(
    folder: Path,
    cases: Iterable[Case],
    code_of: Callable[[Case], Code] = compile_by_every_route,
    conformance: Sequence[str] = (),
) -> int:
    """Fills a folder that does not exist yet, and returns the number of cases in it.

    `conformance` names folders or files in test/conformance/cases, whose cases are added.
    """
    data = folder / "data"
    data.mkdir(parents=True)
    shutil.copy(find("oven-bundle"), folder / "run")
    entries = [_export(data, case, code_of(case)) for case in cases]
    entries += _export_conformance(data, conformance) if conformance else []
    (data / "manifest.json").write_text(json.dumps({"cases": entries}))
    return len(entries)


def _export(data: Path, case: Case, code: Code) -> Entry:
    return {
        "name": case.name,
        "kernel": case.kernel,
        "grid": case.grid,
        "block": case.block,
        "shared_bytes": case.shared_bytes,
        "arguments": [
            entry
            for argument, ty in zip(case.arguments, memref_types(case), strict=True)
            for entry in _export_argument(data, argument, ty, case.ulps)
        ],
        "code": code_entry(data, code),
    }


def _export_argument(data: Path, argument: Argument, memref: str | None, ulps: int) -> list[Entry]:
    before = at_launch(argument)
    if isinstance(before, np.generic):
        return [scalar_entry(before)]
    after, ulps = (argument.expected, ulps) if isinstance(argument, Output) else (before, 0)
    if memref is None:
        return [buffer_entry(data, before, after, ulps)]
    first, last = place(before, memref), place(after, memref)
    # A complex number is judged by its parts.
    start, end = (it.buffer.view(it.buffer.real.dtype) for it in (first, last))
    pointers = [scalar_entry(np.uint64(0)), buffer_entry(data, start, end, ulps)]
    return pointers + [scalar_entry(number) for number in first.numbers]


def _export_conformance(data: Path, selection: Sequence[str]) -> list[Entry]:
    command = [sys.executable, "-m", "bundle.conformance", str(data), *selection]
    folders = "test/conformance/reference", "test/conformance", "test", "tools"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(ROOT / it) for it in folders)}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    count = write(folder, CASES, conformance=["."])
    run(sys.executable, "-m", "bundle.launcher", folder)
    sources.write(folder / "source")
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"{folder}: {count} cases in {size / 1e6:.1f} MB; start it with {folder / 'run'}")
    if size > LIMIT_BYTES:
        sys.exit(f"the bundle must stay under {LIMIT_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
