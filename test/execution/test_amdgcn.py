"""Every route to AMD assembly gives code that assembles and is complete."""

import re

import pytest

from .assemblers import assemble_amdgcn
from .case import KERNELS
from .catalog import SOURCES, kernels_in
from .matrix import marks
from .routes import AMDGCN_ROUTES, accepting
from .toolchain import ROOT, run


def ways(source):
    routes = accepting(source, AMDGCN_ROUTES)
    pairs = [(route, chip) for chip in ("gfx942", "gfx1100") for route in routes]
    return [
        pytest.param(
            source,
            chip,
            route,
            id=f"{source.stem}-{route.__name__}-{chip}",
            marks=marks(source, (route, chip), pairs),
        )
        for route, chip in pairs
    ]


@pytest.mark.parametrize(("source", "chip", "route"), [it for each in SOURCES for it in ways(each)])
def test_assembles_with_no_undefined_symbol(source, chip, route):
    assembled = assemble_amdgcn(route(source, chip), chip)
    assert assembled.kernels >= kernels_in(source)
    assert assembled.undefined_symbols == set()


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("route", accepting(KERNELS / "last_writes.py", AMDGCN_ROUTES))
def test_no_write_of_an_exiting_thread_is_left_until_after_the_barrier(route, chip):
    """Past its barrier, each of these kernels writes only `out`."""
    assembly = route(KERNELS / "last_writes.py", chip)
    for kernel in "in_the_first_arm", "in_the_second_arm", "in_a_loop_before_the_barrier":
        code = assembly.split(f"\n{kernel}:")[1].split(".Lfunc_end")[0]
        after = code.split("s_barrier")[1].split("s_endpgm")[0]
        assert re.findall(r"(ds|global)_(?:write|store)", after) == ["global"], code


def test_gfx90a_keeps_subnormal_factors_unless_told_otherwise():
    def products(*options):
        source = ROOT / "examples/matmul_tensor.py"
        options += "-DT=f16", "--target=gfx90a", "--emit=amdgcn", "-o-"
        assembly = run("oven", source, *options)
        return re.findall(r"v_mfma_f32_(\w+)", assembly)

    exact, fast = products(), products("--fast-math")
    assert set(fast) == {"16x16x16f16"}
    assert exact == ["16x16x4f32"] * 4 * len(fast)
