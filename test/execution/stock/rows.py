"""Turns rows of stock ops into one kernel, and into a host program for `mlir-runner`.

A row computes `%r` from the values in `INPUTS`, which differ from thread to thread.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from ..toolchain import run
from .launches import LLVM

THREADS = 8
MEMORY = "memref<4x4xf32>"

# Each follows those that it uses. `%t` is the thread.
INPUTS = {
    **{f"%c{n}": f"arith.constant {n} : index" for n in range(9)},
    "%k": "arith.index_cast %t : index to i32",
    "%three": "arith.constant 3 : i32",
    "%big": "arith.constant -1640531527 : i32",
    "%i": "arith.muli %k, %big : i32",
    "%odd": "arith.ori %k, %three : i32",
    "%j": "arith.subi %three, %k : i32",
    "%p": "arith.index_cast %i : i32 to index",
    "%q": "arith.addi %t, %c1 : index",
    "%b": "arith.trunci %k : i32 to i1",
    "%low": "arith.cmpi ult, %t, %c5 : index",
    "%bit": "arith.remui %t, %c2 : index",
    "%row": "arith.remui %t, %c4 : index",
    "%step": "arith.constant 0.3125 : f32",
    "%f": "arith.sitofp %j : i32 to f32",
    "%x": "arith.mulf %f, %step : f32",
    "%y": "arith.uitofp %odd : i32 to f32",
    "%d": "arith.extf %x : f32 to f64",
    "%h": "arith.truncf %x : f32 to f16",
    "%z": "complex.create %x, %y : complex<f32>",
    "%zz": "complex.create %step, %x : complex<f32>",
    "%v": "vector.from_elements %x, %y, %f, %step : vector<4xf32>",
    "%w": "vector.from_elements %y, %step, %x, %f : vector<4xf32>",
    "%u": "vector.from_elements %f, %y : vector<2xf32>",
    "%n": "vector.from_elements %i, %j, %odd, %k : vector<4xi32>",
    "%at": "vector.from_elements %c3, %bit, %c2, %c8 : vector<4xindex>",
    "%no": "arith.constant false",
    "%yes": "arith.constant true",
    "%m": "vector.from_elements %b, %low, %yes, %no : vector<4xi1>",
    "%A": "vector.from_elements %x, %y, %f, %step, %y, %x : vector<2x3xf32>",
    "%B": "vector.from_elements %f, %step, %y, %x, %x, %y : vector<3x2xf32>",
    "%C": "vector.from_elements %y, %f, %x, %step : vector<2x2xf32>",
    "%M": "vector.create_mask %bit, %row : vector<2x3xi1>",
    "%mem": f"memref.alloca() : {MEMORY}\nfunc.call @fill(%mem, %x) : ({MEMORY}, f32) -> ()",
}

HELPERS = f"""
func.func private @fill(%mem: {MEMORY}, %x: f32) {{
  affine.for %i = 0 to 16 {{
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    %e = arith.addf %f, %x : f32
    affine.store %e, %mem[%i floordiv 4, %i mod 4] : {MEMORY}
  }}
  return
}}"""


def x_of(thread: int) -> float:
    return (3 - thread) * 0.3125


@dataclass(frozen=True)
class Row:
    """Without a `type`, the result is all of `%mem`."""

    text: str
    type: str = ""
    tolerance: float = 0
    # For an op that MLIR cannot run: the result in a thread.
    expected: Callable[[int], ArrayLike] | None = None

    @property
    def count(self) -> int:
        """The numbers in its result."""
        if self.type.startswith("complex"):
            return 2
        return prod(map(int, re.findall(r"(\d+)x", self.type or MEMORY)))

    @property
    def doubles(self) -> str:
        return f"vector<{self.count}xf64>"

    @property
    def body(self) -> str:
        """It returns `%r` as `doubles`."""
        text, ty, count = self.text, self.type or "vector<16xf32>", self.count
        if not self.type:
            text += f"\n%line_ = memref.collapse_shape %mem [[0, 1]] : {MEMORY} into memref<16xf32>"
            text += f"\n%r = vector.load %line_[%c0] : memref<16xf32>, {ty}"
        elif not re.search(r"%r\b", text):
            text = f"%r = {text}"
        element = re.findall(r"index|[if]\d+", ty)[0]
        flat = f"vector<{count}x{element}>"
        if ty.startswith("complex"):
            text += f"\n%re_ = complex.re %r : {ty}\n%im_ = complex.im %r : {ty}"
            text += f"\n%flat_ = vector.from_elements %re_, %im_ : {flat}"
        else:
            op = "shape_cast" if ty.startswith("vector") else "broadcast"
            text += f"\n%flat_ = vector.{op} %r : {ty} to {flat}"
        if element == "index":
            text += f"\n%long_ = arith.index_cast %flat_ : {flat} to vector<{count}xi64>"
            text += f"\n%all_ = arith.sitofp %long_ : vector<{count}xi64> to {self.doubles}"
        else:
            usual = "sitofp" if element[0] == "i" else "extf"
            op = {"f64": "bitcast", "i1": "uitofp"}.get(element, usual)
            text += f"\n%all_ = arith.{op} %flat_ : {flat} to {self.doubles}"
        return with_inputs(f"{text}\nreturn %all_ : {self.doubles}")


def with_inputs(text: str) -> str:
    for name, definition in reversed(INPUTS.items()):
        if re.search(rf"{name}\b", text):
            text = f"{name} = {definition}\n{text}"
    return text


def _functions(rows: Sequence[Row]) -> str:
    return HELPERS + "".join(
        f"\nfunc.func private @row{n}(%t: index) -> {row.doubles} {{\n{row.body}\n}}"
        for n, row in enumerate(rows)
    )


def _results(rows: Sequence[Row]) -> tuple[str, list[str]]:
    """Calls of all rows, and the names of the numbers that they give."""
    calls = "".join(
        f"""
  %r{n} = func.call @row{n}(%t) : (index) -> {row.doubles}
  %each{n}:{row.count} = vector.to_elements %r{n} : {row.doubles}"""
        for n, row in enumerate(rows)
    )
    return calls, [f"%each{n}#{at}" for n, row in enumerate(rows) for at in range(row.count)]


def kernel(rows: Sequence[Row], asserts: bool = False) -> str:
    """It writes each number to a line of `data`, or else asserts that all are there."""
    body, numbers = _results(rows)
    array = f"!oven.array<{len(numbers)}xf64, private>"
    for n, number in enumerate(numbers):
        body += f"""
  %at{n} = arith.constant {n} : i32
  oven.store {number}, %all, %at{n} : (f64, {array}, i32)"""
    checking = """%stored = oven.load %data, %at : (!llvm.ptr, index) -> f64
    %same = arith.cmpf ueq, %number, %stored : f64
    cf.assert %same, "the number is the expected one\""""
    return f"""{_functions(rows)}
func.func @rows(%data: !llvm.ptr {{oven.name = "data", oven.element = f64}})
    attributes {{oven.kernel, oven.block = array<i32: {THREADS}, 1, 1>}} {{
  %thread = oven.thread_id x : i32
  %t = arith.index_cast %thread : i32 to index
  %all = oven.local : {array}{body}
  affine.for %n = 0 to {len(numbers)} {{
    %at = affine.apply affine_map<(n)[t] -> (n * {THREADS} + t)>(%n)[%t]
    %number = oven.load %all, %n : ({array}, index) -> f64
    {checking if asserts else "oven.store %number, %data, %at : (f64, !llvm.ptr, index)"}
  }}
  return
}}"""


