"""The rows for the device ops of `gpu`."""

from collections.abc import Callable
from functools import reduce
from math import prod

import numpy as np
from ml_dtypes import bfloat16

from ..case import poison
from .batch import Row, per_thread

Shape = tuple[int, int, int]


def numbers(
    shape: int | tuple[int, ...], dtype: object, low: int = -9, high: int = 9
) -> np.ndarray:
    """Whole numbers, whose sums are exact in any order."""
    generator = np.random.default_rng([*np.atleast_1d(shape), high])
    return generator.integers(low, high, shape, endpoint=True).astype(dtype)


def positions(block: Shape) -> list[Row]:
    t = np.arange(prod(block))
    expected = {"lane_id": t % 32, "subgroup_id : index": t // 32}
    expected |= {"subgroup_size : index": 32, "num_subgroups : index": -(-t.size // 32)}
    for axis, size, own in zip("xyz", block, np.unravel_index(t, block, order="F"), strict=True):
        ids = {"thread_id": own, "global_id": own, "block_dim": size, "block_id": 0, "grid_dim": 1}
        expected |= {f"{name} {axis}": value for name, value in ids.items()}
    code = "%i = gpu.{}\n%r = arith.index_cast %i : index to i32"
    return [
        per_thread(op.split()[0], code.format(op), [], np.full(t.size, value, np.int32))
        for op, value in expected.items()
    ]


def barrier(threads: int) -> Row:
    ty, x = f"memref<{threads}xi32, #gpu.address_space<workgroup>>", numbers(threads, np.int32)
    code = f"""%shared = memref.alloc() : {ty}
        memref.store %x0, %shared[%t] : {ty}
        gpu.barrier
        %last = arith.constant {threads - 1} : index
        %other = arith.subi %last, %t : index
        %r = memref.load %shared[%other] : {ty}"""
    return per_thread("barrier", code, [x], x[::-1])


def moved(op: str, code: str, x: np.ndarray, source: np.ndarray, width: int) -> Row:
    """`code` gives `%y` and `%valid`. A thread that receives nothing gives 99."""
    t = np.arange(x.size)
    is_valid = (t % 32 < width) & (0 <= source) & (source < width)
    code += f"""
        %none = arith.constant {"99" if x.dtype.kind in "iu" else "99.0"} : $T
        %r = arith.select %valid, %y, %none : $T"""
    received = x[np.where(is_valid, t // 32 * 32 + source, t)]
    return per_thread(op, code, [x], np.where(is_valid, received, 99).astype(x.dtype))


def shuffles(threads: int, width: int) -> list[Row]:
    """The first `width` lanes of each warp exist."""
    lane, rows = np.arange(threads) % 32, []
    sources = {"xor": lane ^ 4, "up": lane - 4, "down": lane + 4, "idx": lane * 0 + 4}
    start = f"%by = arith.constant 4 : i32\n%width = arith.constant {width} : i32\n"
    for (mode, source), dtype in zip(sources.items(), ("f4", "f8", "i1", bfloat16), strict=True):
        code = f"{start}%y, %valid = gpu.shuffle {mode} %x0, %by, %width : $T"
        rows.append(moved("shuffle", code, numbers(threads, dtype, high=90), source, width))

    x = numbers(threads, np.int32, high=90)
    for ty, there, back in (
        ("i7", "arith.trunci", "arith.extui %wide : i7 to i32"),
        ("i128", "arith.extsi", "arith.trunci %wide : i128 to i32"),
        ("vector<3xi32>", "vector.broadcast", "vector.extract %wide[2] : i32 from vector<3xi32>"),
    ):
        code = f"""{start}%sent = {there} %x0 : i32 to {ty}
            %wide, %valid = gpu.shuffle xor %sent, %by, %width : {ty}
            %y = {back}"""
        rows.append(moved("shuffle", code, abs(x), lane ^ 4, width))

    # The other lanes stay away, and the width is known only at run time.
    code = """%lane = gpu.lane_id
        %own = arith.index_cast %lane : index to i32
        %by = arith.constant 1 : i32
        %inside = arith.cmpi ult, %own, %x1 : i32
        %r = scf.if %inside -> i32 {
          %y, %valid = gpu.shuffle up %x0, %by, %x1 : i32
          scf.yield %y : i32
        } else {
          scf.yield %x0 : i32
        }"""
    expected = np.where((0 < lane) & (lane < width), np.roll(x, 1), x)
    rows.append(per_thread("shuffle", code, [x, np.full_like(x, width)], expected))

    ring = 1 << width.bit_length() - 1
    code = f"%y, %valid = gpu.rotate %x0, 3, {ring} : $T"
    rows.append(moved("rotate", code, x, (lane + 3) % ring, ring))
    first = np.arange(threads) - lane
    for kind, source in ("first_active_lane", 0), ("specific_lane %by", 4):
        code = f"{start}%r = gpu.subgroup_broadcast %x0, {kind} : $T"
        rows.append(per_thread("subgroup_broadcast", code, [x], x[first + source]))
    return rows


def _operands(threads: int) -> list[tuple[str, np.ufunc, np.ndarray]]:
    x, odd = numbers(threads, np.int32, -999, 999), 2 * numbers(threads, np.int64) + 1
    with_nan = np.where(np.arange(threads) == 5, np.nan, x).astype(np.float32)
    return [
        ("add", np.add, x.astype(np.float32)),
        ("add", np.add, x.astype(np.int8)),
        ("mul", np.multiply, odd),
        ("mul", np.multiply, np.where(x < 0, -0.5, 2.0)),
        ("minui", np.minimum, x.astype(np.uint32)),
        ("maxui", np.maximum, x.astype(np.uint16)),
        ("minsi", np.minimum, x.astype(np.int64)),
        ("maxsi", np.maximum, x),
        ("minnumf", np.fmin, with_nan),
        ("maxnumf", np.fmax, with_nan.astype(np.float16)),
        ("minimumf", np.minimum, x.astype(bfloat16)),
        ("maximumf", np.maximum, with_nan),
        ("and", np.bitwise_and, ~(1 << x % 29) | 0x555),
        ("or", np.bitwise_or, x > 900),
        ("xor", np.bitwise_xor, x),
    ]


def _by_group(function: Callable[..., object], x: np.ndarray, group: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.array([reduce(function, x[group == own]) for own in group], x.dtype)


def reductions(threads: int, every: int = 1) -> list[Row]:
    """`every` thins out the named operations."""
    t, rows = np.arange(threads), []
    clusters = [(32, 1), (4, 1), (32, 1), (4, 2), (2, 16), (32, 1), (1, 1)]
    for n, (name, function, x) in list(enumerate(_operands(threads)))[::every]:
        code = f"%r = gpu.all_reduce {name} %x0 {'uniform' * (n % 2)} {{}} : ($T) -> $T"
        rows.append(per_thread("all_reduce", code, [x], _by_group(function, x, t * 0)))
        size, stride = clusters[n % len(clusters)]
        cluster = f"cluster(size = {size}, stride = {stride})" * (size < 32)
        code = f"%r = gpu.subgroup_reduce {name} %x0 {cluster} : ($T) -> $T"
        expected = _by_group(function, x, t & ~((size - 1) * stride))
        rows.append(per_thread("subgroup_reduce", code, [x], expected))

    # Appending digits in base 3 is associative, and depends on the order.
    x = numbers(threads, np.uint32, 0, 2)
    code = """%three = arith.constant 0x300000000 : i64
        %digit = arith.extui %x0 : i32 to i64
        %own = arith.ori %digit, %three : i64
        %all = gpu.all_reduce %own uniform {
        ^bb0(%left: i64, %right: i64):
          %half = arith.constant 32 : i64
          %low = arith.constant 0xFFFFFFFF : i64
          %high = arith.constant 0xFFFFFFFF00000000 : i64
          %scale = arith.shrui %right, %half : i64
          %left_digits = arith.andi %left, %low : i64
          %left_scale = arith.andi %left, %high : i64
          %shifted = arith.muli %left_digits, %scale : i64
          %sum = arith.addi %shifted, %right : i64
          %digits = arith.andi %sum, %low : i64
          %both = arith.muli %left_scale, %scale : i64
          %joined = arith.ori %both, %digits : i64
          gpu.yield %joined : i64
        } : (i64) -> i64
        %r = arith.trunci %all : i64 to i32"""
    number = int("".join(map(str, x)), 3) % 2**32
    rows.append(per_thread("yield", code, [x], np.full(threads, number, np.uint32)))

    x = numbers(threads, np.float32)
    code = """%r = gpu.all_reduce %x0 {
        ^bb0(%left: f32, %right: f32):
          %is_less = arith.cmpf olt, %left, %right : f32
          cf.cond_br %is_less, ^first, ^second
        ^first:
          gpu.yield %left : f32
        ^second:
          gpu.yield %right : f32
        } : (f32) -> f32"""
    rows.append(per_thread("yield", code, [x], np.full_like(x, x.min())))

    x = numbers(threads, np.float16)
    code = """%twice = arith.addf %x0, %x0 : f16
        %pair = vector.from_elements %x0, %twice : vector<2xf16>
        %sums = gpu.subgroup_reduce add %pair uniform : (vector<2xf16>) -> vector<2xf16>
        %r = vector.extract %sums[1] : f16 from vector<2xf16>"""
    return [*rows, per_thread("subgroup_reduce", code, [x], _by_group(np.add, 2 * x, t // 32))]


def after_exits() -> list[Row]:
    """Every third thread returns first, and so does all of the first warp."""
    t, x = np.arange(100), 2 * numbers(100, np.int32) + 1
    stays = (t % 3 != 2) & (t >= 32)
    leave = """%no = arith.constant 0 : i32
        %leaves = arith.cmpi eq, %x1, %no : i32
        scf.if %leaves { oven.exit }
        """
    rows = []
    for op, rest, function, group in (
        ("all_reduce", "mul %x0 {} : (i32) ->", np.multiply, t * 0),
        (
            "subgroup_reduce",
            "xor %x0 cluster(size = 8, stride = 2) : (i32) ->",
            np.bitwise_xor,
            t & ~14,
        ),
        ("subgroup_broadcast", "%x0, first_active_lane :", lambda first, _: first, t // 32),
    ):
        expected = poison(t.size, np.int32)
        expected[stays] = _by_group(function, x[stays], group[stays])
        code = f"{leave}%r = gpu.{op} {rest} i32"
        rows.append(per_thread(op, code, [x, stays.astype(np.int32)], expected))
    return rows


def lane_zero() -> Row:
    x = numbers(32, np.int32)
    code = """%own = vector.broadcast %x0 : i32 to vector<1xi32>
        %share, %last = gpu.warp_execute_on_lane_0(%t)[32] args(%own : vector<1xi32>)
            -> (vector<1xi32>, i32) {
        ^bb0(%all: vector<32xi32>):
          %squares = arith.muli %all, %all : vector<32xi32>
          %end = vector.extract %all[31] : i32 from vector<32xi32>
          gpu.yield %squares, %end : vector<32xi32>, i32
        }
        %square = vector.extract %share[0] : i32 from vector<1xi32>
        %r = arith.addi %square, %last : i32"""
    return per_thread("warp_execute_on_lane_0", code, [x], x * x + x[31])


def matrix(x: np.ndarray, operand: str) -> str:
    name = {"int8": "si8", "uint8": "ui8"}.get(x.dtype.name, f"{x.dtype.kind}{8 * x.itemsize}")
    return f'!gpu.mma_matrix<{x.shape[0]}x{x.shape[1]}x{name}, "{operand}Op">'


def product(m: int, n: int, k: int, types: str, transposed: bool = False) -> Row:
    """Two steps of a loop, on windows of larger arrays."""
    left, right, total = types.split()
    a, b = numbers((m, 2 * k), left, -4, 4), numbers((2 * k, n), right, -4, 5)
    c = numbers((m, n), total)
    types_of = matrix(a[:, :k], "A"), matrix(b[:k], "B"), matrix(c, "C")
    result = (a.astype(np.float64) @ b + c).astype(total)
    turn = np.transpose if transposed else np.asarray
    inputs = [np.pad(turn(x), ((1, 0), (1, 2)), constant_values=7) for x in (a, b, c)]
    expected = poison(inputs[2].size, total).reshape(inputs[2].shape)
    expected[1:, 1:-2] = turn(result)
    pitch = [
        f"{{leadDimension = {x.shape[1]} : index{', transpose' * transposed}}}" for x in inputs
    ]
    corners = ["%one, %k", "%k, %one"][:: -1 if transposed else 1]
    load = "gpu.subgroup_mma_load_matrix"
    body = f"""%one = arith.constant 1 : index
        %step = arith.constant {k} : index
        %end = arith.constant {2 * k + 1} : index
        %c = {load} %in2[%one, %one] {pitch[2]} : $in2 -> {types_of[2]}
        %d = scf.for %k = %one to %end step %step iter_args(%sum = %c) -> {types_of[2]} {{
          %a = {load} %in0[{corners[0]}] {pitch[0]} : $in0 -> {types_of[0]}
          %b = {load} %in1[{corners[1]}] {pitch[1]} : $in1 -> {types_of[1]}
          %next = gpu.subgroup_mma_compute %a, %b, %sum
            : {types_of[0]}, {types_of[1]} -> {types_of[2]}
          scf.yield %next : {types_of[2]}
        }}
        gpu.subgroup_mma_store_matrix %d, %out[%one, %one] {pitch[2]} : {types_of[2]}, $out"""
    return Row("subgroup_mma_compute", body, inputs, expected)


def on_matrix(op: str, code: str, x: np.ndarray, expected: np.ndarray) -> Row:
    """`code` computes `%r` of type `$R` from `%x` of type `$M`."""
    pitch = f"{{leadDimension = {x.shape[1]} : index}}"
    body = f"""%zero = arith.constant 0 : index
        %x = gpu.subgroup_mma_load_matrix %in0[%zero, %zero] {pitch} : $in0 -> $M
        {code}
        gpu.subgroup_mma_store_matrix %r, %out[%zero, %zero] {pitch} : $R, $out"""
    body = body.replace("$M", matrix(x, "C")).replace("$R", matrix(expected, "C"))
    return Row(f"subgroup_mma_{op}", body, [x], expected)


def matrices() -> list[Row]:
    rows = [
        product(16, 16, 16, "f2 f2 f2"),
        product(8, 32, 16, "f2 f2 f4", transposed=True),
        product(16, 16, 8, "f4 f4 f4"),
        product(8, 8, 4, "f8 f8 f8"),
        product(32, 8, 16, "i1 u1 i4"),
        product(3, 5, 7, "u1 u1 i4", transposed=True),
    ]
    f, i = numbers((8, 8), np.float32), numbers((8, 8), np.int32)
    binary = {"addf": f + 2, "subf": f - 2, "mulf": f * 2, "divf": f / 2}
    binary |= {"minf": np.minimum(f, 2), "maxf": np.maximum(f, 2)}
    binary |= {"addi": i + 2, "subi": i - 2, "muli": i * 2, "divs": (i / 2).astype(np.int32)}
    binary |= {"divu": (i.view(np.uint32) // 2).view(np.int32)}
    for name, expected in binary.items():
        x, two = (f, "2.0 : f32") if name.endswith("f") else (i, "2 : i32")
        code = f"""%two = arith.constant {two}
            %y = gpu.subgroup_mma_constant_matrix %two : $M
            %r = gpu.subgroup_mma_elementwise {name} %x, %y : ($M, $M) -> $R"""
        rows.append(on_matrix("constant_matrix", code, x, expected))
    for name, x, expected in ("negatef", f, -f), ("negates", i, -i), ("extf", f.astype("f2"), f):
        code = f"%r = gpu.subgroup_mma_elementwise {name} %x : ($M) -> $R"
        rows.append(on_matrix("elementwise", code, x, expected))

    x = numbers((16, 16), np.float32)
    code = """%one = arith.constant 1 : index
        %count = arith.constant 8 : index
        %r = scf.for %at = %zero to %count step %one iter_args(%m = %x) -> $M {
          %own = gpu.subgroup_mma_extract_thread_local %m[%at] : $M -> f32
          %square = arith.mulf %own, %own : f32
          %next = gpu.subgroup_mma_insert_thread_local %square, %m[%at] : f32, $M -> $M
          scf.yield %next : $M
        }"""
    rows += [on_matrix(f"{it}_thread_local", code, x, x * x) for it in ("extract", "insert")]

    # A warp needs no barrier between its own accesses, here of rows of vectors.
    ty = "memref<16x4xvector<4xf32>, #gpu.address_space<workgroup>>"
    place = "%shared[%zero, %zero] {leadDimension = 16 : index"
    code = f"""%shared = memref.alloc() : {ty}
        gpu.subgroup_mma_store_matrix %x, {place}}} : $M, {ty}
        %turned = gpu.subgroup_mma_load_matrix {place}, transpose}} : {ty} -> $M
        gpu.subgroup_mma_store_matrix %turned, {place}}} : $M, {ty}
        %r = gpu.subgroup_mma_load_matrix {place}}} : {ty} -> $M"""
    rows.append(on_matrix("store_matrix", code, x, x.T))

    left, right = (matrix(np.zeros((8, 8), np.int8), operand) for operand in "AB")
    code = f"""%byte = arith.constant -3 : i8
        %signed = builtin.unrealized_conversion_cast %byte : i8 to si8
        %a = gpu.subgroup_mma_constant_matrix %signed : {left}
        %b = gpu.subgroup_mma_constant_matrix %signed : {right}
        %sum = gpu.subgroup_mma_compute %a, %b, %x : {left}, {right} -> $M
        %block = gpu.block_id x
        %is_first = arith.cmpi eq, %block, %zero : index
        %r = arith.select %is_first, %sum, %x : $M"""
    rows.append(on_matrix("constant_matrix", code, i, i + 8 * 9))

    # A leading dimension of 0 repeats a row.
    code = """%one = arith.constant 1 : index
        %any = memref.cast %in0 : $in0 to memref<?x?xf32>
        %r = gpu.subgroup_mma_load_matrix %any[%one, %zero] {leadDimension = 0 : index}
          : memref<?x?xf32> -> $M"""
    return [*rows, on_matrix("load_matrix", code, x, np.tile(x[1], (16, 1)))]


def batches() -> dict[str, tuple[list[Row], Shape]]:
    sample = [*positions((4, 4, 2)), barrier(32), *shuffles(32, 13)[::3], *reductions(32, every=14)]
    return {
        "sample": ([*sample, product(8, 8, 8, "f2 f2 f4", transposed=True)], (4, 4, 2)),
        "after_exits": (after_exits(), (100, 1, 1)),
        "lanes": ([*positions((4, 8, 2)), barrier(64), *shuffles(64, 32)], (4, 8, 2)),
        "thirteen": ([*shuffles(45, 13), *positions((5, 3, 3))], (5, 3, 3)),
        "reductions": (reductions(75), (5, 5, 3)),
        "matrices": ([*matrices(), lane_zero()], (32, 1, 1)),
        "narrow": (shuffles(64, 13), (64, 1, 1)),
        "one_thread": (reductions(1, every=4), (1, 1, 1)),
        "many_warps": (reductions(1000, every=4), (1000, 1, 1)),
    }
