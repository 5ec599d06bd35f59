"""Every op of the dialects that compute runs rightly by every route, or gets a located error."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import ptxsim

from ..assemblers import assemble_ptx
from ..routes import lower_oven_to_nvvm
from ..toolchain import run
from . import control_ops, launches, rows, scalar_ops, vector_ops

TABLES = {
    "integers": scalar_ops.ARITH + scalar_ops.INDEX,
    "floats": scalar_ops.MATH + scalar_ops.COMPLEX,
    "control": control_ops.AFFINE + control_ops.CF + control_ops.SCF,
    "vectors": vector_ops.REARRANGING + vector_ops.ARITHMETIC,
    "accesses": vector_ops.ACCESSES,
}

SCALABLE = "%s = arith.constant dense<0.0> : vector<[4]xf32>"
# The ops, the text, and the message.
REFUSED = [
    ("arith.scaling_extf", "%e = arith.scaling_extf %h, %h : f16, f16 to f32", "not supported"),
    ("arith.scaling_truncf", "%e = arith.scaling_truncf %x, %x : f32, f32 to f16", "not supported"),
    ("vector.vscale", "%e = vector.vscale", "not supported"),
    (
        "vector.scalable.extract",
        f"{SCALABLE} %e = vector.scalable.extract %s[0] : vector<4xf32> from vector<[4]xf32>",
        "cannot use the type",
    ),
    (
        "vector.scalable.insert",
        f"{SCALABLE} %e = vector.scalable.insert %v, %s[0] : vector<4xf32> into vector<[4]xf32>",
        "cannot use the type",
    ),
    ("vector.step", "%e = vector.step : vector<5000xindex>", "at most 4096"),
]

DEFINITIONS = (
    "Affine/IR/AffineOps",
    "Arith/IR/ArithOps",
    "Complex/IR/ComplexOps",
    "ControlFlow/IR/ControlFlowOps",
    "Index/IR/IndexOps",
    "Math/IR/MathOps",
    "SCF/IR/SCFOps",
    "Vector/IR/VectorOps",
)
PRINTING = """vector.print str "100%\\n"
vector.print %A : vector<2x3xf32>
vector.print %j : i32 punctuation <comma>
vector.print %m : vector<4xi1>
%long = vector.step : vector<40xindex>
vector.print %long : vector<40xindex>"""
TYPE_CAST = f"""%cast = vector.type_cast %mem : {rows.MEMORY} to memref<vector<4x4xf32>>
%whole = memref.load %cast[] : memref<vector<4x4xf32>>
%one = vector.extract %whole[1, 2] : f32 from vector<4x4xf32>
oven.store %one, %data, %t : (f32, !llvm.ptr, index)"""


class Run(NamedTuple):
    table: list[rows.Row]
    source: Path
    simulated: np.ndarray


def written(folder: Path, text: str) -> Path:
    source = folder / "kernel.mlir"
    source.write_text(text)
    return source


def kernel_of(body: str, helpers: str = rows.HELPERS) -> str:
    return f"""{helpers}
