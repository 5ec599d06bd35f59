"""Statements on tiles of random shapes do what the same text does on NumPy arrays.

The numbers are small integers, so every order of summing gives the same bits.
"""

import os
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

from .case import Case, Output, poison
from .cases.bits import fractions
from .check import at_launch, check
from .cpu import on_cpu
from .routes import oven, oven_binary
from .simulator import simulate
from .toolchain import attempt

SEEDS = range(*map(int, os.environ.get("OVEN_SEEDS", "0:1").split(":")))
AMD_CHIPS = "gfx90a", "gfx942", "gfx1100", "gfx1201"
BLOCKS = [(32, 1, 1), (64, 1, 1), (16, 8, 1), (96, 1, 1), (50, 1, 1)]
TABLE = (3, 1, 4, 1, 5, 9, 2, 6)
ROOM = 72 * 72

# Each line ends with the expression that is compared. `t` is a tile of the (M, N) array `a`,
# `u` one of the (N, K) array `b`, and `s` that in shared memory. `d` is an array like `a` that
# starts as zeros, and `i` and `j` count to M and N.
GROUPS = {
    "shapes": """
        t.T
        t.T.T + t.shape[0] * len(t) + t.ndim + t.size
        t + t[:1] * t[:, -1:]
        t[0] * t[:, 0][:, None]
        i[:, None] * 100 + j[None, :]
        (i[:, None] < j).T
        t[::-1, ::2]
        t[two % M, N // 2] + t[..., None, 0]
        t.reshape(N, M)
        (t > 0).T & (ol.arange(M * N).reshape(-1, M) % 3 == 0)
        t[i[::-1][:, None], (j * 3) % N]
        ol.full((M, 1), two) * ol.ones(N) + ol.zeros_like(t) + ol.arange(2 * N, 0, -2)
        ol.maximum(t.astype(ol.f64).T, t.astype(ol.i8).T * 2)
    """,
    "reductions": """
        t.sum(axis=0)
        t.sum(1) + i
        t - t.max(1, keepdims=True) - ol.min(t, axis=0, keepdims=True)
        t - t.min(axis=-1)[:, None] + ol.sum(t, 0)
        t * t.sum() + ol.max(t, axis=(0, 1)) + t.min(keepdims=True)
        t.argmax(0)
        ol.argmin(t, axis=1, keepdims=True)
        j + t.argmax() + 1000 * t.sum(0).argmin()
        ol.where(t == 3, nan, t).argmin(1)
        (t > 3).any(0) ^ (t > -4).all()
        (t > 0).sum(1) + (t.astype(ol.i8) * 30).sum(1)
        t.mean(0)
    """,
    "products": """
        t @ u
        t.astype(ol.f16) @ s
        c = ol.ones((M, K)); c += t.astype(ol.f16) @ s; c + t @ u * 2
        t @ s + u[0]
        s.T @ t.T.astype(ol.f16)
        two + s.T @ s - u.T @ u * 3
        t @ t.T
        t @ j + j @ j
        t.astype(ol.i8).T @ t.astype(ol.i8)
        ol.dot(i, t.astype(ol.f64))
    """,
    "indices": """
        a[i[::-1][:, None], j * 5 % N]
        a[-1, j] + a.T[j, 0]
        s[j[:, None], ol.arange(K)[::-1]].astype(ol.f16).T @ s
        TABLE[t.astype(ol.i32)]
        ol.load(a, (i[:, None] + 1, j), mask=i[:, None] + 1 < M, fill=7)
        ol.rand(two, i[:, None] * N + j - 5)
        d[i[::-1][:, None], j] = t; ol.barrier(); ol.load_tile((M, N), d)
        d[i, 0] = t.sum(1); d[i, 0] += 1; ol.barrier(); ol.load_tile((M, N), d)
        ol.atomic_add(d, (t.astype(ol.i32) % M, j), t); ol.barrier(); ol.load_tile((M, N), d)
        ol.atomic_add(d, (i, 0), t.max(1))
        ol.atomic_add(d, (1 - two, two), t); ol.barrier(); ol.load_tile((M, N), d)
    """,
    "windows": """
        ol.load_tile((M, N), a, (Y, X), fill=-9)
        ol.load_tile((N, M), a.T, X, Y)
        ol.load_tile((1, N), a[0], X, fill=two) + ol.load_tile((M, 1), a[:, 0], Y)
        ol.store_tile(t, d, (Y, X)); ol.barrier(); ol.load_tile((M, N), d)
        ol.store_tile(t.sum(1), d[:, 0], Y); ol.barrier(); ol.load_tile(M, d[:, 0])
        d[:M, :N] = t; ol.barrier(); ol.load_tile((M, N), d)
        ol.copy_tile(s, b, (X, Y), fill=5); arrive(); ol.load_tile((N, K), s)
        ol.copy_tile(s, b, (Y, 8 * X)); arrive(); t.astype(ol.f16) @ s
        s[:] = u * 2; ol.barrier(); t.astype(ol.f16) @ s
        ol.store_tile(u, s, (Y, 8 * X)); ol.barrier(); t.astype(ol.f16) @ s
    """,
}

