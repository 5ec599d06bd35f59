import os
import subprocess
import sys

import pytest
from control import StandIn

from execution.toolchain import ROOT, build_stand_ins


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    """The runtime keeps to the first driver that it finds, so a process has only one."""
    return StandIn(build_stand_ins(tmp_path_factory.mktemp("driver")))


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
