"""Kernels are copied and pickled as functions are."""

import copy
import pickle

import numpy as np
import oven
import oven.language as ol
import pytest


@oven.autotune([oven.Config(T=ol.f16, block=1)], key="x")
@ol.kernel
def rounded(x: ol.ptr, T: ol.constexpr):
    x[0] = T(x[0])


def residue(x: ol.ptr):
    x[0] = x[0] * x[0] - x[1]


@ol.kernel(block=1)
def fused(x: ol.ptr):
    residue(x)


def pickled(value, protocol=None):
    return pickle.loads(pickle.dumps(value, protocol))


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, pickled, lambda it: pickled(it, 2)])
def test_options_and_configurations_survive(clone):
    near, tuned = 1 + 2.0**-12, oven.autotune([{"block": 1}])
    for kernel, expected in [
        (rounded, 1),
        (rounded.with_options(fast_math=True), 1),
        (fused.with_options(line_info=True), 2.0**-24),
        (fused.with_options(fma=False), 0),
        (ol.kernel(block=1)(residue), 2.0**-24),
        (tuned(fused.with_options(fma=False)), 0),
        (tuned(fused).with_options(fma=False), 0),
    ]:
        for launched in clone(kernel), kernel, None:
            x = np.float32([near, 1 + 2.0**-11])
            (launched or clone(kernel))[1](x)
            assert x[0] == expected
    assert clone(rounded) is rounded and clone(ol.ptr[ol.vec[int, 2]]) is ol.ptr[ol.vec[int, 2]]


SENDER = """
import math, multiprocessing, pickle, sys, types
import cloudpickle, numpy as np, oven, oven.language as ol
from oven.language import sqrt

GAIN, Narrow, Local = 3, ol.f16, ol.i32
settings = types.SimpleNamespace(offset=1)

def plain(x: Narrow):
    whole: Local = 2
    return x * whole

@ol.device
def marked(x):
    return plain(x) * GAIN

@ol.kernel(block=1)
def top(out: ol.ptr[ol.f64], WRONG: ol.constexpr = False):
    out[0] = marked(sqrt(4.0)) + math.floor(0.5) + settings.offset
    if WRONG:
        out[0] = missing  # Its line is shown.

class Model:
    def __init__(self, Element):
        @oven.autotune([oven.Config(T=ol.i32, block=1)])
        @ol.kernel
        def inner(out: ol.ptr[Element], T: ol.constexpr):
            out[0] = T(2.5) * self.scale + plain(1.0)

        self.kernel, self.scale = inner, 10

def launch(kernel):
    out = np.zeros(1)
    kernel[1](out)
    return out[0]

if __name__ == "__main__":
    model = Model(ol.f64)
    things = plain, model.kernel, model, top.with_options(fma=False), marked
    with open(sys.argv[1], "wb") as file:
        cloudpickle.dump(things, file)
    assert pickle.loads(pickle.dumps(top)) is top
    if len(sys.argv) > 2:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.map(launch, [top, oven.autotune([{}])(top)]) == [13, 13]
"""

RECEIVER = """
import pickle, sys
import cloudpickle, numpy as np, oven, oven.language as ol

things, out = pickle.load(open(sys.argv[1], "rb")), np.zeros(1)
for _ in range(2):
    things = pickle.loads(cloudpickle.dumps(things))
    _, inner, model, top, marked = things
    assert inner is model.kernel
    model.scale += 10

    @ol.kernel(block=1)
    def own(out: ol.ptr[ol.f64]):
        out[0] = marked(1.0)

    for kernel in inner, top, own:
        kernel[1](out)
        print(out[0], end=" ")
try:
    top[1](out, True)
except oven.CompilationError as error:
    print(error)
"""


@pytest.mark.parametrize("is_postponed", [False, True])
def test_a_scripts_kernels_reach_a_process_without_its_file(is_postponed, tmp_path, python):
    sender, receiver, parcel = (tmp_path / name for name in ("sender.py", "receiver.py", "parcel"))
    sender.write_text("from __future__ import annotations" * is_postponed + SENDER)
    python(sender, parcel, *["spawn"] * is_postponed)
    sender.unlink()
    receiver.write_text(RECEIVER)
    output = python(receiver, parcel)
    assert output.startswith("42.0 13.0 6.0 62.0 13.0 6.0 error")
    assert "sender.py:21:" in output and "# Its line is shown." in output
