"""The plugin in the stock mlir-opt is the same compiler as oven-opt."""

import pytest

from .catalog import SOURCES, needs_chip
from .routes import lower_oven, mlir_opt_with_plugin

PORTABLE = [source for source in SOURCES if not needs_chip(source)]


@pytest.mark.parametrize("source", PORTABLE, ids=lambda source: source.stem)
def test_lower_oven_prints_the_same_ir(source):
    assert mlir_opt_with_plugin(source, "lower-oven") == lower_oven(source)
