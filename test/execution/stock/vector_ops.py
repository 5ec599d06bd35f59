"""A row for each op of `vector`."""

import numpy as np

from .rows import MEMORY, Row, x_of

V, V2, V4, M = "vector<4xf32>", "vector<2xf32>", "vector<4xi1>", "vector<2x3xi1>"
A, B, C = "vector<2x3xf32>", "vector<3x2xf32>", "vector<2x2xf32>"


def to(text: str, ty: str) -> Row:
    """A row whose text ends with its type."""
    return Row(f"vector.{text} {ty}", ty)


def contraction(maps: str, iterators: str) -> str:
    dimensions = ", ".join("ijk"[: len(iterators)])
    each = ", ".join(f"affine_map<({dimensions}) -> ({', '.join(it)})>" for it in maps.split(","))
    types = ", ".join({"p": '"parallel"', "r": '"reduction"'}[it] for it in iterators)
    return f"vector.contract {{indexing_maps = [{each}], iterator_types = [{types}]}}"


def permuted(results: str, more: str = "") -> str:
    return f"{{permutation_map = affine_map<(i, j) -> ({results})>{more}}}"


def scan(inclusive: bool) -> Row:
    def expected(thread: int) -> np.ndarray:
        rows = np.array([[thread, 1, 2], [3, 4, 5]])
        return np.cumsum(rows if inclusive else np.c_[[10, 20], rows[:, :2]], axis=1)

    text = f"""%fixed = arith.constant dense<[[0, 1, 2], [3, 4, 5]]> : vector<2x3xi32>
    %e = vector.insert %k, %fixed[0, 0] : i32 into vector<2x3xi32>
    %first = arith.constant dense<[10, 20]> : vector<2xi32>
    %r, %last = vector.scan <add>, %e, %first
        {{inclusive = {str(inclusive).lower()}, reduction_dim = 1}}
        : vector<2x3xi32>, vector<2xi32>"""
    return Row(text, "vector<2x3xi32>", expected=expected)


REARRANGING = [
    to("broadcast %x : f32 to", A),
    to(f"broadcast %u : {V2} to", B),
    Row(
        f"%e = vector.shape_cast %u : {V2} to vector<2x1xf32>\n"
        f"%r = vector.broadcast %e : vector<2x1xf32> to {A}",
        A,
    ),
    Row(
        "%e = vector.broadcast %x : f32 to vector<f32>\n"
        "%r = vector.extract %e[] : f32 from vector<f32>",
        "f32",
    ),
    to(f"shape_cast %A : {A} to", B),
    to(f"transpose %A, [1, 0] : {A} to", B),
    Row(
        f"""%e = vector.broadcast %A : {A} to vector<2x2x3xf32>
        %r = vector.transpose %e, [2, 0, 1] : vector<2x2x3xf32> to vector<3x2x2xf32>""",
        "vector<3x2x2xf32>",
    ),
    Row(f"vector.extract %A[1] : vector<3xf32> from {A}", "vector<3xf32>"),
    Row(f"vector.extract %A[1, %bit] : f32 from {A}", "f32"),
    to(f"insert %u, %B[1] : {V2} into", B),
    to("insert %y, %A[0, %bit] : f32 into", A),
    to(
        f"extract_strided_slice %A {{offsets = [0, 1], sizes = [2, 2], strides = [1, 1]}} : {A} to",
        C,
    ),
    to(f"insert_strided_slice %u, %A {{offsets = [1, 1], strides = [1]}} : {V2} into", A),
    Row(f"vector.shuffle %v, %u [5, 0, 3] : {V}, {V2}", "vector<3xf32>"),
    Row(f"vector.shuffle %B, %C [4, 1] : {B}, {C}", C),
    to(f"interleave %A, %A : {A} ->", "vector<2x6xf32>"),
    Row(f"%even, %r = vector.deinterleave %v : {V} -> {V2}", V2),
    to("bitcast %n : vector<4xi32> to", "vector<16xi8>"),
    to(f"bitcast %C : {C} to", "vector<2x1xf64>"),
    Row(f"%e:4 = vector.to_elements %v : {V}\n%r = vector.from_elements %e#3, %e#0 : {V2}", V2),
    to("step :", "vector<5xindex>"),
    to("create_mask %t, %row :", M),
    to("constant_mask [1, 2] :", M),
]

