"""Adds the Python launcher to the GPU bundle, with kernels that are compiled beforehand."""

import importlib
import pickle
import runpy
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import oven
from toolkit import twin_ptx
from workloads import WORKLOADS, Sizes

from execution.toolchain import RELEASE, ROOT, run
from package.kernels import copy, reverse, saxpy

from .files import AMD_CHIPS, NVIDIA_CHIPS

matmul = runpy.run_path(ROOT / "examples/matmul_tensor.py")["matmul"]
attention = runpy.run_path(ROOT / "examples/attention.py")["attention"]

# Each has a kernel, its constexpr arguments, its threads and its NVIDIA chips.
INSTANCES = {
    "axpy": (saxpy, {}, 256, ["sm_75"]),
    "reverse": (reverse, {}, 256, ["sm_75"]),
    "copy_bf16": (copy, {"T": oven.language.bf16}, 256, ["sm_75"]),
    **{f"matmul_{n}": (matmul, {"STAGES": n}, 128, NVIDIA_CHIPS) for n in (2, 3)},
    "attention": (attention, {}, 128, NVIDIA_CHIPS),
}
SCRIPTS = {
    "tools/bundle": "prebuilt on_tensors",
    "bench": "on_gpu on_tensor_cores stopwatch triton_tiles triton_twins workloads",
}


def export(kernel, constexprs, block, nvidia_chips, as_launched=False):
    instance, _, _ = kernel._instantiate(kernel._capture()[0], constexprs)
    chips, block = (*nvidia_chips, *AMD_CHIPS, "cpu-portable"), (*np.ravel(block), 1, 1)[:3]
    pointers = [it["name"] for it in instance.signature["parameters"] if it["is_pointer"]]
    aligned = pointers if as_launched else []
    code = {chip: instance.build(chip, block, as_launched, [], aligned) for chip in chips}
    return instance.signature, code


def benchmark_kernels():
    """Each as a launch specialises it, as `oven` compiles it, and as nvcc compiles its twin."""
    for name, make in WORKLOADS.items():
        kernel, block = getattr(importlib.import_module(name), name), make(Sizes(32, 32, 32)).block
        signature, code = export(kernel, {}, block, NVIDIA_CHIPS, as_launched=True)
        yield f"{name}_specialised", (signature, code)
        yield name, (signature, {chip: (oven.compile(kernel, chip).code, name) for chip in code})
        twins = {chip: (twin_ptx(name, chip).encode(), name) for chip in NVIDIA_CHIPS}
        yield f"{name}_nvcc", (signature, twins)


def write(folder):
    with TemporaryDirectory() as staged:
        package = Path(staged, "oven")
        package.mkdir()
        for name in "_arrays.py", "_errors.py", "_scalars.py":
            shutil.copy(ROOT / "python/oven" / name, package)
        (package / "__init__.py").touch()
        launcher = RELEASE / "examples/liblauncher_alone.so"
        run("llvm-strip", launcher, "-o", package / "_native.abi3.so")
        kernels = {name: export(*instance) for name, instance in INSTANCES.items()}
        kernels |= benchmark_kernels()
        Path(staged, "kernels.pickle").write_bytes(pickle.dumps(kernels))
        shutil.make_archive(folder / "data/python", "xztar", staged)
    for home, scripts in SCRIPTS.items():
        for script in scripts.split():
            shutil.copy(ROOT / home / f"{script}.py", folder)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
