"""Every route to PTX gives code that ptxas accepts and that computes NumPy's result."""

import numpy as np
import pytest

import ptxsim

from .assemblers import assemble_ptx
from .case import KERNELS, Case, Output
from .catalog import CASES, SOURCES, kernels_in
from .check import check
from .matrix import marks
from .routes import (
    PTX_ROUTES,
    accepting,
    lower_oven_to_nvvm,
    oven,
    oven_to_llvm,
    plugin_nvvm,
    stock_nvvm_with_chip,
)
from .simulator import simulate
from .toolchain import ROOT

CHIP = "sm_90"
WITH_NARROW_FLOATS = [
    case
    for case in CASES
    if case.source.stem == "narrow" or case.kernel in {"halves", "one_ulp", "other_types"}
]
# These run the same passes, so they take turns.
SIMILAR_ROUTES = lower_oven_to_nvvm, plugin_nvvm, oven_to_llvm


def pace(source, route):
    similar = accepting(source, SIMILAR_ROUTES)
    return marks(source, route, similar) if route in similar else []


@pytest.mark.parametrize(
    ("source", "route"),
    [
        pytest.param(source, route, id=f"{source.stem}-{route.__name__}", marks=pace(source, route))
        for source in SOURCES
        for route in accepting(source, PTX_ROUTES)
    ],
)
def test_ptxas_compiles_every_kernel(source, route):
    assert assemble_ptx(route(source, CHIP), CHIP) >= kernels_in(source)


@pytest.mark.parametrize(
    ("case", "route"),
    [
        pytest.param(
            case, route, id=f"{case.name}-{route.__name__}", marks=pace(case.source, route)
        )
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


FIXED_BLOCK = """\
import oven.language as ol

@ol.kernel(block=64)
def k(out: ol.ptr):
    out[ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()] = 1
"""


@pytest.mark.parametrize("block", [(32, 1, 1), (32, 2, 1)])
@pytest.mark.parametrize("route", [oven, stock_nvvm_with_chip, lower_oven_to_nvvm, oven_to_llvm])
def test_a_fixed_block_cannot_be_launched_in_another_shape(route, block, tmp_path):
    source = tmp_path / "k.py"
    source.write_text(FIXED_BLOCK)
    with pytest.raises(ptxsim.LaunchError, match="requires the block shape"):
        ptxsim.launch(route(source, CHIP), "k", (2, 1, 1), block, [np.zeros(128, np.float32)], 0)


@pytest.mark.parametrize("route", [oven, stock_nvvm_with_chip, lower_oven_to_nvvm])
def test_a_loader_that_leaves_out_the_extra_shared_bytes_is_told(route):
    ptx, out = route(KERNELS / "large_shared.mlir", CHIP), np.zeros(256, np.int32)
    with pytest.raises(ptxsim.Trap, match="must add 28672 bytes of dynamic shared memory"):
        ptxsim.launch(ptx, "mirror", (1, 1, 1), (256, 1, 1), [out], 1024)
