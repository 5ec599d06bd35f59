"""Shares a matrix of tests between `make test` and `make test-slow`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import pytest

from .catalog import SOURCES

T = TypeVar("T")


def marks(
    source: Path, choice: T, choices: Sequence[T], count: int = 1
) -> list[pytest.MarkDecorator]:
    """Each source is quick with `count` of the choices, and the next source with the next ones."""
    turn = (choices.index(choice) - list(SOURCES).index(source)) % len(choices)
    return [pytest.mark.slow] * (turn >= count)