KERNEL = """
import oven.language as ol
from math import nan

M, N, K, TABLE = {m}, {n}, {k}, {table}

def arrive():
    ol.commit_copies()
    ol.wait_copies()
    ol.barrier()

@ol.kernel(block={block})
def tiles(first: ol.array[ol.f32, 2], b: ol.array[ol.f16, 2], spare: ol.array[ol.f32, 2],
          out: ol.ptr[ol.f64], two: int, Y: int, X: int):
    a, d, s = first, spare, ol.smem((N, K), dtype=ol.f16)
    t, u, i, j = ol.load_tile((M, N), a), ol.load_tile((N, K), b), ol.arange(M), ol.arange(N)
    ol.store_tile(ol.zeros((M, N)), d)
    ol.copy_tile(s, b)
    arrive()
"""


def overlap(shape, array, corner):
    """The array as a matrix, and where it and a tile have elements in common."""
    corner = [0, 0, *np.hstack([0, *corner])[1:]][-2:]
    matrix, lengths = np.atleast_2d(array), [1, *np.atleast_1d(shape)][-2:]
    if array.ndim == 1 and lengths[1] == 1:
        matrix, corner = matrix.T, corner[::-1]
    places = np.indices(lengths) + np.reshape(corner, (2, 1, 1))
    inside = ((places >= 0) & (places < np.reshape(matrix.shape, (2, 1, 1)))).all(0)
    return matrix, tuple(places[:, inside]), inside


def load_tile(shape, array, *corner, fill=0):
    matrix, places, inside = overlap(shape, array, corner)
    tile = np.full(inside.shape, fill, array.dtype)
    tile[inside] = matrix[places]
    return tile.reshape(shape)


def store_tile(tile, array, *corner):
    matrix, places, inside = overlap(tile.shape, array, corner)
    matrix[places] = tile.reshape(inside.shape)[inside]


def atomic_add(array, index, tile):
    if all(np.isscalar(it) for it in index):
        return store_tile(load_tile(tile.shape, array, index) + tile, array, index)
    old = array[index]
    np.add.at(array, index, tile)
    return old


def rand(seed, indices):
    return fractions(np.full(indices.size, seed), indices.ravel())[:, 0].reshape(indices.shape)


class AsNumPy(SimpleNamespace):
    def __getattr__(self, name):
        return getattr(np, name)


NUMPY = AsNumPy(
    f16=np.float32,  # The products of f16 are summed in f32.
    f64=np.float64,
    i8=np.int32,
    i32=np.int32,
    barrier=lambda: None,
    load=lambda a, index, mask, fill: np.where(mask, a[tuple(it * mask for it in index)], fill),
    copy_tile=lambda to, *window, fill=0: np.copyto(to, load_tile(to.shape, *window, fill=fill)),
    **{it.__name__: it for it in (load_tile, store_tile, atomic_add, rand)},
)


