"""Every route to PTX gives code that ptxas accepts and that computes NumPy's result."""

import numpy as np
import pytest

from .assemblers import assemble_ptx
from .case import Case, Output
from .catalog import CASES, SOURCES, kernels_in
from .check import check
from .routes import PTX_ROUTES, accepting, oven
from .simulator import simulate
from .toolchain import ROOT

CHIP = "sm_90"
WITH_NARROW_FLOATS = [
    case
    for case in CASES
    if case.source.stem == "narrow" or case.kernel in {"halves", "one_ulp", "other_types"}
]


@pytest.mark.parametrize(
    ("source", "route"),
    [
        pytest.param(source, route, id=f"{source.stem}-{route.__name__}")
        for source in SOURCES
        for route in accepting(source, PTX_ROUTES)
    ],
)
def test_ptxas_compiles_every_kernel(source, route):
    assert assemble_ptx(route(source, CHIP), CHIP) >= kernels_in(source)


@pytest.mark.parametrize(
    ("case", "route"),
    [
        pytest.param(case, route, id=f"{case.name}-{route.__name__}")
        for case in CASES
        for route in accepting(case.source, PTX_ROUTES)
    ],
)
def test_simulator_computes_the_expected_result(case, route):
    check(case, simulate(route(case.source, CHIP)))


@pytest.mark.parametrize("chip", ["sm_75", "sm_80"])
@pytest.mark.parametrize("case", WITH_NARROW_FLOATS, ids=lambda case: case.name)
def test_chip_with_fewer_narrow_floats_computes_the_same(case, chip):
    check(case, simulate(oven(case.source, chip)))


@pytest.mark.parametrize("name", ["matmul_tensor", "attention"])
def test_tensor_examples_use_the_hardware_and_do_not_spill(name):
    ptx = oven(ROOT / f"examples/{name}.py", CHIP)
    for instruction in "mma.sync", "ldmatrix", "cp.async.cg", "st.global.v4.b32":
        assert instruction in ptx
    assert assemble_ptx(ptx, CHIP, "--warn-on-spills", "--warning-as-error")


SUM_OF_THREE = """\
import oven.language as ol

def k(out: ol.ptr):
    three = ol.smem(3)
    three[ol.get_tid_x()] = 10 + ol.get_tid_x()
    ol.barrier()
    out[ol.get_tid_x()] = three[0] + three[1] + three[2]
"""


def test_a_merged_load_stays_inside_its_shared_array(tmp_path):
    source, out = tmp_path / "k.py", Output(np.full(3, 33, np.float32))
    source.write_text(SUM_OF_THREE)
    ptx = oven(source, CHIP)
    assert "ld.shared.v4" in ptx
    case = Case(source=source, kernel="k", grid=(1, 1, 1), block=(3, 1, 1), arguments=(out,))
    check(case, simulate(ptx))
