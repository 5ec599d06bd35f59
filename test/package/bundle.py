"""Adds the Python launcher to the GPU bundle, with kernels that are compiled beforehand."""

import pickle
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import oven

from execution.bundle_files import AMD_CHIPS
from execution.toolchain import RELEASE, ROOT, run

from .kernels import copy, reverse, saxpy

BLOCK = 256, 1, 1
INSTANCES = {
    "saxpy": (saxpy, {}),
    "reverse": (reverse, {}),
    "copy_bf16": (copy, {"T": oven.language.bf16}),
}


def export(kernel, constexprs):
    instance = kernel._instantiate(kernel._capture()[0], constexprs)
    chips = "sm_75", *AMD_CHIPS, "cpu-portable"
    return instance.signature, {chip: instance.build(chip, BLOCK, False, []) for chip in chips}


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
    shutil.copy(Path(__file__).with_name("on_tensors.py"), folder)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
