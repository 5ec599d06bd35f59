"""Gathers the `CASES` of every module in cases/."""

from importlib import import_module
from pathlib import Path

from .case import Case

CASES: list[Case] = [
    case
    for module in sorted(Path(__file__).with_name("cases").glob("*.py"))
    for case in import_module(f".cases.{module.stem}", __package__).CASES
]
SOURCES: list[Path] = sorted({case.source for case in CASES})


def kernels_in(source: Path) -> set[str]:
    """The kernels of `source` that some case launches."""
    return {case.kernel for case in CASES if case.source == source}


def needs_chip(source: Path) -> bool:
    return any(case.needs_chip for case in CASES if case.source == source)