MATMUL = f"{contraction('ik,kj,ij', 'ppr')} %A, %B, %C : {A}, {B} into {C}"
ARITHMETIC = [
    to("fma %A, %A, %A :", A),
    *[
        to(f"reduction <{kind}>, %v : {V} into", "f32")
        for kind in "add mul minnumf maxnumf minimumf maximumf".split()
    ],
    *[
        to(f"reduction <{kind}>, %n : vector<4xi32> into", "i32")
        for kind in "add mul minui minsi maxui maxsi and or xor".split()
    ],
    to(f"reduction <add>, %v, %y : {V} into", "f32"),
    *[
        to(f"mask %m {{ vector.reduction <{kind}>, %n : vector<4xi32> into i32 }} : {V4} ->", "i32")
        for kind in "mul minsi maxsi and".split()
    ],
    to(f"multi_reduction <add>, %A, %u [1] : {A} to", V2),
    to(f"multi_reduction <maximumf>, %B, %u [0] : {B} to", V2),
    to(f"mask %M {{ vector.multi_reduction <add>, %A, %u [1] : {A} to {V2} }} : {M} ->", V2),
    Row(f"vector.outerproduct %u, %v : {V2}, {V}", "vector<2x4xf32>"),
    Row(f"vector.outerproduct %v, %x, %w : {V}, f32", V),
    Row(MATMUL, C),
    Row(f"{contraction('i,i,', 'r')} %v, %w, %x : {V}, {V} into f32", "f32"),
    Row(
        f"""%e = arith.trunci %n : vector<4xi32> to vector<4xi8>
        %r = {contraction("i,i,", "r")} %e, %e, %k : vector<4xi8>, vector<4xi8> into i32""",
        "i32",
        expected=lambda t: (
            t + (np.array([185 * t, 3 - t, t | 3, t]).astype(np.int8).astype(int) ** 2).sum()
        ),
    ),
    Row(
        f"""%e = vector.create_mask %c2, %c2, %row : vector<2x2x3xi1>
        %r = vector.mask %e {{ {MATMUL} }} : vector<2x2x3xi1> -> {C}""",
        C,
    ),
    Row(f"vector.mask %m, %w {{ vector.yield %v : {V} }} : {V4} -> {V}", V),
    scan(inclusive=True),
    scan(inclusive=False),
]

ACCESSES = [
    to(f"load %mem[%row, %c1] : {MEMORY},", V2),
    Row(
        f"vector.load %mem[%bit, %c1] : {MEMORY}, {A}",
        A,
        expected=lambda t: np.arange(16).reshape(4, 4)[t % 2 :, 1:][:2] + x_of(t),
    ),
    Row(f"vector.store %u, %mem[%row, %bit] : {MEMORY}, {V2}"),
    to(f"maskedload %mem[%row, %c0], %m, %v : {MEMORY}, {V4}, {V} into", V),
    Row(f"vector.maskedstore %mem[%row, %c1], %m, %v : {MEMORY}, {V4}, {V}"),
    to(f"expandload %mem[%row, %c1], %m, %v : {MEMORY}, {V4}, {V} into", V),
    Row(f"vector.compressstore %mem[%row, %c1], %m, %v : {MEMORY}, {V4}, {V}"),
    to(f"gather %mem[%row, %c0][%at], %m, %v : {MEMORY}, vector<4xindex>, {V4}, {V} into", V),
    Row(f"vector.scatter %mem[%row, %c0][%at], %m, %v : {MEMORY}, vector<4xindex>, {V4}, {V}"),
    to(f"transfer_read %mem[%row, %row], %y : {MEMORY},", A),
    to(f"transfer_read %mem[%row, %bit], %y {permuted('j, i')} : {MEMORY},", B),
    to(
        f"transfer_read %mem[%row, %c1], %y "
        f"{permuted('0, i', ', in_bounds = [true, false]')} : {MEMORY},",
        A,
    ),
    to(f"transfer_read %mem[%c1, %c0], %y, %M {permuted('j, i')} : {MEMORY},", B),
    to(f"mask %M {{ vector.transfer_read %mem[%c1, %c2], %y : {MEMORY}, {A} }} : {M} ->", A),
    Row(
        f"""%e = vector.transfer_read %mem[%row, %c1], %y : {MEMORY}, vector<f32>
        vector.transfer_write %e, %mem[%c0, %bit] : vector<f32>, {MEMORY}"""
    ),
    Row(f"vector.transfer_write %A, %mem[%row, %row] : {A}, {MEMORY}"),
    Row(f"vector.transfer_write %B, %mem[%c1, %bit], %M {permuted('j, i')} : {B}, {MEMORY}"),
]
