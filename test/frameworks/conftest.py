import os

import pytest
import torch

os.environ.setdefault("OVEN_VERIFY", "1")
# JAX would take most of a GPU's memory from PyTorch.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """No test sees the user's cache, or another test's."""
    monkeypatch.setenv("OVEN_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(params=["cpu", *["cuda"] * torch.cuda.is_available()])
def device(request):
    return request.param


@pytest.fixture
def fresh_dynamo():
    torch.compiler.reset()


@pytest.fixture(
    params=[
        pytest.param("eager", marks=pytest.mark.slow),
        "aot_eager",
        pytest.param("inductor", marks=pytest.mark.slow),
    ]
)
def backend(request):
    return request.param
