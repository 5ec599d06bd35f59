"""What only the CPU does with tiles: its micro-kernels, and the buffers that tiles share."""

import ctypes
import os
import random
from string import Template
from types import SimpleNamespace

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn

from . import avx512_shapes
from .case import Case, Output, poison
from .check import check
from .cpu import TARGETS, can_run, on_cpu
from .toolchain import attempt, run

SEEDS = range(*map(int, os.environ.get("OVEN_SEEDS", "0:5").split(":")))
TYPES = {"f32": np.float32, "bf16": bfloat16, "f16": np.float16}

fmaf = ctypes.CDLL("libm.so.6").fmaf
fmaf.restype, fmaf.argtypes = ctypes.c_float, [ctypes.c_float] * 3

PRODUCT = Template("""
import oven.language as ol

T, (M, N, K) = ol.$factor, $shape

@ol.kernel(block=64)
def product(a: ol.ptr[T], b: ol.ptr[T], c: ol.ptr, out: ol.ptr, sums: ol.ptr, steps: int):
    total = ol.load_tile((M, N), c, 0, N)
    for step in range(steps):
        left = ol.load_tile($left, a, step * M * K, $left[1])
        right = ol.load_tile($right, b, step * K * N, $right[1])
        ol.mma(total, left, right, trans_a=$trans_a, trans_b=$trans_b)
    ol.store_tile(total, out, 0, N)
    ol.store_tile(ol.row_sum(total), sums, 0, 1)
""")


def case_of(source, kernel, arguments, block=(64, 1, 1), blocks=1):
    return Case(source=source, kernel=kernel, grid=(blocks, 1, 1), block=block, arguments=arguments)


def sums_of_rows(rows):
    """In the order of `oven.reduce_rows`."""
    while rows.shape[1] > 1:
        half = 1 << (rows.shape[1] - 1).bit_length() - 1
        lower, upper = rows[:, :half].copy(), rows[:, half:]
        lower[:, : upper.shape[1]] += upper
        rows = lower
    return rows


def product_case(folder, factor, a, b, c, transposed=(False, False), by_pairs=False):
    """`a` and `b` have a factor for each step. The C library's `fmaf` adds the terms."""
    a, b, total = a.astype(TYPES[factor]), b.astype(TYPES[factor]), c
    for left, right in zip(np.float32(a), np.float32(b), strict=True):
        for k in np.arange(len(right)) ^ by_pairs:
            total = np.vectorize(fmaf, [np.float32])(left[:, k, None], right[k], total)
    shape = *c.shape, a.shape[2]
    a, b = (it.mT.copy() if turns else it for it, turns in zip((a, b), transposed, strict=True))
    source = folder / "product.py"
    flags = dict(trans_a=transposed[0], trans_b=transposed[1], left=a.shape[1:], right=b.shape[1:])
    source.write_text(PRODUCT.substitute(flags, factor=factor, shape=shape))
    arguments = a, b, c, Output(total), Output(sums_of_rows(total)), np.int32(len(a))
    return case_of(source, "product", arguments)


def random_operands(m, n, k):
    normal = np.random.default_rng(m).standard_normal
    return [normal(shape, np.float32) for shape in ((3, m, k), (3, k, n), (m, n))]


@pytest.mark.parametrize("target", [*TARGETS, "shapes of avx512"])
@pytest.mark.parametrize(
    "factor, shape, transposed",
    [
        ("f32", (13, 70, 17), (False, True)),
        ("bf16", (17, 20, 16), (True, False)),
        pytest.param("f16", (7, 1, 33), (False, False), marks=pytest.mark.slow),
        pytest.param("f32", (8, 64, 80), (True, True), marks=pytest.mark.slow),
    ],
)
def test_terms_are_added_in_order(factor, shape, transposed, target, tmp_path):
    if target in TARGETS and not can_run(target):
        pytest.skip(f"this machine cannot run {target}")
    case = product_case(tmp_path, factor, *random_operands(*shape), transposed)
    if target in TARGETS:
        check(case, on_cpu(target))
    else:
        check(case, avx512_shapes.on_this_processor(avx512_shapes.llvm_ir(case.source), tmp_path))


