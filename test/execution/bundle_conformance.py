"""Exports conformance cases for the GPU bundle, expecting the bits of `oven run` on the CPU.

    python -m execution.bundle_conformance SUITE DATA GROUP...

It stores their files in DATA and prints their entries. It needs a process of its own, because the
suite's cases import the suite's reference under the name `oven`.
"""

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .bundle_files import AMD_CHIPS, NVIDIA_CHIPS, Entry, buffer_entry, code_entry, scalar_entry
from .toolchain import find


class Exporter:
    def __init__(self, suite: Path, data: Path) -> None:
        sys.dont_write_bytecode = True
        sys.path[:0] = [str(suite), str(suite / "reference")]
        self.suite, self.data = suite, data
        self.buffers, self.judges, self.launches, self.loader = (
            import_module(f"harness.{name}") for name in ("buffers", "judges", "launch", "loader")
        )
        self.oven = import_module("harness.tool").Oven(find("oven"), 300)
        self.compiled: dict[str, dict[str, bytes]] = {}

    def export(self, groups: list[str]) -> list[Entry]:
        numbered = [
            pair
            for path in self.loader.find(self.suite / "cases", groups)
            for pair in enumerate(self.loader.cases_in(path))
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda pair: self._case(*pair), numbered))

    def _case(self, number: int, case: Any) -> Entry:
        launch = case.launch
        name = f"conformance/{case.path.parent.name}/{case.path.stem}#{number}.{case.kernel}"
        with TemporaryDirectory() as work:
            try:
                on_cpu = self.judges.runs_correctly("cpu", self.oven, case, Path(work))
                code = self._compile(case, Path(work))
            except self.loader.Failure as failure:
                raise SystemExit(f"{name}: {failure}") from None
        return {
            "name": name,
            "kernel": case.kernel,
            "symbols": {chip: _symbol(content) for chip, content in code.items()},
            "grid": self.launches.three(launch.grid),
            "block": self.launches.three(launch.block),
            "shared_bytes": launch.shared_bytes,
            "arguments": [
                self._argument(launch.args[parameter], before, on_cpu.buffers.get(parameter))
                for parameter, before in self.buffers.prepare(launch).items()
            ],
            "prints": list(launch.prints),
            "fails_assert": launch.fails_assert,
            "code": code_entry(self.data, {"oven": code}),
        }

    def _compile(self, case: Any, work: Path) -> dict[str, bytes]:
        key = str((case.path, case.kernel, case.launch.defines, case.launch.no_fma))
        if key not in self.compiled:
            self.compiled[key] = {
                chip: self.oven.build(case, chip, work / chip).read_bytes()
                for chip in NVIDIA_CHIPS + AMD_CHIPS
            }
        return self.compiled[key]

    def _argument(self, given: Any, before: Any, on_cpu: Any) -> Entry:
        if not isinstance(before, np.ndarray):
            return scalar_entry(before)
        if not isinstance(given, self.launches.Out):
            return buffer_entry(self.data, before, before)
        # The runner adds a guard of its own.
        dtype = (given.want if given.start is None else given.start).dtype
        before, on_cpu = (
            array.view(np.uint8)[: -self.buffers.GUARD.size].view(dtype)
            for array in (before, on_cpu)
        )
        if given.same_bits:
            return buffer_entry(self.data, before, on_cpu, ulps=0)
        # Targets may differ here, so the GPU is held to the case's own expectation.
        if given.view not in (None, np.sort):
            raise ValueError(f"the bundle cannot compare through {given.view}")
        any_order = given.view is np.sort
        return buffer_entry(self.data, before, given.want, given.ulps, given.atol, any_order)


def _symbol(code: bytes) -> str:
    """The one kernel's symbol, since each assembler spells an awkward name in its own way."""
    is_elf = code.startswith(b"\x7fELF")
    found = re.search(rb"\0([^\0]+)\.kd\0" if is_elf else rb"\.entry\s+([^\s(]+)", code)
    if found is None:
        raise ValueError("the code has no kernel")
    return found[1].decode()


if __name__ == "__main__":
    suite, data, *groups = sys.argv[1:]
    json.dump(Exporter(Path(suite).resolve(), Path(data)).export(groups), sys.stdout)
