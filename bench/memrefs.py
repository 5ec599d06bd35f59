"""Kernels on static memrefs beside their twins on pointers, for docs/performance.md."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from command import HERE, RELEASE, compiled, output

import ptxsim

TURNS, REPEATS, SIMULATED_SIDE = 9, 30, 64
# The side of the matrices on the CPU, the block, and the result.
KERNELS = {
    "vector_add": (1024, (256, 1, 1), lambda a, b: a + b),
    "transpose": (1024, (16, 16, 1), lambda a, _: a.T),
    "matmul": (256, (16, 16, 1), lambda a, b: a @ b),
}


class Launch:
    """One of the kernels on square matrices. Its source has `SIDE` and `COUNT` for the sizes."""

    def __init__(self, folder: Path, name: str, form: str, side: int) -> None:
        self.name, self.form, self.side, self.folder = name, form, side, folder
        _, self.block, result = KERNELS[name]
        is_flat = self.block[1] == 1
        self.grid = (side * side // 256, 1, 1) if is_flat else (side // 16, side // 16, 1)
        a, b = np.random.default_rng(0).integers(9, size=(2, side, side)).astype(np.float32)
        self.arrays = [it.ravel() if is_flat else it for it in (a, b, np.zeros_like(a))]
        self.expected = result(a, b).ravel()
        text = (HERE / f"memrefs/{form}.mlir").read_text()
        self.source = folder / f"{form}.mlir"
        self.source.write_text(text.replace("SIDE", str(side)).replace("COUNT", str(side * side)))

    def milliseconds(self) -> float:
        command: list[str | Path] = [RELEASE / "oven", "run", self.source, "--kernel", self.name]
        for option, shape in ("--grid", self.grid), ("--block", self.block):
            command += [option, ",".join(map(str, shape))]
        for position, array in enumerate(self.arrays):
            np.save(self.folder / f"{position}.npy", array)
            command.append(f"arg{position}={self.folder}/{position}.npy")
        printed = output(*command, "--repeat", str(REPEATS), "--save", self.folder)
        assert (np.load(self.folder / "arg2.npy").ravel() == self.expected).all()
        [(number, unit)] = re.findall(r"([\d.]+) ?(ns|µs|us|ms|s)\b", printed)
        return float(number) * {"ns": 1e-6, "ms": 1, "s": 1e3}.get(unit, 1e-3)

    def instructions(self) -> tuple[int, int]:
        """Those in the PTX, and those that the simulator issues."""
        ptx = compiled(self.source, "sm_90", "--kernel", self.name)
        arguments: list[np.ndarray | np.generic] = []
        for array in self.arrays:
            numbers = map(np.int64, (0, *array.shape, *(it // 4 for it in array.strides)))
            arguments += [np.uint64(0), array, *numbers] if self.form == "memrefs" else [array]
        issued = ptxsim.launch(ptx, self.name, self.grid, self.block, arguments)
        assert (self.arrays[2].ravel() == self.expected).all()
        return len(re.findall(r"^\s+[@a-z].*;$", ptx, re.MULTILINE)), issued


def main() -> None:
    print("| Memrefs / pointers | CPU time | PTX instructions | Issued |\n|---|--:|--:|--:|")
    for name, (side, _, _) in KERNELS.items():
        with TemporaryDirectory() as folder:
            forms = "memrefs", "pointers"
            small = [Launch(Path(folder), name, form, SIMULATED_SIDE) for form in forms]
            (own, own_issued), (twin, twin_issued) = (it.instructions() for it in small)
            large = [Launch(Path(folder), name, form, side) for form in forms]
            turns = [[it.milliseconds() for it in large] for _ in range(TURNS)]
        time = np.divide(*np.min(turns, axis=0))
        counts = f"{own} / {twin} = {own / twin:.2f} | {own_issued / twin_issued:.2f}"
        print(f"| {name} | {time:.2f} | {counts} |")


if __name__ == "__main__":
    main()
