"""Builds a kernel for each GPU target and inspects the result without running it."""

import math
import re
import struct
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .launch import three
from .loader import Case, Failure
from .tool import Oven, expect_status

NVIDIA = ("sm_80", "sm_90")
AMD = {"gfx942": 0x4C, "gfx1100": 0x41}  # the processor's number in e_flags
_ELF64, _HSA_ABI, _SHARED_OBJECT, _AMDGPU = b"\x7fELF\x02\x01", 64, 3, 224


@cache
def _ptxas(text: str, target: str) -> None:
    with TemporaryDirectory() as folder:
        file = Path(folder, "kernel.ptx")
        file.write_text(text, encoding="utf-8")
        command = ["ptxas", f"-arch={target}", file, "-o", file.with_suffix(".cubin")]
        expect_status(subprocess.run(command, capture_output=True, text=True, timeout=300), 0)


def _check_ptx(case: Case, target: str, text: str) -> None:
    symbol = case.kernel if case.kernel.isascii() else ""
    for pattern in (rf"\.target\s+{target}", rf"\.entry\s+{symbol}\b"):
        if not re.search(pattern, text):
            raise Failure(f"the {target} PTX lacks {pattern}")
    _ptxas(text, target)


def _check_hsaco(case: Case, target: str, image: bytes) -> None:
    found = (image[:6], *struct.unpack_from("<7xB8xHH28xB", image.ljust(64)))
    if found != (_ELF64, _HSA_ABI, _SHARED_OBJECT, _AMDGPU, AMD[target]):
        raise Failure(f"not the ELF header of a {target} code object: {found}")
    if case.kernel.isascii() and f"{case.kernel}.kd".encode() not in image:
        raise Failure(f"the {target} code object has no descriptor for {case.kernel}")
    # In the MessagePack metadata: a 16-bit, an 8-bit or a 7-bit integer.
    limit = re.search(rb"\.max_flat_workgroup_size(?:\xcd(..)|\xcc?(.))", image, re.DOTALL)
    threads = math.prod(three(case.launch.block))
    if not limit or int.from_bytes(limit[1] or limit[2], "big") < threads:
        raise Failure(f"the {target} code object does not allow blocks of {threads}")


def assemble(oven: Oven, case: Case, work: Path) -> None:
    for target in NVIDIA:
        _check_ptx(case, target, oven.build(case, target).decode())
    for target in AMD:
        _check_hsaco(case, target, oven.build(case, target))