@pytest.mark.parametrize("factor", ["f32", "bf16"])
def test_without_an_instruction_each_term_is_still_rounded_once(factor, tmp_path):
    """On the diagonal, a sum in `f64` would be a tie that the exact one is not, or leave `f32`."""
    above, below, tiny = 1 + 2**-23, 1 - 2**-23, 2**-149
    terms = [
        (above, below * 2**-24, above),
        (above, below * -(2**-24), above),
        (above * 2**-75, below * 2**-75, 2**-127 + tiny),
        (above * 2**52, below * 2**51, np.finfo(np.float32).max),
        (2**-75, 2**-75, tiny),
        (2**64, 2**64, -(2.0**127)),
        (np.inf, 0, 1),
        (0, -1, -0.0),
    ]
    x, y, z = np.float32(terms).T
    with np.errstate(all="ignore"):
        case = product_case(tmp_path, factor, x[None, :, None], y[None, None], np.tile(z, (8, 1)))
    check(case, on_cpu("cpu-portable"))


@pytest.mark.parametrize(
    "shape, transposed",
    [
        ((13, 40, 6), (False, False)),
        ((20, 33, 34), (True, True)),
        pytest.param((5, 1, 8), (False, False), marks=pytest.mark.slow),
    ],
)
def test_dot_products_of_bf16_against_a_model_of_the_instruction(shape, transposed, tmp_path):
    case = product_case(tmp_path, "bf16", *random_operands(*shape), transposed, by_pairs=True)
    module = avx512_shapes.llvm_ir(case.source, has_dot_products=True)
    check(case, avx512_shapes.on_this_processor(module, tmp_path))
    flags = "-O1", "-mtriple=x86_64", "-mcpu=x86-64-v4", "-mattr=+avx512bf16"
    assert "vdpbf16ps" in run("llc", *flags, stdin=module)


EVERY_OP = Template("""
import oven.language as ol

T, S, M, N = $element, ol.$sum, 19, 70

@ol.kernel(block=$block)
def every_op(p: ol.ptr[T], moved: ol.ptr[T], sums: ol.ptr[S], fill: T, rows: int):
    s = ol.smem((M, N), dtype=T)
    ol.copy_tile(s, p, 0, N, rows, N - 3, fill=fill)
    ol.commit_copies()
    ol.wait_copies()
    ol.barrier()
    t = ol.load_tile((M, N), s, (0, 0))
    ol.store_tile(t.T, moved, 0, M)
    ol.store_tile(t[::-1, 2:], moved, M * N, N - 2)
    if T != bool:
        total = ol.zeros((M, M), S)
        ol.mma(total, ol.load_tile((M, N), p, 0, N), s, trans_b=True)
        ol.store_tile(total, sums, 0, M)
    if $reduces:
        ol.store_tile(S(ol.row_max(t)) + S(ol.row_min(t)) * 3 + S(ol.row_sum(t)), sums, M * M, 1)
""")
ELEMENTS = [
    ("bool", np.bool_, "i32", np.int32),
    ("f8e4m3", float8_e4m3fn, "f32", np.float32),
    ("u8", np.uint8, "i64", np.int64),
    ("i8", np.int8, "i32", np.int32),
    ("i16", np.int16, "i32", np.int32),
    ("i64", np.int64, "i64", np.int64),
    ("f16", np.float16, "f64", np.float64),
    ("bf16", bfloat16, "f32", np.float32),
    ("f64", np.float64, "f64", np.float64),
]


