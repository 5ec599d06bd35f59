"""`oven check` passes each example and benchmark kernel, and fails it if one guard is removed.

A guard is a barrier, a commit of copies or a wait for them, a `limit=`, or a comparison that bounds
an index.
"""

import ast
import shutil
from collections.abc import Iterator

import pytest

from .toolchain import ROOT, attempt

MATRICES = "a=rand:1480 b=rand:1400 c=zeros:1295 m=37 n=35 k=40"
# No size is a multiple of a block's, so that every guard is needed.
LAUNCHES = {
    "examples/01_vector_add.py": "--grid 2 --block 64 a=rand:99 b=rand:99 c=zeros:99 n=99",
    "examples/02_vectors.py": "--grid 1 --block 8 x=rand:99 y=zeros:99 n=99",
    "examples/03_mandelbrot.py": "--grid 2,2 --block 8,8 text=zeros:130 width=13 height=10",
    "examples/04_row_sums.py": "--grid 2 matrix=rand:300 sums=zeros:2 columns=150",
    "examples/05_matmul.py": f"--grid 3,3 --block 16,16 {MATRICES}",
    "examples/matmul_arrays.py": "--grid 1 a=rand:37x40 b=rand:40x35 c=zeros:37x35",
    "examples/matmul_int4.py": "--grid 1,2 a=rand:37x128 codes=rand:64x35 scales=rand:2x35 "
    "c=zeros:37x35",
    "examples/rope.py": "--over 5,3,4 x=rand:5x3x8 positions=arange:5 out=zeros:5x3x8 base=10000",
    "examples/matmul_tensor.py": "--grid 1 a=rand:3700 b=rand:3500 c=zeros:1295 m=37 n=35 k=100 "
    "slope=0.1",
    "examples/attention.py": "--grid 2 q=rand:4480 k=rand:4480 v=rand:4480 out=zeros:4480 n=70",
    "bench/oven/vector_add.py": "--grid 1 --block 256 a=rand:998 b=rand:998 c=zeros:998 n=998",
    "bench/oven/saxpy.py": "--grid 1 --block 256 alpha=2 x=rand:999 y=rand:999 n=999",
    "bench/oven/sigmoid.py": "--grid 1 --block 256 x=rand:99 y=zeros:99 n=99",
    "bench/oven/gelu.py": "--grid 1 --block 256 x=rand:99 y=zeros:99 n=99",
    "bench/oven/stencil2d.py": "--grid 2,2 --block 32,8 src=rand:350 dst=zeros:350 rows=10 cols=35",
    "bench/oven/transpose.py": "--grid 2,2 --block 32,8 src=rand:1295 dst=zeros:1295 "
    "rows=37 cols=35",
    "bench/oven/matmul_naive.py": f"--grid 3,3 --block 16,16 {MATRICES}",
    "bench/oven/matmul_tiled.py": f"--grid 2,2 --block 32,32 {MATRICES}",
    "bench/oven/reduce_sum.py": "--grid 2 --block 256 x=rand:999 total=zeros:1 n=999",
    "bench/oven/softmax.py": "--grid 3 --block 256 x=rand:600 y=zeros:600 rows=2 cols=300",
    "bench/oven/layernorm.py": "--grid 3 --block 256 x=rand:600 gamma=rand:300 beta=rand:300 "
    "y=zeros:600 rows=2 cols=300 eps=0.1",
    "bench/oven/histogram.py": "--grid 2 --block 256 data=rand:999 bins=zeros:256 n=999",
}
WAITS = {"ol.barrier", "ol.commit_copies", "ol.wait_copies"}
# Without these tests a kernel computes other values, but every access is still sound.
NO_GUARDS = {
    "x * x + y * y > 4",
    "0 < c < cols - 1",
    "x > 0",
    "later < k",
    "start + N > first",
    "start + N < end",
    "start + ol.col_index(scores) <= first + ol.row_index(scores)",
}
SLOW = {
    f"examples/{it}.py" for it in ("matmul_arrays", "matmul_int4", "matmul_tensor", "attention")
}
# Softmax uses all of this module.
HELPERS = {"bench/oven/softmax.py": ["_reduce.py"]}


def removals(text: str) -> Iterator[tuple[ast.AST, str]]:
    """Each barrier or guard, and what stands in its place once it is gone."""
    tree = ast.parse(text)
    returning = [
        n for n in ast.walk(tree) if isinstance(n, ast.If) and isinstance(n.body[0], ast.Return)
    ]
    leaving = {test for branch in returning for test in ast.walk(branch.test)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in WAITS:
            yield node, "pass"
        elif isinstance(node, ast.keyword) and node.arg == "limit":
            yield node, "limit=None"
        elif isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Eq):
            if ast.unparse(node) not in NO_GUARDS:
                yield node, str(node not in leaving)


def mutants() -> Iterator:
    for name in LAUNCHES:
        for file in [ROOT / name, *((ROOT / name).with_name(it) for it in HELPERS.get(name, []))]:
            for node, stand_in in removals(file.read_text()):
                lines = file.read_text().splitlines()
                line = lines[node.lineno - 1]
                lines[node.lineno - 1] = (
                    line[: node.col_offset] + stand_in + line[node.end_col_offset :]
                )
                label = f"{file.parent.name}/{file.name}:{node.lineno}:{ast.unparse(node)}"
                marks = [pytest.mark.slow] * (name in SLOW)
                yield pytest.param(name, file.name, "\n".join(lines), id=label, marks=marks)


def test_every_kernel_has_a_launch():
    sources = [*ROOT.glob("examples/*.py"), *ROOT.glob("bench/oven/[!_]*.py")]
    assert {str(source.relative_to(ROOT)) for source in sources} == set(LAUNCHES)


@pytest.mark.parametrize(
    "name", [pytest.param(it, marks=[pytest.mark.slow] * (it in SLOW)) for it in LAUNCHES]
)
def test_the_kernel_itself_draws_no_report(name):
    done = attempt("oven", "check", ROOT / name, *LAUNCHES[name].split())
    assert (done.returncode, done.stderr) == (0, "")


def test_tensor_cores_meet_no_bank_conflict():
    name = "examples/matmul_tensor.py"
    launch = "--grid 1 a=rand:8192 b=rand:8192 c=zeros:16384 m=128 n=128 k=64 slope=1"
    done = attempt("oven", "check", ROOT / name, "--perf", *launch.split())
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("name", "file", "text"), list(mutants()))
def test_the_mutant_is_caught(name, file, text, tmp_path):
    shutil.copytree((ROOT / name).parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text(text)
    done = attempt("oven", "check", tmp_path / (ROOT / name).name, *LAUNCHES[name].split())
    assert done.returncode == 1 and "in this launch" in done.stdout, done.stderr
