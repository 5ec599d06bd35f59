"""A row for each op of `arith`, `index`, `math` and `complex`."""

import math

from .rows import Row, x_of


def each(dialect: str, names: str, rest: str, ty: str, tolerance: float = 0) -> list[Row]:
    return [Row(f"{dialect}.{name} {rest}", ty, tolerance) for name in names.split()]


def pair(op: str, ty: str, between: str = "") -> Row:
    both = f"%r = vector.from_elements %one, %two : vector<2x{ty}>"
    return Row(f"%one, {op}\n{between}\n{both}", f"vector<2x{ty}>", 1e-6 * (ty == "f32"))


def classified(name: str, answers: list[int]) -> Row:
    """Of NaN, an infinity, zero, the greatest subnormal and the least normal number."""
    text = f"""%e = arith.constant dense<[0x7fc00000, 0xff800000, 0.0, 0x007fffff, 0x80800000]>
        : vector<5xf32>
    %r = math.{name} %e : vector<5xf32>"""
    return Row(text, "vector<5xi1>", expected=lambda _: answers)


def rounded(mode: str, results: list[int]) -> Row:
    """Of numbers between floats that are 2 apart, and of one that is too large."""
    text = f"""%e = arith.constant dense<[2049.0, -2049.0, 2051.0, 2048.5, 2050.0, 1.0e5]>
        : vector<6xf32>
    %r = arith.truncf %e {mode} : vector<6xf32> to vector<6xf16>"""
    last = 65504 if mode in ("downward", "toward_zero") else math.inf
    return Row(text, "vector<6xf16>", expected=lambda _: [*results, 2050, last])


ARITH = [
    rounded("to_nearest_even", [2048, -2048, 2052, 2048]),
    rounded("to_nearest_away", [2050, -2050, 2052, 2048]),
    rounded("downward", [2048, -2050, 2050, 2048]),
    rounded("upward", [2050, -2048, 2052, 2050]),
    rounded("toward_zero", [2048, -2048, 2050, 2048]),
    *each("arith", "addi subi muli andi ori xori minsi minui maxsi maxui", "%i, %j : i32", "i32"),
    *each("arith", "divsi divui remsi remui", "%i, %odd : i32", "i32"),
    *each("arith", "ceildivsi ceildivui floordivsi", "%i, %odd : i32", "i32"),
    *each("arith", "ceildivsi floordivsi divsi remui", "%p, %q : index", "index"),
    *each("arith", "divui remsi", "%q, %c3 : index", "index"),
    *each("arith", "shli shrsi shrui", "%i, %k : i32", "i32"),
    *each("arith", "addf subf mulf divf remf", "%x, %y : f32", "f32"),
    *each("arith", "minimumf maximumf minnumf maxnumf", "%x, %step : f32", "f32"),
    pair("%two = arith.mulsi_extended %i, %j : i32", "i32"),
    pair("%two = arith.mului_extended %i, %j : i32", "i32"),
    pair("%two = arith.mului_extended %p, %q : index", "index"),
    pair(
        "%carry = arith.addui_extended %i, %j : i32, i1",
        "i32",
        "%two = arith.extui %carry : i1 to i32",
    ),
    Row("arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi8>", "vector<2x2xi8>"),
    Row("arith.negf %A : vector<2x3xf32>", "vector<2x3xf32>"),
    Row("arith.cmpi ult, %p, %c3 : index", "i1"),
    Row("arith.cmpf olt, %v, %w : vector<4xf32>", "vector<4xi1>"),
    Row("arith.select %b, %p, %q : index", "index"),
    Row(
        "%e = arith.negf %A : vector<2x3xf32>\n"
        "%r = arith.select %M, %A, %e : vector<2x3xi1>, vector<2x3xf32>",
        "vector<2x3xf32>",
    ),
    Row("arith.bitcast %x : f32 to i32", "i32"),
    *each("arith", "extsi extui", "%i : i32 to i64", "i64"),
    *each("arith", "index_cast index_castui", "%i : i32 to index", "index"),
    Row("%e = arith.muli %p, %p : index\n%r = arith.index_cast %e : index to i32", "i32"),
    Row("arith.trunci %i : i32 to i8", "i8"),
    Row("arith.extf %x : f32 to f64", "f64"),
    Row("arith.truncf %d : f64 to f32", "f32"),
    *each("arith", "sitofp uitofp", "%i : i32 to f32", "f32"),
    *each("arith", "fptosi fptoui", "%y : f32 to i32", "i32"),
]

