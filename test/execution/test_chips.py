"""`oven` compiles every source for each family of chips, and two for every chip."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from .assemblers import assemble_ptx
from .catalog import SOURCES, kernels_in
from .matrix import marks
from .routes import oven, oven_binary
from .toolchain import ROOT, run

NVIDIA, AMD = (
    re.findall(r'"((?:sm_|gfx)\w+)"', (ROOT / f"lowering/src/target/{vendor}/chips.rs").read_text())
    for vendor in ("nvidia", "amd")
)

FOR_EVERY_CHIP = {"05_matmul", "barriers"}


def test_the_chips_and_the_sources_were_found():
    assert FOR_EVERY_CHIP <= {source.stem for source in SOURCES}
    assert {"sm_75", "sm_90a", "gfx90a", "gfx942", "gfx1100", "gfx1201"} <= {*NVIDIA, *AMD}


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_ptxas_accepts_the_ptx_of_each_chip(source):
    def kernels(chip):
        ptx = oven(source, chip)
        assert re.search(rf"^\.target {chip}$", ptx, re.MULTILINE)
        # Optimising takes most of ptxas's time, and test_ptx.py has it done for sm_90.
        return assemble_ptx(ptx, chip, "--opt-level=0")

    chips = NVIDIA if source.stem in FOR_EVERY_CHIP else ["sm_75"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for chip, found in zip(chips, pool.map(kernels, chips), strict=True):
            assert found >= kernels_in(source), chip


@pytest.mark.parametrize(
    ("source", "chip"),
    [
        pytest.param(source, chip, id=f"{source.stem}-{chip}", marks=marks(source, chip, AMD))
        for source in SOURCES
        for chip in AMD
    ],
)
def test_code_object_is_complete(source, chip, tmp_path):
    code = tmp_path / "kernel.hsaco"
    code.write_bytes(oven_binary(source, chip, "hsaco"))
    report = run("llvm-readelf", "--file-header", "--dyn-syms", "--notes", code)

    for field in "Type: +DYN", "OS/ABI: +AMDGPU - HSA", "Machine: +EM_AMDGPU", f"Flags:.* {chip}":
        assert re.search(rf"{field}\b", report), field
    descriptors = set(re.findall(r" 64 OBJECT +GLOBAL .* (\S+)\.kd$", report, re.MULTILINE))
    assert descriptors >= kernels_in(source)
    assert descriptors == set(re.findall(r"\.symbol: +(\S+)\.kd$", report, re.MULTILINE))
    assert re.findall(r" UND +(\S+)$", report, re.MULTILINE) == []
