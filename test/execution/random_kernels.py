"""Writes random kernels without races, whose control flow differs from thread to thread."""

from random import Random

SLOTS = 4  # The outputs of each thread, in each buffer.
INPUTS = 256

_HEADER = f"""\
from dataclasses import dataclass, replace
from typing import NamedTuple

import oven.language as ol


class Pair(NamedTuple):
    u: int
    v: int = 2

    def __add__(self, other):
        return Pair(self.u + other.v, self.v ^ other.u)

    def __rmul__(self, by):
        return Pair(self.u * by, v=self.v)

    def __neg__(self):
        return self._replace(u=-self.v)

    @property
    def mixed(self):
        return self.u * 5 ^ self.v

    @classmethod
    def twice(cls, u):
        return cls(u, u)


@dataclass(order=True)
class Tally:
    count: int
    last: Pair

    def add(self, value):
        if value & 1:
            self.count += value
        self.last = Pair(value, self.last.u)
        return self.count

    def __isub__(self, value):
        self.count -= value
        return self


PAIRS = (Pair(1, 7), Pair(-4), Pair.twice(3), Pair(v=0, u=9))
TABLE = (3, -1, 4, 1, -5, 9, 2, 6)
SPARSE = {{k * k: 7 - k for k in range(4)}}


def scaled(by):
    return lambda value, extra=1: value * by ^ extra


def fold(combine, first, *rest):
    for item in rest:
        first = combine(first, item)
    return first


def search(data, start, wanted):
    for step in range(5):
        if data[(start + step) % {INPUTS}] % 3 == wanted:
            return step
    return -1


@ol.kernel
def kernel(data: ol.ptr[int], reals: ol.ptr, out: ol.ptr[int], real_out: ol.ptr, n: int):
    tx, ty, tz = ol.get_tid_x(), ol.get_tid_y(), ol.get_tid_z()
    size = ol.get_bdim_x() * ol.get_bdim_y() * ol.get_bdim_z()
    t = (tz * ol.get_bdim_y() + ty) * ol.get_bdim_x() + tx
    block = ol.get_bid_y() * ol.get_gdim_x() + ol.get_bid_x()
    mine = (block * size + t) * {SLOTS}
    tile, own = ol.smem({INPUTS}, dtype=int), ol.local(4, dtype=int)
    tile[t] = t
    a, b, c, x, y = tx, data[t], n, reals[t], ol.f32(1.5)
    pair, tally = Pair(t), Tally(n, Pair(tx, ty))

    def mix(value, shift=t):
        nonlocal c
        c ^= value + shift
        return a - c

    late = lambda value: value + b
"""
_FOOTER = """\
    out[mine] += a ^ b * 3 ^ c * 5 ^ own[0] ^ own[3]
    out[mine + 1] ^= pair.mixed ^ tally.count ^ tally.last.mixed
    real_out[mine] = x + y
"""
# No float without a spelled width meets an `f64`, so each `float` is an `f32`.
_NARROW = (
    "float(ol.f16($R) * ol.f16($R) + ol.f16(y))",
    "float(ol.bf16($R) / ol.bf16($I))",
    "float(ol.fma(ol.bf16($R), ol.bf16(x), ol.bf16($R)))",
    "float(ol.f16($R) if $C else ol.f16($I))",
    "float(max(ol.bf16($R), ol.bf16(ol.f64(ol.f32($R)) / 3)))",
    "ol.f8e4m3($R)",
    "ol.f8e5m2($R)",
)
_OTHER_WIDTHS = (
    "int(ol.u8($I) * ol.u8($I) - ol.u8($I))",
    "int(ol.i8($I) // ol.i8($I))",
    "int(ol.i16($I) % ol.u8($I))",
    "int(ol.u32($I) // ol.u32($I))",
    "int(ol.u16($I) >> ol.u16($I))",
    "int(ol.i64($I) * ol.i64($I) >> ol.i64($I))",
    "int(ol.u64($I) % ol.u64($I))",
    "int(ol.u32($I) < $I)",
    "int(ol.u8($R))",
    "($I << $I)",
    "abs($I)",
)
_PYTHON_FORMS = (
    "late($I)",
    "(lambda u, v=$I: u - v ^ $I)($I)",
    "scaled($I)($I, **{'extra': $I})",
    "fold(lambda u, v: u * 3 ^ v, *[$I + u for u in range(3) if u != 1], $I)",
    "fold(max, *(a, $I, c, $I)[::-2])",
    "int(sum(u ^ $I for u in range($I % 4) if $C))",
    "int(sum(u * v for u, v in zip(reversed(TABLE), ($I, $I))))",
    "int(sum(u + v for u in range(2) for v in own if v > u))",
    "int(any(u > $I for u in own))",
    "int(all($C or u == v for u, v in enumerate(range($I & 3, 5))))",
    "max(u ^ $I for u in range($I & 3, 5))",
    "SPARSE.get($I & 7, $I)",
    "int($I in SPARSE)",
)
_RECORD_FORMS = (
    "(pair + -Pair($I)).mixed",
    "(pair if $C else Pair.twice($I))[$I & 1]",
    "PAIRS[$I & 3].mixed",
    "pair.__rmul__($I).u",
    "int(Pair($I & 1, $I) <= pair)",
    "int(replace(tally, count=$I) > Tally($I, pair))",
    "int(ol.frexp(ol.f32($R))[1])",
)
_RECORD_STATEMENTS = (
    "pair += Pair($I, $I)",
    "a, b = pair = pair._replace(v=$I)",
    "tally.last = pair + tally.last",
    "tally.count ^= $I",
    "tally -= $I",
    "b ^= tally.add($I) if $C else tally.add(a)",
    "tally = Tally($I, pair)",
)
_Z = "ol.c128(ol.f32($R), ol.f32($R))"
_MORE_MATH = (
    f"ol.f32(({_Z} * {_Z}.conjugate()).imag)",
    f"ol.f32(((2j - {_Z}) / ol.c128(ol.f32($R), 3)).real)",
    f"ol.f32(({_Z} if $C else ol.c128(ol.f32(x), 1) + 1j).imag)",
    "ol.hypot($R, $R)",
    "ol.fmod($R, $R)",
    "ol.ldexp($R, $I)",
    "ol.asinh($R)",
    "ol.lgamma($R)",
)
_PYTHON_STATEMENTS = (
    "b += mix($I)",
    "a = mix($I, 2) if $C else a",
    "a, *_, b = $I, c, $I, $I",
    "b ^= (w := $I) + w",
    "a += int($C and (b := $I) > 3)",
    "y += sum(reals[u] for u in range($I & 3)) + x",
)
_COLLECTIVES = (
    *(f"a = ol.shuffle{route}($I, $I)" for route in ("", "_xor", "_up", "_down")),
    "x = ol.shuffle_down($R, 3)",
    "c ^= int(ol.ballot($C))",
    "x = float(ol.warp_sum(ol.f16($R)))",
    *(
        form.format(scope)
        for scope in ("warp", "block")
        for form in (
            "y += ol.{}_sum($R)",
            "y += ol.{}_scan($R)",
            "x = ol.{}_max($R)",
            "b += ol.{}_scan($I)",
            "c ^= ol.{}_min($I)",
            "b += ol.{0}_any($C) + ol.{0}_all($C)",
        )
    ),
)