func.func @kernel(%data: !llvm.ptr {{oven.name = "data", oven.element = f32}})
    attributes {{oven.kernel}} {{
%thread = oven.thread_id x : i32
%t = arith.index_cast %thread : i32 to index
{rows.with_inputs(body)}
return
}}"""


@pytest.mark.parametrize("definitions", DEFINITIONS)
def test_each_op_has_a_row(definitions: str) -> None:
    texts = [row.text for table in TABLES.values() for row in table]
    named = re.findall(
        r"[\w.]+", " ".join([*texts, PRINTING, TYPE_CAST, *(op for op, _, _ in REFUSED)])
    )
    assert launches.ops_of(definitions) - set(named) == set()


def mismatches(table: list[rows.Row], found: np.ndarray, expected: np.ndarray, exact: bool) -> str:
    def agree(row: rows.Row, a: np.ndarray, b: np.ndarray) -> bool:
        size = np.abs(np.nan_to_num(b, posinf=0, neginf=0)).max(axis=0, keepdims=True)
        return np.allclose(a, b, 0, 0 if exact else row.tolerance * size, equal_nan=True)

    ends = np.cumsum([row.count for row in table])[:-1]
    each = zip(table, np.split(found, ends), np.split(expected, ends), strict=True)
    return "".join(f"{row.text}\n{a}\n{b}\n" for row, a, b in each if not agree(row, a, b))


@pytest.fixture(scope="module", params=TABLES)
def ran(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Run:
    table = TABLES[request.param]
    source = written(tmp_path_factory.mktemp(request.param), rows.kernel(table))
    zeros = np.zeros((sum(row.count for row in table), rows.THREADS))
    return Run(table, source, launches.in_simulator(source, rows.THREADS, zeros))


def test_the_simulator_agrees_with_mlir(ran: Run) -> None:
    wrong = mismatches(ran.table, ran.simulated, rows.reference(ran.table), exact=False)
    assert not wrong, wrong


def test_the_cpu_gives_the_same_bits(ran: Run) -> None:
    found = launches.on_cpu(ran.source, rows.THREADS, np.zeros_like(ran.simulated))
    wrong = mismatches(ran.table, found, ran.simulated, exact=True)
    assert not wrong, wrong


@pytest.mark.slow
def test_the_checker_gives_them_too(ran: Run, tmp_path: Path) -> None:
    asserting = written(tmp_path, rows.kernel(ran.table, asserts=True))
    assert launches.findings(asserting, rows.THREADS, ran.simulated) == []


@pytest.mark.slow
def test_amd_needs_no_library(ran: Run) -> None:
    assert launches.undefined_on_amd(ran.source) == set()


@pytest.mark.slow
def test_the_pipeline_of_oven_opt_gives_the_same_bits(ran: Run) -> None:
    ptx, found = lower_oven_to_nvvm(ran.source, "sm_80"), np.zeros_like(ran.simulated)
    assert assemble_ptx(ptx, "sm_80", "-O0") == {"rows"}
    ptxsim.launch(ptx, "rows", (1, 1, 1), (rows.THREADS, 1, 1), [found])
    wrong = mismatches(ran.table, found, ran.simulated, exact=True)
    assert not wrong, wrong


def test_only_a_gpu_casts_to_a_memref_of_vectors(tmp_path: Path) -> None:
    source = written(tmp_path, kernel_of(TYPE_CAST))
    found = launches.in_simulator(source, 4, np.zeros(4, np.float32))
    assert list(found) == [6 + rows.x_of(t) for t in range(4)]
    line, message = launches.refusal(source, "cpu-portable")
    assert "type_cast" in line and "cannot be lowered for the CPU" in message


@pytest.mark.parametrize(("op", "text", "message"), REFUSED, ids=[row[0] for row in REFUSED])
def test_the_rest_is_refused_at_its_line(op: str, text: str, message: str, tmp_path: Path) -> None:
    for chip in launches.CHIPS:
        line, found = launches.refusal(written(tmp_path, kernel_of(text)), chip)
        assert op in line and message in found


def test_print_has_the_form_of_mlir_runner(tmp_path: Path) -> None:
    source = written(tmp_path, kernel_of(PRINTING))
    assert run("oven", "run", source, "--grid", "1", "--block", "1", "data=zeros:1").startswith(
        "100%\n( ( 0.9375, 3, 3 ), ( 0.3125, 3, 0.9375 ) )\n3, ( 0, 1, 1, 0 )\n"
        f"( {', '.join(map(str, range(40)))} )\n"
    )


def test_math_on_constants_has_the_bits_of_run_time(tmp_path: Path) -> None:
    """The stock passes for views, affine ops and complex numbers would fold it with libm."""
    numbers = np.linspace(0.1, 3, 24, dtype=np.float32)
    body = f"""%line = memref.subview %mem[%row, 0] [1, 4] [1, 1]
      : {rows.MEMORY} to memref<4xf32, strided<[1], offset: ?>>
    %first = affine.load %line[0] : memref<4xf32, strided<[1], offset: ?>>
    %size = complex.abs %z : complex<f32>"""
    for n, number in enumerate(numbers):
        body += f"""
        %at{n} = arith.constant {n} : i32
        %fixed{n} = arith.constant {float(number)!r} : f32
        %loaded{n} = oven.load %data, %at{n} : (!llvm.ptr, i32) -> f32
        %one{n} = math.tan %fixed{n} : f32
        %two{n} = math.tan %loaded{n} : f32
        %same{n} = arith.cmpf oeq, %one{n}, %two{n} : f32
        cf.assert %same{n}, "the bits are the same"
        oven.store %one{n}, %data, %at{n} : (f32, !llvm.ptr, i32)"""
    source = written(tmp_path, kernel_of(body))
    found = launches.on_cpu(source, 1, numbers)
    assert (found != np.tan(numbers.astype(np.float64)).astype(np.float32)).any()
    assert (launches.in_simulator(source, 1, numbers) == found).all()
    assert launches.findings(source, 1, numbers) == []


# In each round one thread leaves a number and returns, and the others add that to their own.
RELAY = """cf.br ^head(%c0, %step : index, f32)
^head(%round: index, %sum: f32):
  %leaves = arith.cmpi eq, %round, %t : index
  cf.cond_br %leaves, ^leave, ^stay
^leave:
  oven.store %sum, %data, %t : (f32, !llvm.ptr, index)
  {leave}
^stay:
  oven.barrier
  %left = oven.load %data, %round : (!llvm.ptr, index) -> f32
  %more = arith.addf %sum, %left : f32
  %next = arith.addi %round, %c1 : index
  %again = arith.cmpi ult, %next, %c5 : index
  cf.cond_br %again, ^head(%next, %more : index, f32), ^last
