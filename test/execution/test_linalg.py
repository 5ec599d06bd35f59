"""The ops of examples/linalg.mlir, tiled and mapped by MLIR's own passes, against NumPy."""

import json
import re

import numpy as np
import pytest

from .toolchain import ROOT, attempt, build_stand_ins, run

KERNELS = (ROOT / "examples/linalg.mlir").read_text().partition("memref.global")[0]
random = np.random.default_rng(0)
A, B, C = (random.integers(-9, 10, shape) for shape in [(19, 11), (11, 13), (19, 13)])
PRODUCT = np.maximum(C + A @ B, 0)

BY_LOOPS = (
    "--convert-linalg-to-parallel-loops",
    "--scf-parallel-loop-tiling=parallel-loop-tile-sizes=8,8",
    "--canonicalize",
    "--gpu-map-parallel-loops",
    "--convert-parallel-loops-to-gpu",
)
# The sizes of a grid that a transform makes must be constants.
BY_TRANSFORM = "--inline", "--canonicalize", "--transform-interpreter"
SCHEDULE = """
!step = (!transform.any_op) -> !transform.any_op
!tiling = (!transform.any_op) -> (!transform.any_op, !transform.any_op)
module attributes {transform.with_named_sequence} {
transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %main = transform.structured.match attributes {sym_name = "main"} in %root : !step
  %ops = transform.structured.match interface{LinalgOp} in %main : !step
  transform.foreach %ops : !transform.any_op {
  ^bb0(%op: !transform.any_op):
    %part, %blocks = transform.structured.tile_using_forall %op tile_sizes [8]
        (mapping = [#gpu.block<x>]) : !tiling
    %row, %threads = transform.structured.tile_using_forall %part num_threads [4]
        (mapping = [#gpu.thread<x>]) : !tiling
    %holder:2 = transform.loop.outline %blocks {func_name = "step"} : !tiling
    %launch = transform.gpu.map_forall_to_blocks %holder#0 generate_gpu_launch : !step
    transform.gpu.map_nested_forall_to_threads %launch block_dims = [4, 1, 1] : !step
  }
  transform.yield
}
}
"""


def program(kernels=KERNELS):
    arrays = {"a": A, "b": B, "c": C, "sums": np.zeros(len(C))}
    outside, inside, shown = "", "%c0 = arith.constant 0 : index\n", ""
    for name, array in arrays.items():
        shape = "x".join(map(str, array.shape))
        fixed, unsized = f"memref<{shape}xf32>", f"memref<{'?x' * array.ndim}f32>"
        outside += f"memref.global @{name} : {fixed} = dense<{array.astype(float).tolist()}>\n"
        inside += f"""%{name}_fixed = memref.get_global @{name} : {fixed}
            %{name} = memref.cast %{name}_fixed : {fixed} to {unsized}\n"""
        if name in ("c", "sums"):
            shown += f"""%{name}_any = memref.cast %{name} : {unsized} to memref<*xf32>
                call @printMemrefF32(%{name}_any) : (memref<*xf32>) -> ()\n"""
    matrix = "memref<?x?xf32>"
    return f"""{kernels}{outside}
        func.func private @printMemrefF32(memref<*xf32>)
        func.func @main() {{
          {inside}
          call @matmul(%a, %b, %c) : ({matrix}, {matrix}, {matrix}) -> ()
          call @relu(%c) : ({matrix}) -> ()
          call @row_sums(%c, %sums) : ({matrix}, memref<?xf32>) -> ()
          {shown}
          return
        }}"""


def by_loops(folder):
    return run("oven-opt", *BY_LOOPS, stdin=program())


def by_transform(folder):
    (schedule := folder / "schedule.mlir").write_text(SCHEDULE)
    preload = f"--transform-preload-library=transform-library-paths={schedule}"
    source = program(KERNELS.replace("func.func @", "func.func private @"))
    return run("oven-opt", preload, *BY_TRANSFORM, stdin=source)


def numbers(printed):
    data = "\n".join(line for line in printed.splitlines() if "Memref" not in line)
    return [float(number) for number in re.findall(r"-?[\d.]+", data)]


@pytest.mark.parametrize("way", [by_loops, by_transform])
def test_the_mapped_ops_give_numpys_results(way, tmp_path):
    mapped = way(tmp_path)
    assert mapped.count("gpu.launch ") == 3
    # A schedule leaves each thread's part to Oven.
    assert ("linalg.matmul" in mapped) == (way is by_transform)
    drivers = {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path))}
    for device in "cpu", "cuda":
        printed = run("oven", "run", "-", f"--device={device}", stdin=mapped, env=drivers)
        assert numbers(printed) == [*PRODUCT.flat, *PRODUCT.sum(1)]
    assert run("oven", "check", "-", stdin=mapped).endswith("no faults in 3 launches\n")


def test_a_reduction_that_is_mapped_to_threads_is_a_race():
    mapped = run("oven-opt", *BY_LOOPS, stdin=program(KERNELS.replace('"reduction"', '"parallel"')))
    done = attempt("oven", "check", "-", "--format=json", stdin=mapped)
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == 1
    assert {(it["kind"], it["kernel"]) for it in findings} == {("race", "row_sums_kernel")}