@pytest.mark.parametrize("target", ["cpu", pytest.param("cpu-portable", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "number",
    [
        pytest.param(number, id=it[0], marks=[pytest.mark.slow] * (number > 2))
        for number, it in enumerate(ELEMENTS)
    ],
)
def test_every_type_is_moved_multiplied_and_reduced(number, target, tmp_path):
    element, dtype, total, wide = ELEMENTS[number]
    block, reduces = [32, 128, 7][number % 3], number > 1
    source = tmp_path / "every_op.py"
    name = element if element == "bool" else f"ol.{element}"
    source.write_text(EVERY_OP.substitute(element=name, sum=total, block=block, reduces=reduces))
    p = np.random.default_rng(number).integers(-3, 4, (19, 70)).astype(dtype)
    t = np.full_like(p, 1)
    t[:17, :67] = p[:17, :67]
    sums, exact = poison(19 * 20, wide), t.astype(wide)
    if element != "bool":
        sums[: 19 * 19] = (p.astype(wide) @ exact.T).ravel()
    if reduces:
        sums[19 * 19 :] = exact.max(1) + exact.min(1) * 3 + exact.sum(1).astype(dtype).astype(wide)
    moved = np.concatenate([t.T.ravel(), t[::-1, 2:].ravel()])
    arguments = p, Output(moved), Output(sums), dtype(1), np.int32(17)
    check(case_of(source, "every_op", arguments, (block, 1, 1)), on_cpu(target))


NAMES = "a", "b", "c", "d"
FORMULAS = """\
{0} + {1} * 3
{0} @ {1}
{0} + {1} @ {2}.T
{0}.T @ {0} + {0}
{0}.T
{0}[::-1] - {1}
{0} - {1}.max(1, keepdims=True)
{0}.sum(0) + {1}
ol.where({0} > {1}, {2}, {0}[two])
{0}[:, 1][:, None] + ol.zeros((N, N), ol.i32)
ol.zeros((N, N), ol.i32) + two
{0} + {1}[1, two]
{0}""".splitlines()


def statements(pick, depth):
    """Lines that pass tiles round loops and through branches."""
    for _ in range(pick([2, 3])):
        kind, (x, y, z) = pick(range(7 if depth else 3)), (pick(NAMES) for _ in range(3))
        inside = [f"    {line}" for line in statements(pick, depth - 1)] if kind > 2 else []
        if kind < 2:
            yield f"{x} = {pick(FORMULAS).format(*(pick(NAMES) for _ in range(3)))}"
        elif kind == 2:
            yield f"{x}, {y}, {z} = {y}, {z}, {x}"
        elif kind == 3:
            yield from [f"for _ in range(two + {pick([-2, 0, 1])}):", *inside]
        elif kind == 4:
            yield from [f"n{depth} = 0", f"while n{depth} * n{depth} < two:", *inside]
            yield f"    n{depth} += 1"
        else:
            yield from [f"if {x}[0, 1] & 1:", *inside]
            yield from ["else:", *(f"    {it}" for it in statements(pick, depth - 1))] * (kind == 6)


@pytest.mark.parametrize("seed", SEEDS)
def test_tiles_in_random_control_flow(seed, tmp_path):
    pick = random.Random(seed).choice
    block, size = [(64, 1, 1), (3, 2, 1), (50, 1, 1), (16, 8, 1)][seed % 4], pick([5, 16, 32, 37])
    lines = [*statements(pick, 2), *statements(pick, 2)]
    given = np.random.default_rng(seed).integers(-9, 9, (len(NAMES), size, size), np.int32)
    ol = SimpleNamespace(where=np.where, zeros=np.zeros, i32=np.int32)
    names = dict(zip(NAMES, given, strict=True), ol=ol, N=size, two=2)
    exec("\n".join(lines).replace(".sum(0)", ".sum(0, ol.i32)"), names)
    wanted = np.array([names[name] for name in NAMES])

    places = list(enumerate(NAMES))
    lines[:0] = (f"{name} = ol.load_tile((N, N), p, {i} * N * N, N)" for i, name in places)
    lines += (f"ol.store_tile({name}, out, {i} * N * N, N)" for i, name in places)
    if seed % 3 == 1:  # The other warps are then at work too.
        lines += ["ol.barrier()", "ol.atomic_add(out, 0, a[1, 1])"]
        wanted[0, 0, :1] += wanted[0, 1, 1:2] * int(np.prod(block))
    source = tmp_path / "flow.py"
    source.write_text(
        f"import oven.language as ol\nN = {size}\n@ol.kernel(block={block})\n"
        "def flow(p: ol.ptr[ol.i32], out: ol.ptr[ol.i32], two: int):\n"
        + "".join(f"    {line}\n" for line in lines)
    )
    check(case_of(source, "flow", (given, Output(wanted), np.int32(2)), block), on_cpu("cpu"))


AMONG_THREADS = """
import oven.language as ol

@ol.kernel(block=64)
def across_a_strided_loop(p: ol.ptr, out: ol.ptr, n: int):
    at = ol.get_bid_x() * 32 + ol.arange(32)
    kept = p[at]
    for i in range(ol.get_bid_x() * 64 + ol.get_tid_x(), n, ol.get_gdim_x() * 64):
        out[n + i] = p[i]
    out[at] = kept

@ol.kernel
def copy_in_any_block(p: ol.ptr, out: ol.ptr, n: int):
    s = ol.smem((4, 8))
    ol.copy_tile(s, p, ol.get_bid_x() * 32, 8)
    ol.commit_copies()
    ol.wait_copies()
    ol.barrier()
    if ol.get_tid_x() >= 32:
        out[ol.get_bid_x() * 32 + ol.get_tid_x() - 32] = ol.load(s, ol.get_tid_x() - 32)
"""


@pytest.mark.parametrize("kernel", ["across_a_strided_loop", "copy_in_any_block"])
def test_tiles_beside_the_work_of_single_threads(kernel, tmp_path):
    source, p = tmp_path / "among_threads.py", np.arange(1 << 16, dtype=np.float32)
    source.write_text(AMONG_THREADS)
    out = poison(2 * p.size, np.float32)
    out[: 256 * 32] = p[: 256 * 32]
    if kernel == "across_a_strided_loop":
        out[p.size :] = p
    check(case_of(source, kernel, (p, Output(out), np.int32(p.size)), blocks=256), on_cpu("cpu"))


IN_PLACE = Template("""
import oven.language as ol

@ol.kernel(block=$block)
def in_place(a: ol.ptr[ol.f64], c: ol.ptr[ol.f64]):
    t = ol.load_tile((9, 9), a, 0, 9)
    ol.store_tile(ol.dot(t, t, ol.load_tile((9, 9), c, 0, 9)), c, 0, 9)
""")


@pytest.mark.parametrize(
    "block, target", [("32", "cpu"), ("(8, 2)", "cpu"), ("16", "cpu-portable")]
)
def test_a_block_of_one_warp_does_each_op_once(block, target, tmp_path):
    """Nothing here goes element by element, so only the routines ask for a gang to be a warp."""
    source = tmp_path / "in_place.py"
    source.write_text(IN_PLACE.substitute(block=block))
    given = "a=arange:81", "c=ones:81", "--save", tmp_path
    run("oven", "run", source, "--grid", "1", "--target", target, *given)
    a = np.arange(81).reshape(9, 9)
    assert (np.load(tmp_path / "c.npy") == (a @ a + 1).ravel()).all()


INDICES = """
import oven.language as ol

@ol.kernel(block=64)
def indices(p: ol.ptr[ol.i32], out: ol.ptr[ol.i32], n: int):
    starts = ol.load_tile((5, 1), p, 0, 1)
    at = starts * 40 + ol.arange(40)
    inside, total = at < n, ol.zeros((5, 40), ol.i32)
    for _ in range(n // 50):
        starts = starts * 3 + 1
        total += ol.load(p, at, mask=inside) + starts
    ol.store(total, out, at, mask=inside)
"""


def test_indices_are_computed_again_from_what_they_were_made_of(tmp_path):
    source, p = tmp_path / "indices.py", np.arange(190, dtype=np.int32)
    source.write_text(INDICES)
    row, p[:5] = p // 40, [3, 0, 4, 2, 1]
    wanted = 3 * p + row * (3 + 9 + 27) + (1 + 4 + 13)
    check(case_of(source, "indices", (p, Output(wanted), np.int32(190))), on_cpu("cpu"))


OWN_INDEX = """
func.func @own_index(%p: !llvm.ptr, %out: !llvm.ptr)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %column = oven.load_tile %p, %zero, %one, %four, %one
      : (!llvm.ptr, i32, i32, i32, i32) -> tensor<4x1xi32>
  %t = oven.broadcast %column : (tensor<4x1xi32>) -> tensor<4x2xi32>
  %other = oven.load_tile %p, %four, %one, %four, %one
      : (!llvm.ptr, i32, i32, i32, i32) -> tensor<4x1xi32>
  %zeros = arith.constant dense<0> : tensor<4x2xi32>
  %taken = oven.take %t, %t, %zeros
      : (tensor<4x2xi32>, tensor<4x2xi32>, tensor<4x2xi32>) -> tensor<4x2xi32>
  oven.store_tile %taken, %out, %zero, %one, %four, %one
      : (tensor<4x2xi32>, !llvm.ptr, i32, i32, i32, i32)
  return
}
"""


def test_a_tile_that_is_both_stored_and_computed_again_keeps_its_operand(tmp_path):
    source = tmp_path / "own_index.mlir"
    source.write_text(OWN_INDEX)
    printed = run("oven", "run", source, "--grid", "1", "arg0=arange:8", "arg1=zeros:4")
    assert "[0, 1, 2, 3]" in printed


DIVISION = """
func.func @divide(%p: !llvm.ptr, %out: !llvm.ptr)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %t = oven.load_tile %p, %one, %one, %three, %one
      : (!llvm.ptr, i32, i32, i32, i32) -> tensor<3x1xi64>
  %hundreds = arith.constant dense<100> : tensor<3x1xi64>
  %q = arith.divsi %hundreds, %t : tensor<3x1xi64>
  oven.store_tile %q, %out, %one, %one, %three, %one
      : (tensor<3x1xi64>, !llvm.ptr, i32, i32, i32, i32)
  return
}
"""


def test_nothing_is_divided_by_the_padding(tmp_path):
    source = tmp_path / "divide.mlir"
    source.write_text(DIVISION)
    printed = run("oven", "run", source, "--grid", "1", "arg0=arange:4", "arg1=zeros:4")
    assert "[0, 100, 50, 33]" in printed


@pytest.mark.parametrize(
    "start, stride, words",
    [
        (0, 21, "`p[66]`"),
        (59, -20, "`p[-1]`"),
        (64, 0, "`p[67]`"),
        (0, 10**12, "`p[3000000000003]`"),
    ],
)
def test_a_window_is_tested_at_its_furthest_elements(start, stride, words, tmp_path):
    source = tmp_path / "window.py"
    source.write_text(
        "import oven.language as ol\n@ol.kernel(block=128)\n"
        "def window(p: ol.ptr, start: int, stride: ol.i64):\n"
        "    ol.store_tile(ol.load_tile((4, 4), p, start, stride), p, 0, 4)\n"
    )
    given = "p=zeros:66", f"start={start}", f"stride={stride}"
    done = attempt("oven", "run", source, "--grid", "1", *given)
    assert done.returncode == 1 and "window.py:4:19: out of bounds" in done.stderr
    assert f"it reads {words}, but `p` has 66 elements" in done.stderr


def test_a_copy_to_a_missing_slice_is_a_write(tmp_path):
    source = tmp_path / "stages.py"
    source.write_text(
        "import oven.language as ol\n@ol.kernel(block=64)\n"
        "def stages(p: ol.ptr, stage: int):\n"
        "    s = ol.smem((2, 4, 4))\n"
        "    ol.copy_tile(s[stage], p, 0, 4)\n"
    )
    done = attempt("oven", "run", source, "--grid", "1", "p=zeros:16", "stage=2")
    assert done.returncode == 1 and "it writes `s[2]`, but dimension 0 of `s` has 2" in done.stderr
