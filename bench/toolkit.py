"""NVIDIA's compiler and tools, from the wheels in .venv."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from command import HERE, output

CUDA = (HERE.parent / ".venv/bin/ptxas").resolve().parent.parent


def twin_ptx(name: str, chip: str, *flags: str) -> str:
    """What nvcc makes of a kernel in bench/cuda."""
    source = HERE / f"cuda/{name}.cu"
    return output(CUDA / "bin/nvcc", "-O3", f"-arch={chip}", "-ptx", *flags, source, "-o", "-")


@dataclass(frozen=True)
class Assembled:
    registers: int
    spilled_bytes: int
    sass: str


def assemble(ptx: str) -> Assembled:
    """One kernel, for sm_90."""
    with TemporaryDirectory() as folder:
        cubin = Path(folder, "kernel.cubin")
        command = [str(CUDA / "bin/ptxas"), "--verbose", "--gpu-name=sm_90", "-", "-o", str(cubin)]
        report = subprocess.check_output(command, input=ptx, stderr=subprocess.STDOUT, text=True)
        sass = output(CUDA / "bin/nvdisasm", "--print-code", cubin)
    registers, spilled = (
        int(re.findall(rf"(\d+) {unit}", report)[0]) for unit in ("registers", "bytes spill stores")
    )
    return Assembled(registers, spilled, sass)
