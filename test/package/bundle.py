"""Adds the Python launcher to the GPU bundle, with kernels that are compiled beforehand."""

import pickle
import runpy
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import oven

from execution.bundle_files import AMD_CHIPS
from execution.toolchain import RELEASE, ROOT, run

from .kernels import copy, reverse, saxpy

matmul = runpy.run_path(ROOT / "examples/matmul_tensor.py")["matmul"]
attention = runpy.run_path(ROOT / "examples/attention.py")["attention"]

# Each has a kernel, its constexpr arguments, its threads and its NVIDIA chips.
INSTANCES = {
    "saxpy": (saxpy, {}, 256, ["sm_75"]),
    "reverse": (reverse, {}, 256, ["sm_75"]),
    "copy_bf16": (copy, {"T": oven.language.bf16}, 256, ["sm_75"]),
    **{f"matmul_{n}": (matmul, {"STAGES": n}, 128, ["sm_75", "sm_80"]) for n in (2, 3)},
    "attention": (attention, {}, 128, ["sm_75", "sm_80"]),
}
SCRIPTS = "test/package/prebuilt.py test/package/on_tensors.py bench/on_gpu.py bench/in_triton.py"


def export(kernel, constexprs, threads, nvidia_chips):
    instance = kernel._instantiate(kernel._capture()[0], constexprs)
    chips, block = (*nvidia_chips, *AMD_CHIPS, "cpu-portable"), (threads, 1, 1)
    return instance.signature, {chip: instance.build(chip, block, False, []) for chip in chips}


def write(folder):
    with TemporaryDirectory() as staged:
        package = Path(staged, "oven")
        package.mkdir()
        for name in "_arrays.py", "_errors.py":
            shutil.copy(ROOT / "python/oven" / name, package)
        (package / "__init__.py").touch()
        launcher = RELEASE / "examples/liblauncher_alone.so"
        run("llvm-strip", launcher, "-o", package / "_native.abi3.so")
        kernels = {name: export(*instance) for name, instance in INSTANCES.items()}
        Path(staged, "kernels.pickle").write_bytes(pickle.dumps(kernels))
        shutil.make_archive(folder / "data/python", "gztar", staged)
    for script in SCRIPTS.split():
        shutil.copy(ROOT / script, folder)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
