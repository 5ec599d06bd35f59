"""Every route to AMD assembly gives code that assembles and is complete."""

import pytest

from .assemblers import assemble_amdgcn
from .catalog import SOURCES, kernels_in
from .routes import AMDGCN_ROUTES, accepting


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize(
    ("source", "route"),
    [
        pytest.param(source, route, id=f"{source.stem}-{route.__name__}")
        for source in SOURCES
        for route in accepting(source, AMDGCN_ROUTES)
    ],
)
def test_assembles_with_no_undefined_symbol(source, chip, route):
    assembled = assemble_amdgcn(route(source, chip), chip)
    assert assembled.kernels >= kernels_in(source)
    assert assembled.undefined_symbols == set()
