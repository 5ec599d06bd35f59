"""Every op of the dialects that compute runs rightly by every route, or gets an error at its line."""

import re
from pathlib import Path

import numpy as np
import pytest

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
    ("vector.type_cast", f"%e = vector.type_cast %mem : {rows.MEMORY} to memref<vector<4x4xf32>>", "not supported"),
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


def written(folder: Path, text: str) -> Path:
    source = folder / "kernel.mlir"
    source.write_text(text)
    return source


def kernel_of(body: str, helpers: str = rows.HELPERS) -> str:
    return f"""{helpers}
func.func @kernel(%data: !llvm.ptr {{oven.name = "data", oven.element = f32}}) attributes {{oven.kernel}} {{
%thread = oven.thread_id x : i32
%t = arith.index_cast %thread : i32 to index
{rows.with_inputs(body)}
return
}}"""


@pytest.mark.parametrize("definitions", DEFINITIONS)
def test_each_op_has_a_row(definitions: str) -> None:
    texts = [row.text for table in TABLES.values() for row in table]
    named = re.findall(r"[\w.]+", " ".join([*texts, PRINTING, *(op for op, _, _ in REFUSED)]))
    assert launches.ops_of(definitions) - set(named) == set()


def mismatches(table: list[rows.Row], found: np.ndarray, expected: np.ndarray, exact: bool) -> str:
    def agree(row: rows.Row, a: np.ndarray, b: np.ndarray) -> bool:
        size = np.abs(np.nan_to_num(b, posinf=0, neginf=0)).max(axis=0, keepdims=True)
        return np.allclose(a, b, 0, 0 if exact else row.tolerance * size, equal_nan=True)

    ends = np.cumsum([row.count for row in table])[:-1]
    each = zip(table, np.split(found, ends), np.split(expected, ends), strict=True)
    return "".join(f"{row.text}\n{a}\n{b}\n" for row, a, b in each if not agree(row, a, b))


@pytest.mark.parametrize("name", TABLES)
def test_rows_agree_with_mlir_on_every_route(name: str, tmp_path: Path) -> None:
    table = TABLES[name]
    expected, source = rows.reference(table), written(tmp_path, rows.kernel(table))
    on_cpu = launches.on_cpu(source, rows.THREADS, np.zeros_like(expected))
    assert not (wrong := mismatches(table, on_cpu, expected, exact=False)), wrong
    simulated = launches.in_simulator(source, rows.THREADS, np.zeros_like(expected))
    assert not (wrong := mismatches(table, simulated, on_cpu, exact=True)), wrong
    assert launches.undefined_on_amd(source) == set()
    asserting = written(tmp_path, rows.kernel(table, asserts=True))
    assert launches.findings(asserting, rows.THREADS, on_cpu) == []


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
    body = f"""%line = memref.subview %mem[%row, 0] [1, 4] [1, 1] : {rows.MEMORY} to memref<4xf32, strided<[1], offset: ?>>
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


def test_an_aligned_access_is_one_instruction(tmp_path: Path) -> None:
    def ptx(attributes: str) -> str:
        text = f"""func.func @copy(%from: memref<64xf32>, %to: memref<64xf32>, %at: index) attributes {{oven.kernel}} {{
          %v = vector.load %from[%at] {attributes} : memref<64xf32>, vector<4xf32>
          vector.store %v, %to[%at] {attributes} : memref<64xf32>, vector<4xf32>
          return
        }}"""
        return run("oven", written(tmp_path, text), "--target", "sm_90", "-o", "-")

    wide = r"(ld|st)\.global\S*\.v[24]"
    assert re.findall(wide, ptx("{alignment = 16}")) == ["ld", "st"]
    assert re.findall(wide, ptx("{alignment = 4}")) == []