STOCK_PASSES = """
func.func(lower-vector-mask,lower-vector-multi-reduction),affine-expand-index-ops,lower-affine,
convert-vector-to-scf{full-unroll},expand-strided-metadata,lower-affine,convert-complex-to-standard,
math-expand-ops{ops=clampf},convert-math-to-funcs,convert-vector-to-llvm,convert-math-to-llvm,
convert-math-to-libm,convert-scf-to-cf,convert-vector-to-llvm,convert-to-llvm,
reconcile-unrealized-casts"""


def reference(rows: Sequence[Row]) -> np.ndarray:
    """Each number of each row, by thread, from MLIR's own lowering for the host."""
    stock = [row for row in rows if not row.expected]
    body, numbers = _results(stock)
    for n, number in enumerate(numbers):
        body += f"\n%bits{n} = arith.bitcast {number} : f64 to i64\nvector.print %bits{n} : i64"
    main = f"func.func @main() {{ affine.for %t = 0 to {THREADS} {{ {body} }} return }}"
    passes = f"--pass-pipeline=builtin.module({''.join(STOCK_PASSES.split())})"
    lowered = run("mlir-opt", passes, stdin=f"{_functions(stock)}\n{main}")
    library = f"--shared-libs={LLVM}/lib/libmlir_c_runner_utils.so"
    printed = run("mlir-runner", "--O0", "--entry-point-result=void", library, stdin=lowered)
    lines = iter(np.array(printed.split(), np.int64).view(np.float64).reshape(THREADS, -1).T)

    def results(row: Row) -> np.ndarray:
        if row.expected:
            return np.array([np.ravel(row.expected(t)) for t in range(THREADS)], np.float64).T
        return np.array([next(lines) for _ in range(row.count)])

    return np.ascontiguousarray(np.concatenate([results(row) for row in rows]))
