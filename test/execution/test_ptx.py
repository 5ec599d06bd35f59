"""Every route to PTX gives code that ptxas accepts and that computes NumPy's result."""

import pytest

from .assemblers import assemble_ptx
from .catalog import CASES, SOURCES, kernels_in
from .check import check
from .routes import PTX_ROUTES
from .simulator import simulate

CHIP = "sm_90"

pytestmark = pytest.mark.parametrize("route", PTX_ROUTES, ids=lambda route: route.__name__)


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_ptxas_compiles_every_kernel(source, route):
    assert assemble_ptx(route(source, CHIP), CHIP) >= kernels_in(source)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_simulator_computes_the_expected_result(case, route):
    check(case, simulate(route(case.source, CHIP)))