^last:
  oven.store %more, %data, %t : (f32, !llvm.ptr, index)
  cf.br ^end
^end:"""


@pytest.mark.parametrize("leave", ["return", "cf.br ^end"])
def test_a_thread_that_returns_writes_before_the_next_barrier(leave: str, tmp_path: Path) -> None:
    source, data = written(tmp_path, kernel_of(RELAY.format(leave=leave))), np.zeros(64, np.float32)
    expected = 0.3125 * 2.0 ** np.minimum(np.arange(64), 5)
    assert (launches.on_cpu(source, 64, data) == expected).all()
    assert (launches.in_simulator(source, 64, data) == expected).all()
    assert launches.findings(source, 64, data) == []


# A sum of 64 numbers by halving, in which only some threads add in each round.
HALVING = """%half = arith.constant 32 : index
  cf.br ^head(%half : index)
^head(%span: index):
  %goes_on = arith.cmpi ugt, %span, %c0 : index
  cf.cond_br %goes_on, ^body, ^end
^body:
  %adds = arith.cmpi ult, %t, %span : index
  cf.cond_br %adds, ^add, ^wait
^add:
  %partner = arith.addi %t, %span : index
  %own = oven.load %data, %t : (!llvm.ptr, index) -> f32
  %other = oven.load %data, %partner : (!llvm.ptr, index) -> f32
  %sum = arith.addf %own, %other : f32
  oven.store %sum, %data, %t : (f32, !llvm.ptr, index)
  cf.br ^wait
^wait:
  {barrier}
  %next = arith.shrui %span, %c1 : index
  cf.br ^head(%next : index)
^end:"""


def test_a_loop_of_branches_keeps_its_barrier(tmp_path: Path) -> None:
    data = np.arange(64, dtype=np.float32)
    source = written(tmp_path, kernel_of(HALVING.format(barrier="oven.barrier")))
    assert launches.on_cpu(source, 64, data)[0] == data.sum()
    assert launches.findings(source, 64, data) == []
    source = written(tmp_path, kernel_of(HALVING.format(barrier="")))
    assert {it["kind"] for it in launches.findings(source, 64, data)} == {"race"}


def test_an_aligned_access_is_one_instruction(tmp_path: Path) -> None:
    def ptx(attributes: str) -> str:
        text = f"""func.func @copy(%from: memref<64xf32>, %to: memref<64xf32>, %at: index)
            attributes {{oven.kernel}} {{
          %v = vector.load %from[%at] {attributes} : memref<64xf32>, vector<4xf32>
          vector.store %v, %to[%at] {attributes} : memref<64xf32>, vector<4xf32>
          return
        }}"""
        return run("oven", written(tmp_path, text), "--target", "sm_90", "-o", "-")

    wide = r"(ld|st)\.global\S*\.v[24]"
    assert re.findall(wide, ptx("{alignment = 16}")) == ["ld", "st"]
    assert re.findall(wide, ptx("{alignment = 4}")) == []


def test_a_memref_of_complex_numbers_needs_no_complex_op(tmp_path: Path) -> None:
    ty = "memref<2xcomplex<f32>>"
    text = f"""func.func @copy(%from: {ty}, %to: {ty}) attributes {{oven.kernel}} {{
      memref.copy %from, %to : {ty} to {ty}
      return
    }}"""
    assert "st.global" in run("oven", written(tmp_path, text), "--target", "sm_90", "-o", "-")


def test_what_convert_vector_to_gpu_leaves_behind_is_dropped(tmp_path: Path) -> None:
    matrix, tile = "memref<16x16xf16>", "vector<16x16xf16>"
    maps = ", ".join(f"affine_map<(i, j, k) -> ({axes})>" for axes in ("i, k", "k, j", "i, j"))
    whole = "%m[%c0, %c0]", "{in_bounds = [true, true]}"
    text = f"""func.func @square(%m: {matrix}) attributes {{oven.kernel}} {{
      %c0 = arith.constant 0 : index
      %pad = arith.constant 0.0 : f16
      %a = vector.transfer_read {whole[0]}, %pad {whole[1]} : {matrix}, {tile}
      %b = vector.transfer_read {whole[0]}, %pad {whole[1]} : {matrix}, {tile}
      %c = vector.transfer_read {whole[0]}, %pad {whole[1]} : {matrix}, {tile}
      %d = vector.contract {{indexing_maps = [{maps}],
        iterator_types = ["parallel", "parallel", "reduction"]}} %a, %b, %c
        : {tile}, {tile} into {tile}
      vector.transfer_write %d, {whole[0]} {whole[1]} : {tile}, {matrix}
      return
    }}"""
    source = written(tmp_path, run("oven-opt", "--convert-vector-to-gpu", stdin=text))
    assert "vector.contract" in source.read_text()
    imported = run("oven-opt", source, "--oven-outline-kernels", "--oven-import-vectors=chip=sm_90")
    assert "subgroup_mma_compute" in imported and "memref.load" not in imported
