"""What the tensor-core examples become on sm_90, for docs/performance.md."""

import json
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from command import HERE, RELEASE

TOOLS = HERE.parent / ".venv/bin"
LAUNCHES = {
    "matmul_tensor": "--grid 1 a=rand:8192 b=rand:8192 c=zeros:16384 m=128 n=128 k=64 slope=1",
    "attention": "--grid 2 q=rand:8192 k=rand:8192 v=rand:8192 out=zeros:8192 n=128",
}
INSTRUCTIONS = "HMMA", "LDSM", r"LDGSTS\S*\.128", r"STG\S*\.128"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)


def figures(name: str) -> list[int]:
    source, oven = HERE.parent / f"examples/{name}.py", RELEASE / "oven"
    with TemporaryDirectory() as folder:
        ptx, cubin = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        output(oven, source, "--target", "sm_90", "-o", ptx)
        report = output(TOOLS / "ptxas", "--verbose", "--gpu-name=sm_90", ptx, "-o", cubin)
        code = output(TOOLS / "nvdisasm", "--print-code", cubin)
    usage = [
        re.findall(rf"(\d+) {unit}", report)[0] for unit in ("registers", "bytes spill stores")
    ]
    counts = [len(re.findall(pattern, code)) for pattern in INSTRUCTIONS]
    checked = output(oven, "check", source, "--perf", "--format=json", *LAUNCHES[name].split())
    return [*map(int, usage), *counts, len(json.loads(checked)["findings"])]


if __name__ == "__main__":
    print("| Kernel | Registers | Spilled bytes | HMMA | LDSM | LDGSTS.128 | STG.128 | Findings |")
    print("|---|" + "--:|" * 7)
    for name in LAUNCHES:
        print(f"| {name} |", *(f"{figure} |" for figure in figures(name)))
