"""Tries the Python launcher on PyTorch's tensors. It is a part of the GPU bundle.

python3 on_tensors.py [DEVICE]      # "cuda" by default; "cpu" needs no GPU
"""

import sys
import traceback
import unittest
from types import SimpleNamespace

import torch
from prebuilt import Prebuilt

DEVICE = torch.device(sys.argv[1] if sys.argv[1:] else "cuda")


def ramp(n=1000):
    return torch.arange(n, dtype=torch.float32, device=DEVICE)


def in_place():
    x, y = ramp().requires_grad_(), ramp()
    Prebuilt("axpy")[4, 256](2.0, x, y[100:], 900)
    assert torch.equal(y[:100], ramp(100)) and torch.equal(y[100:], 3 * ramp(900) + 100)


def bfloat16():
    source = ramp(512).bfloat16()
    out = torch.zeros_like(source)
    Prebuilt("copy_bf16")[2, 256](source, out)
    assert torch.equal(out, source)


def large_shared_memory():
    x = ramp(256)
    Prebuilt("reverse")[1, 256, 60_000](x)
    assert torch.equal(x, ramp(256).flip(0))


def protocols():
    x, y = ramp(), ramp()
    others = [SimpleNamespace(__dlpack__=y.__dlpack__, __dlpack_device__=y.__dlpack_device__)]
    if DEVICE.type == "cuda":
        others.append(SimpleNamespace(__cuda_array_interface__=y.__cuda_array_interface__))
    for other in others:
        Prebuilt("axpy")[4, 256](1.0, x, other, 1000)
    assert torch.equal(y, (1 + len(others)) * x)


def refusals():
    wrong = [(ramp().double(), "f64"), (ramp(2000)[::2], "contiguous"), (ramp().to("meta"), "meta")]
    wrong += [(ramp().cpu(), "on the CPU")] if DEVICE.type == "cuda" else []
    for y, cause in wrong:
        with unittest.TestCase().assertRaisesRegex((TypeError, ValueError), f"`y`.*{cause}"):
            Prebuilt("axpy")[4, 256](1.0, ramp(), y, 1000)


def current_stream():
    saxpy, x, y = Prebuilt("axpy"), ramp(), ramp()
    saxpy[4, 256](0.0, x, y, 1000)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        y.fill_(1)
        saxpy[4, 256](1.0, x, y, 1000)
        assert not torch.cuda.current_stream().query(), "the launch has waited"
        assert torch.equal(y, x + 1)


def graph_capture():
    x, y, graph = ramp(), ramp(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        Prebuilt("axpy")[4, 256](1.0, x, y, 1000)
    for _ in range(3):
        graph.replay()
    assert torch.equal(y, 4 * x)


def passes(test):
    try:
        test()
    except Exception:
        print(f"FAIL {test.__name__}: {traceback.format_exc()}")
        return False
    return True


TESTS = [in_place, bfloat16, large_shared_memory, protocols, refusals]
TESTS += [current_stream, graph_capture] if DEVICE.type == "cuda" else []
passed = sum(map(passes, TESTS))
print(f"{passed} passed, {len(TESTS) - passed} failed")
sys.exit(passed < len(TESTS))
