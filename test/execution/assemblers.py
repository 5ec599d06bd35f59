"""Has the vendors' assemblers judge our assembly, which the simulator does not validate."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .toolchain import run


@dataclass(frozen=True)
class AmdObject:
    kernels: set[str]
    undefined_symbols: set[str]


@cache
def assemble_ptx(ptx: str, chip: str, *flags: str) -> set[str]:
    """Returns the kernels that ptxas compiled. It refuses a call to an undefined function."""
    with TemporaryDirectory() as folder:
        source, cubin = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        source.write_text(ptx)
        run("ptxas", f"--gpu-name={chip}", *flags, source, "-o", cubin)
        functions = re.findall(r"^\w+ T (\S+)$", run("llvm-nm", cubin), re.MULTILINE)
    return set(functions) & set(re.findall(r"\.entry\s+([\w$]+)", ptx))


def assemble_amdgcn(assembly: str, chip: str) -> AmdObject:
    with TemporaryDirectory() as folder:
        output = Path(folder, "kernel.o")
        target = "--triple=amdgcn-amd-amdhsa", f"--mcpu={chip}"
        run("llvm-mc", *target, "--filetype=obj", "-o", output, stdin=assembly)
        defined = run("llvm-nm", "--just-symbol-name", "--defined-only", output).split()
        undefined = run("llvm-nm", "--just-symbol-name", "--undefined-only", output).split()
    # A kernel, unlike a helper, has a descriptor.
    kernels = {name.removesuffix(".kd") for name in defined if name.endswith(".kd")}
    return AmdObject(kernels, set(undefined))
