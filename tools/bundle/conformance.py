"""Exports conformance cases for the GPU bundle, expecting the bits of `oven run` on the CPU.

    python -m bundle.conformance DATA GROUP...

It stores their files in DATA and prints their entries. export.py gives it a process of its own,
because the suite's cases import the suite's reference under the name `oven`.
"""

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from harness import buffers, judges, loader
from harness.launch import Out, three
from harness.tool import Oven

from execution.toolchain import ROOT, find

from .files import AMD_CHIPS, NVIDIA_CHIPS, Entry, buffer_entry, code_entry, scalar_entry


def export(data: Path, selection: list[str]) -> list[Entry]:
    oven = Oven(find("oven"), 300)
    numbered = [
        pair
        for path in loader.find(ROOT / "test/conformance/cases", selection)
        for pair in enumerate(loader.cases_in(path))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda pair: _case(oven, data, *pair), numbered))


def _case(oven: Oven, data: Path, number: int, case: loader.Case) -> Entry:
    launch = case.launch
    name = f"conformance/{case.path.parent.name}/{case.path.stem}#{number}.{case.kernel}"
    with TemporaryDirectory() as work:
        try:
            on_cpu = judges.runs_correctly("cpu", oven, case, Path(work))
            code = {chip: oven.build(case, chip) for chip in NVIDIA_CHIPS + AMD_CHIPS}
        except loader.Failure as failure:
            raise SystemExit(f"{name}: {failure}") from None
    return {
        "name": name,
        "kernel": case.kernel,
        "symbols": {chip: _symbol(content) for chip, content in code.items()},
        "grid": three(launch.grid),
        "block": three(launch.block),
        "shared_bytes": launch.shared_bytes,
        "arguments": [
            _argument(data, launch.args[parameter], before, on_cpu.buffers.get(parameter))
            for parameter, before in buffers.prepare(launch).items()
        ],
        "prints": list(launch.prints),
        "fails_assert": launch.fails_assert,
        "code": code_entry(data, {"oven": code}),
    }


def _argument(data: Path, given: Any, before: Any, on_cpu: Any) -> Entry:
    if not isinstance(before, np.ndarray):
        return scalar_entry(before)
    if not isinstance(given, Out):
        return buffer_entry(data, before, before)
    # The runner adds a guard of its own.
    dtype = (given.want if given.start is None else given.start).dtype
    before, on_cpu = (
        array.view(np.uint8)[: -buffers.GUARD.size].view(dtype) for array in (before, on_cpu)
    )
    if given.same_bits:
        return buffer_entry(data, before, on_cpu, ulps=0)
    # Targets may differ here, so the GPU is held to the case's own expectation.
    if given.view not in (None, np.sort):
        raise ValueError(f"the bundle cannot compare through {given.view}")
    any_order = given.view is np.sort
    return buffer_entry(data, before, given.want, given.ulps, given.atol, any_order)


def _symbol(code: bytes) -> str:
    """The one kernel's symbol, since each assembler spells an awkward name in its own way."""
    is_elf = code.startswith(b"\x7fELF")
    found = re.search(rb"\0([^\0]+)\.kd\0" if is_elf else rb"\.entry\s+([^\s(]+)", code)
    if found is None:
        raise ValueError("the code has no kernel")
    return found[1].decode()


if __name__ == "__main__":
    data, *selection = sys.argv[1:]
    json.dump(export(Path(data), selection), sys.stdout)
