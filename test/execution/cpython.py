"""Executes a random kernel in CPython, on NumPy scalars. Each thread is a generator, which yields
where threads converge. Only inexact functions come from Oven, as NumPy's have other last bits."""

import ast
import itertools
import operator
from fractions import Fraction
from functools import partial, reduce
from math import prod
from types import SimpleNamespace

import numpy as np
import oven.language
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

from .case import Case
from .cases.collectives import block_scan, present, shuffle, tree, warp_of, warp_scan
from .check import LaunchArgument
from .rounding import nearest


def _convert(dtype, x):
    if np.dtype(dtype).kind in "iu":
        if isinstance(x, np.floating):
            limits = np.iinfo(dtype)
            return dtype(0 if np.isnan(x) else min(max(float(x), limits.min), limits.max))
        return np.asarray(x).astype(dtype)[()]
    if np.dtype(dtype).itemsize > 2:
        return dtype(x)
    rounded = nearest(np.array([x], np.float64), dtype)[0]
    return np.float32(rounded) if np.dtype(dtype).itemsize == 1 else rounded


def _fma(a, b, c):
    """Rounding to odd in `f64` first leaves the narrower rounding as if it were the only one."""
    dtype, (a, b, c) = type(a), map(np.float64, (a, b, c))
    rough = a * b + c
    if np.isfinite(rough) and not rough.view(np.uint64) & np.uint64(1):
        error = Fraction(a) * Fraction(b) + Fraction(c) - Fraction(rough)
        rough = np.nextafter(rough, np.inf if error > 0 else -np.inf) if error else rough
    return _convert(dtype, rough)


def _product_and(a, b, c, is_difference):
    if isinstance(a, np.float32):
        return _fma(a, b, -c if is_difference else c)
    return a * b - c if is_difference else a * b + c


def _extreme(pick, *values):
    """A NaN wins, and -0 is below 0."""
    values = values if values[1:] else [*values[0]]
    nans = [x for x in values if x != x]
    return nans[0] if nans else pick(values, key=lambda x: (x, not np.signbit(x)))


def _collectives(scope, members, scan):
    """Each takes the threads' first arguments, a thread's number and its other arguments."""

    def over(combine):
        return lambda block, t: combine(present(members(block, t)))

    return {
        f"{scope}_sum": lambda block, t: tree(members(block, t)),
        f"{scope}_scan": scan,
        f"{scope}_min": over(lambda values: _extreme(min, values)),
        f"{scope}_max": over(lambda values: _extreme(max, values)),
        f"{scope}_any": over(lambda values: np.int32(any(values))),
        f"{scope}_all": over(lambda values: np.int32(all(values))),
    }


def _ballot(block, t):
    bits = (1 << lane for lane, holds in enumerate(warp_of(block, t)) if holds)
    return np.uint32(reduce(operator.or_, bits, 0))


_COLLECTIVES = {
    "barrier": lambda block, t: None,
    "ballot": _ballot,
    "shuffle": lambda block, t, lane: shuffle(block, t, int(lane)),
    "shuffle_xor": lambda block, t, mask: shuffle(block, t, t % 32 ^ int(mask)),
    "shuffle_up": lambda block, t, n: shuffle(block, t, t % 32 - int(n)),
    "shuffle_down": lambda block, t, n: shuffle(block, t, t % 32 + int(n)),
    **_collectives("warp", warp_of, warp_scan),
    **_collectives("block", lambda block, t: block, block_scan),
}
_TYPES = {
    **{
        f"{kind}{8 * size}": np.dtype(f"{kind}{size}").type
        for kind in "iu"
        for size in (1, 2, 4, 8)
    },
    **{"f16": np.float16, "f32": np.float32, "f64": np.float64, "bf16": bfloat16},
    **{"f8e4m3": float8_e4m3fn, "f8e5m2": float8_e5m2},
}


class _Departures(ast.NodeTransformer):
    """Spells out where the language departs from Python, and where threads converge."""

    def visit_Import(self, node):
        return None

    def visit_FunctionDef(self, node):
        node.decorator_list = [it for it in node.decorator_list if isinstance(it, ast.Name)]
        for parameter in node.args.args:
            parameter.annotation = None
        return self.generic_visit(node)

    def visit_MatchValue(self, node):
        return node

    def visit_Constant(self, node):
        return ast.Call(ast.Name(type(node.value).__name__, ast.Load()), [node], [])

    def visit_BinOp(self, node):
        left, is_sum = self.generic_visit(node).left, isinstance(node.op, ast.Add | ast.Sub)
        if not (is_sum and isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult)):
            return node
        arguments = [left.left, left.right, node.right, ast.Constant(isinstance(node.op, ast.Sub))]
        return ast.Call(ast.Name("product_and", ast.Load()), arguments, [])

    def visit_Call(self, node):
        name = getattr(self.generic_visit(node).func, "attr", None)
        if name not in _COLLECTIVES:
            return node
        return ast.Yield(ast.Tuple([ast.Constant(name), *node.args], ast.Load()))


def _globals(positions, shared):
    conversions = {name: partial(_convert, dtype) for name, dtype in _TYPES.items()}
    getters = {
        f"get_{name}_{axis}": partial(np.int32, position)
        for name, triple in positions.items()
        for axis, position in zip("xyz", triple, strict=True)
    }
    ol = SimpleNamespace(
        **conversions,
        **getters,
        smem=lambda size, dtype: shared.setdefault(size, np.zeros(size, np.int32)),
        local=lambda size, dtype: np.zeros(size, np.int32),
        fma=_fma,
        c128=lambda real, imag: complex(float(real), float(imag)),
        fmod=np.fmod,
        frexp=np.frexp,
        ldexp=np.ldexp,
        **{it: getattr(oven.language, it) for it in ("sin", "exp", "hypot", "asinh", "lgamma")},
    )
    return {
        "ol": ol,
        "int": ol.i32,
        "float": ol.f32,
        "range": lambda *bounds: [*map(np.int32, range(*bounds))],
        "min": partial(_extreme, min),
        "max": partial(_extreme, max),
        "product_and": _product_and,
    }


def _places(shape):
    """With x fastest."""
    return [place[::-1] for place in itertools.product(*map(range, shape[::-1]))]


def _step(thread, answer):
    """Runs a thread to its next collective, or gives None once it has returned. A kernel without
    collectives is no generator, and has run already."""
    try:
        return thread and thread.send(answer)
    except StopIteration:
        return None


@np.errstate(all="ignore")
def in_cpython(case: Case, arguments: list[LaunchArgument]) -> None:
    syntax = _Departures().visit(ast.parse(case.source.read_text()))
    code = compile(ast.fix_missing_locations(syntax), case.source, "exec")
    for bid in _places(case.grid):
        threads, shared = [], {}
        for tid in _places(case.block):
            names = _globals(
                {"tid": tid, "bid": bid, "bdim": case.block, "gdim": case.grid}, shared
            )
            exec(code, names)
            threads.append(names[case.kernel](*arguments))
        answers = [None] * prod(case.block)
        while any(calls := list(map(_step, threads, answers))):
            firsts = [call[1] if call and call[1:] else None for call in calls]
            answers = [
                call and _COLLECTIVES[call[0]](firsts, t, *call[2:]) for t, call in enumerate(calls)
            ]
