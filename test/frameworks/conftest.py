import os

import pytest

os.environ.setdefault("OVEN_VERIFY", "1")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """No test sees the user's cache, or another test's."""
    monkeypatch.setenv("OVEN_CACHE_DIR", str(tmp_path / "cache"))
