"""Turns an AMD module's optimised LLVM IR into its twin: a library for the host.

The HIP stand-in runs a kernel's twin in its place. Only the intrinsics of waves.c may occur.
"""

import re
from pathlib import Path

from .toolchain import ROOT, run

_RESPELLINGS = {
    r"^target .*|^attributes #.*| #\d+\b": "",
    r" addrspace\(\d\)|, addrspace\(5\)| syncscope\(\S+\)": "",
    r"\baddrspacecast\b": "bitcast",
    r"@llvm\.(?:amdgcn\.([\w.]+)|(trap))": lambda m: "@amdgcn_" + m[m.lastindex].replace(".", "_"),
    r'asm sideeffect "s_endpgm", "[^"]*"': "@amdgcn_s_endpgm",
}


def build_twin(llvm: str, library: Path) -> str:
    """Returns the value for STAND_IN_TWIN."""
    code = library.with_suffix(".o")
    run("llc", "-O0", "--relocation-model=pic", "--filetype=obj", "-o", code, stdin=_for_host(llvm))
    run("cc", "-shared", "-fPIC", code, ROOT / "tools/stand_in/waves.c", "-o", library)
    return str(library)


def _for_host(llvm: str) -> str:
    for pattern, replacement in _RESPELLINGS.items():
        llvm = re.sub(pattern, replacement, llvm, flags=re.MULTILINE)
    kernels = re.findall(r"^define amdgpu_kernel void @(\w+)\((.*)\)", llvm, re.MULTILINE)
    entries = "".join(_entry(name, parameters) for name, parameters in kernels)
    return f"{llvm.replace('amdgpu_kernel ', '')}declare void @amdgcn_s_endpgm()\n{entries}"


def _entry(kernel: str, parameters: str) -> str:
    """`run_KERNEL` takes each argument from a 64-bit word."""
    types = re.findall(r"(\w+)[^%]*%\d+", parameters)
    loads = "".join(
        f"  %at{i} = getelementptr i64, ptr %words, i64 {i}\n  %x{i} = load {ty}, ptr %at{i}\n"
        for i, ty in enumerate(types)
    )
    arguments = ", ".join(f"{ty} %x{i}" for i, ty in enumerate(types))
    call = f"  call void @{kernel}({arguments})\n  ret void\n"
    return f"define void @run_{kernel}(ptr %words) {{\n{loads}{call}}}\n"
