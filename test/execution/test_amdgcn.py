"""Every route to AMD assembly gives code that assembles and is complete."""

import pytest

from .assemblers import assemble_amdgcn
from .catalog import SOURCES, kernels_in
from .routes import AMDGCN_ROUTES


@pytest.mark.parametrize("route", AMDGCN_ROUTES, ids=lambda route: route.__name__)
@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_assembles_with_no_undefined_symbol(source, chip, route):
    assembled = assemble_amdgcn(route(source, chip), chip)
    assert assembled.kernels >= kernels_in(source)
    assert assembled.undefined_symbols == set()
