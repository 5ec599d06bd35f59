import os
import subprocess
import sys

import pytest

from execution.toolchain import ROOT


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """No test sees the user's cache, or another test's."""
    folder = tmp_path / "cache"
    monkeypatch.setenv("OVEN_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def start():
    """Starts another Python that can import the package."""

    def start(*arguments, **variables):
        return subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(ROOT / "python")} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.fixture
def python(start):
    """Runs one to its end, and returns what it prints."""

    def python(*arguments, **variables):
        process = start(*arguments, **variables)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == 0, output
        return output

    return python
