"""What the tensor-core examples become on sm_90, for docs/performance.md."""

import json
import re

from command import HERE, RELEASE, compiled, output
from toolkit import assemble

LAUNCHES = {
    "matmul_tensor": "--grid 1 a=rand:8192 b=rand:8192 c=zeros:16384 m=128 n=128 k=64 slope=1",
    "attention": "--grid 2 q=rand:8192 k=rand:8192 v=rand:8192 out=zeros:8192 n=128",
}
INSTRUCTIONS = "HMMA", "LDSM", r"LDGSTS\S*\.128", r"STG\S*\.128"


def figures(name: str) -> list[int]:
    source, launch = HERE.parent / f"examples/{name}.py", LAUNCHES[name].split()
    code = assemble(compiled(source, "sm_90"))
    counts = [len(re.findall(pattern, code.sass)) for pattern in INSTRUCTIONS]
    checked = output(RELEASE / "oven", "check", source, "--perf", "--format=json", *launch)
    return [code.registers, code.spilled_bytes, *counts, len(json.loads(checked)["findings"])]


if __name__ == "__main__":
    print("| Kernel | Registers | Spilled bytes | HMMA | LDSM | LDGSTS.128 | STG.128 | Findings |")
    print("|---|" + "--:|" * 7)
    for name in LAUNCHES:
        print(f"| {name} |", *(f"{figure} |" for figure in figures(name)))