INDEX = [
    *each("index", "add sub mul and or xor maxs maxu mins minu", "%p, %q", "index"),
    *each(
        "index", "divs divu rems remu ceildivs ceildivu floordivs shl shrs shru", "%p, %q", "index"
    ),
    *each("index", "casts castu", "%i : i32 to index", "index"),
    *[
        Row(f"index.cmp {test}(%p, %t)", "i1")
        for test in "eq ne slt sle sgt sge ult ule ugt uge".split()
    ],
    Row("index.constant -7", "index"),
    Row("index.bool.constant true", "i1"),
    Row("index.sizeof", "index"),
]

ROUNDED = "exp exp2 expm1 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc cbrt"
MATH = [
    *each("math", ROUNDED, "%x : f32", "f32", 4e-7),
    *each("math", "asin acos sinh cosh asinh atanh erfc cbrt", "%d : f64", "f64", 1e-15),
    *each("math", "log log2 log10 sqrt rsqrt acosh", "%y : f32", "f32", 4e-7),
    *each("math", "powf atan2", "%y, %x : f32", "f32", 4e-7),
    *each("math", "absf ceil floor trunc round roundeven", "%v : vector<4xf32>", "vector<4xf32>"),
    Row(
        "%half = arith.constant 0.5 : f32\n%e = arith.mulf %f, %half : f32\n"
        "%r = math.round %e : f32",
        "f32",
    ),
    *each("math", "absi ctlz cttz ctpop", "%i : i32", "i32"),
    classified("isnan", [1, 0, 0, 0, 0]),
    classified("isinf", [0, 1, 0, 0, 0]),
    classified("isfinite", [0, 0, 1, 1, 1]),
    classified("isnormal", [0, 0, 0, 0, 1]),
    Row(
        "%tiny = arith.constant 1.0e-4 : f16\n%e = arith.mulf %h, %tiny : f16\n"
        "%r = math.isnormal %e : f16",
        "i1",
        expected=lambda t: abs(x_of(t)) * 1e-4 >= 2**-14,
    ),
    Row("math.sinh %h : f16", "f16", 1e-3, lambda t: math.sinh(x_of(t))),
    Row("math.copysign %y, %x : f32", "f32"),
    Row("math.fma %x, %y, %f : f32", "f32"),
    # MLIR 22's expansion swaps the limits.
    Row("math.clampf %f to [%step, %y] : f32", "f32", expected=lambda t: max(3 - t, 0.3125)),
    Row("math.fpowi %x, %j : f32, i32", "f32", 4e-7),
    Row("math.ipowi %j, %odd : i32", "i32"),
    Row("math.ipowi %three, %j : i32", "i32"),
    pair("%two = math.sincos %x : f32", "f32"),
]

C = "complex<f32>"
COMPLEX = [
    *each("complex", "add sub mul div pow atan2", f"%z, %zz : {C}", C, 2e-5),
    *each("complex", "conj neg sign sqrt rsqrt exp expm1 log log1p", f"%z : {C}", C, 2e-6),
    *each("complex", "sin cos tan tanh", f"%zz : {C}", C, 2e-6),
    *each("complex", "abs angle re im", f"%z : {C}", "f32", 1e-6),
    *each("complex", "eq neq", f"%z, %zz : {C}", "i1"),
    Row(f"complex.powi %z, %j : {C}, i32", C, 2e-5),
    Row(f"complex.create %y, %x : {C}", C),
    Row(f"complex.constant [1.5 : f32, -2.0 : f32] : {C}", C),
    Row(
        f"%e = arith.constant 0x3fc00000c0000000 : i64\n%r = complex.bitcast %e : i64 to {C}",
        C,
        expected=lambda _: [-2, 1.5],
    ),
    Row(
        f"""%cell = memref.alloca() : memref<2x{C}>
        %e = scf.for %turn = %c0 to %row step %c1 iter_args(%sum = %z) -> {C} {{
          %next = complex.add %sum, %zz : {C}
          %kept = arith.select %low, %next, %sum : {C}
          scf.yield %kept : {C}
        }}
        memref.store %e, %cell[%bit] : memref<2x{C}>
        %r = memref.load %cell[%bit] : memref<2x{C}>""",
        C,
    ),
]