class _Writer:
    def __init__(self, seed: int, statements: int) -> None:
        self.random, self.statements = Random(seed), statements
        self.counters: list[str] = []

    def pick(self, *forms: str, depth: int = 0) -> str:
        """One of the forms, with a new integer, real or condition for each I, R or C in it."""
        fillers = {"I": self.integer, "R": self.real, "C": self.condition}
        parts = self.random.choice(forms).split("$")
        return parts[0] + "".join(fillers[part[0]](depth + 1) + part[1:] for part in parts[1:])

    def integer(self, depth: int = 0) -> str:
        if depth > 2 or self.random.random() < 0.3:
            small = f"ol.i32({self.random.randint(-3, 9)})"
            return self.pick("a", "b", "c", "t", "tx", "ty", "n", "block", small, *self.counters)
        operators = (f"($I {op} $I)" for op in "+ - * // % & ^ >> + -".split())
        loads = f"data[$I % {INPUTS}]", "data[t]", "data[tx + 3]", "TABLE[$I & 7]", "own[$I & 3]"
        others = "($I if $C else $I)", "min($I, $I)", "int($R)", "search(data, $I & 63, $I & 1)"
        widths = self.random.sample(_OTHER_WIDTHS, 2)
        forms = *self.random.sample(_PYTHON_FORMS, 2), self.random.choice(_RECORD_FORMS)
        return self.pick(*operators, *loads, *others, *widths, *forms, depth=depth)

    def real(self, depth: int = 0) -> str:
        if depth > 2 or self.random.random() < 0.3:
            return self.pick("x", "y", "reals[t]", "reals[n]", "ol.f32(0.3)")
        forms = "($R + $R)", "($R * $R - $R)", "($R / $R)", "float($I)", "max($R, $R)"
        others = "ol.sin($R)", "ol.exp($R)", "($R if $C else $R)", self.random.choice(_MORE_MATH)
        return self.pick(*forms, *others, *self.random.sample(_NARROW, 2), depth=depth)

    def condition(self, depth: int = 0) -> str:
        simple = "$I < $I", "$I % 3 == 0", "$R > $R", "tx < 20", "n > 2", "ty == 1", "t % 8 != 1"
        joined = ("($C and $C)", "($C or $C)", "(not $C)") if depth < 2 else ()
        return self.pick(*simple, *joined, depth=depth)

    def body(self, depth: int, in_loop: bool, together: bool) -> list[str]:
        """`together` says that every live thread of the block gets here."""
        count = self.random.randint(1, min(3, self.statements)) if depth else self.statements
        lines = [line for _ in range(count) for line in self.statement(depth, in_loop, together)]
        return ["    " + line for line in lines]

    def statement(self, depth: int, in_loop: bool, together: bool) -> list[str]:
        roll = self.random.random()
        if roll < 0.03 and depth < min(4, self.statements):
            return self.match(in_loop)
        if roll < 0.25 and depth < min(4, self.statements):
            lines = [self.pick("if $C:"), *self.body(depth + 1, in_loop, False)]
            otherwise = ["else:", *self.body(depth + 1, in_loop, False)]
            return lines + (otherwise if self.random.random() < 0.5 else [])
        if roll < 0.45 and depth < min(3, self.statements):
            return self.loop(depth, together)
        if roll < 0.53 and in_loop:
            return [self.pick("if $C:"), self.pick("    break", "    continue")]
        if roll < 0.57:
            return [self.pick("if $C and $I % 4 == 1:"), "    return"]
        if roll < 0.7 and together:
            write, read = self.pick("tile[t] = $I"), self.pick("b += tile[$I % size]")
            return ["ol.barrier()", write, "ol.barrier()", read]
        if roll < 0.8 and together:
            return [self.pick(*_COLLECTIVES)]
        if 0.87 < roll <= 0.93:
            return [self.pick(*_RECORD_STATEMENTS)]
        if roll > 0.93:
            return [self.pick(*_PYTHON_STATEMENTS)]
        assignments = "a = $I", "b += $I", "c ^= $I", "x = $R", "y += $R", "own[$I & 3] = $I"
        return [self.pick(*assignments, "out[mine + $I % 4] = $I", "real_out[mine + 1] = $R")]

    def match(self, in_loop: bool) -> list[str]:
        """Its bodies have no branches or loops of their own, to keep the kernel short."""
        patterns = "case 0 | 2, _:", "case 1, a if $C:", "case (3, 1) | (_, 0):", "case _:"
        lines = []
        for pattern in patterns[: self.random.randint(1, 4)]:
            lines += [self.pick(pattern), *self.body(4, in_loop, False)]
        return [self.pick("match $I & 3, $I % 3:"), *("    " + line for line in lines)]

    def loop(self, depth: int, together: bool) -> list[str]:
        k, in_step = f"k{depth}", together and self.random.random() < 0.4
        headers = (
            f"for {k} in range($I % 4):",
            f"for {k} in range(tx, 40, 16):",
            f"for {k} in range($I & 7, n, -2):",
            f"for {k} in reversed(range($I & 3, 6, 2)):",
            f"for _, ({k}, b) in enumerate(zip(range($I & 3), own)):",
            f"{k} = 0; while {k} < 4 and $C:",
            f"{k} = 0; while (a := a + {k}) % 5 and {k} < 3:",
        )
        header = (f"for {k} in range(n):" if in_step else self.pick(*headers)).split("; ")
        self.counters.append(k)
        body = self.body(depth + 1, not in_step, in_step)
        self.counters.pop()
        return [*header, *([f"    {k} += 1"] if len(header) > 1 else []), *body]


def kernel_source(seed: int, statements: int) -> str:
    """`statements` are the outermost ones. With few, those inside them are few too."""
    return _HEADER + "\n".join(_Writer(seed, statements).body(0, False, True)) + "\n" + _FOOTER