def random_case(group, seed, folder):
    pick, numbers = random.Random(f"{group}{seed}").choice, np.random.default_rng(seed)
    sides = pick([[16, 32, 48], [1, 2, 5, 16, 17, 33, 70]])
    m, n, k, block = pick(sides), pick(sides), pick([16, 32, 5]), pick(BLOCKS)
    a, b = (numbers.integers(-4, 5, shape).astype(np.float32) for shape in [(m, n), (n, k)])
    y, x = pick([-3, -1, 0, 2]), pick([-8, -1, 0, 1, 4])
    names = dict(M=m, N=n, K=k, Y=y, X=x, two=2, nan=np.nan, TABLE=np.array(TABLE), ol=NUMPY)
    names |= dict(a=a, b=b, t=a, u=b, s=b.copy(), d=np.zeros_like(a), arrive=NUMPY.barrier)
    names |= dict(i=np.arange(m), j=np.arange(n))

    text, lines = KERNEL.format(m=m, n=n, k=k, block=block, table=TABLE), GROUPS[group].split("\n")
    lines = [line.strip() for line in lines if line.strip()]
    out = poison(len(lines) * ROOM, np.float64).reshape(len(lines), ROOM)
    for number, line in enumerate(lines):
        *statements, expression = line.split("; ")
        exec("; ".join(statements), names)
        want = eval(expression, names)
        # NumPy starts a sum at +0, and Oven keeps the sign of a sum of -0.
        out[number, : want.size] = want.ravel() + 0.0
        text += "".join(f"    {statement}\n" for statement in statements)
        text += f"    result = {expression}\n    assert result.shape == {want.shape}\n"
        place = f"out, {number * ROOM}, {want.shape[-1]}"
        text += f"    ol.store_tile(ol.f64(result) + 0.0, {place})\n    ol.barrier()\n"
    source = folder / "tiles.py"
    source.write_text(text)
    arguments = a, b.astype(np.float16), Output(names["d"]), Output(out), *np.int32([2, y, x])
    return Case(source=source, kernel="tiles", grid=(1, 1, 1), block=block, arguments=arguments)


def assert_passes_the_checker(case, folder):
    given = []
    names = ["first", "b", "spare", "out", "two", "Y", "X"]
    for name, argument in zip(names, map(at_launch, case.arguments), strict=True):
        if argument.ndim:
            np.save(folder / f"{name}.npy", argument)
        given.append(f"{name}={folder / f'{name}.npy' if argument.ndim else argument}")
    done = attempt("oven", "check", case.source, "--grid", "1", *given)
    assert done.returncode == 0, done.stderr


def slow_except(*quick):
    return [it if it in quick else pytest.param(it, marks=pytest.mark.slow) for it in GROUPS]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("group", slow_except("reductions", "indices"))
def test_on_the_cpu(group, seed, tmp_path):
    check(random_case(group, seed, tmp_path), on_cpu("cpu"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("group", slow_except("shapes", "products", "windows"))
def test_in_the_simulator(group, seed, tmp_path):
    case = random_case(group, seed, tmp_path)
    check(case, simulate(oven(case.source, "sm_75" if seed % 4 == 3 else "sm_90")))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("group", GROUPS)
def test_under_the_checker_and_for_amd(group, seed, tmp_path):
    case = random_case(group, seed, tmp_path)
    assert_passes_the_checker(case, tmp_path)
    assert oven_binary(case.source, AMD_CHIPS[(seed + list(GROUPS).index(group)) % 4], "hsaco")


def test_a_sum_with_a_product_is_one_op_and_keeps_the_swizzle(tmp_path):
    def ptx(name, statements):
        source = tmp_path / f"{name}.py"
        source.write_text(
            "import oven.language as ol\n@ol.kernel(block=64)\n"
            "def k(p: ol.ptr[ol.f16], q: ol.ptr):\n"
            "    s, c = ol.smem((32, 32), dtype=ol.f16), ol.load_tile((32, 32), q, 0, 32)\n"
            f"    ol.store_tile(ol.load_tile((32, 32), p, 0, 32), s, 0, 32)\n    ol.barrier()\n"
            f"    {statements}\n    ol.store_tile(c, q, 0, 32)\n"
        )
        done = attempt("oven", source, "--target", "sm_90", "-o", "-")
        assert done.returncode == 0, done.stderr
        return re.sub(r"//.*|\.(loc|file)\s.*", "", done.stdout)

    spelled = ptx("mma", "ol.mma(c, s, s, trans_b=True)")
    assert ptx("augmented", "c += s @ s.T") == ptx("sum", "c = s @ s.T + c") == spelled
    given = "--grid", "1", "--perf", "p=zeros:1024", "q=zeros:1024"
    done = attempt("oven", "check", tmp_path / "augmented.py", *given)
    assert done.returncode == 0 and "conflict" not in done.stdout + done.stderr
