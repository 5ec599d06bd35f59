"""Runs what JAX lowers for CUDA on the stand-in driver, which needs a process of its own."""

import ctypes
import subprocess
from pathlib import Path

import jax
import numpy as np
from control import StandIn
from numpy.testing import assert_array_equal
from oven import _native
from oven.jax import _lowering, call

from .jax_support import add_scaled, reversed_of, tuned_product
from .test_jax_transformations import where_am_i

HERE, FOLDER = Path(__file__).parent, Path.cwd()
ROOT = HERE.parents[1]
subprocess.run([ROOT / ".venv/bin/python", ROOT / "tools/stand_in/build.py", FOLDER], check=True)
build = ["cc", "-shared", "-fPIC", "-I", jax.ffi.include_dir(), HERE / "xla_host.c", "-o", "xla.so"]
subprocess.run(build, check=True)
gpu, xla = StandIn(FOLDER), ctypes.CDLL(str(FOLDER / "xla.so"))
xla.call.restype = ctypes.c_char_p
HANDLERS = {platform: addresses for platform, *addresses in _native.xla_handlers()}["CUDA"]
DEVICE = 1
# JAX sees no GPU to ask, and this one is older than its guess.
_lowering._CHIPS_OF_ABSENT_GPUS["cuda"] = "sm_75"


def custom_call(function, arguments):
    module = jax.jit(function).trace(*arguments).lower(lowering_platforms=("cuda",)).compiler_ir()
    ops = (op for it in module.body.operations for op in it.regions[0].blocks[0].operations)
    (op,) = (op for op in ops if op.operation.name == "stablehlo.custom_call")
    program = op.attributes["mhlo.backend_config"]["program"].value_bytes
    return "tuned" in op.attributes["call_target_name"].value, program


def run(lowered, operands, written):
    """The operand that is written, and the launches' grids. `operands` are as XLA has them."""
    is_tuned, program = lowered
    buffers = [(gpu.upload(it, DEVICE), it.size) for it in operands]
    pairs, stream = np.array([*buffers, buffers[written]]), gpu.stream(DEVICE)
    before = len(gpu.launches())

    def stage(executes):
        handler, handle = ctypes.c_void_p(HANDLERS[is_tuned]), ctypes.c_void_p(stream)
        text = program, ctypes.c_size_t(len(program))
        error = xla.call(handler, executes, handle, DEVICE, *text, pairs.ctypes, len(buffers), 1)
        assert not error, error

    stage(executes=False)
    if is_tuned:
        stage(executes=True)
    else:
        gpu.begin_capture(stream)
        stage(executes=True)
        gpu.end_capture(stream)
        gpu.replay(stream)
    gpu.finish(stream, DEVICE)
    launches = gpu.launches()[before:]
    assert {(it.device, it.stream) for it in launches} == {(DEVICE, stream)}
    return gpu.peek(buffers[written][0], operands[written]), [it.grid for it in launches]


x = np.arange(30, dtype=np.float32).reshape(2, 3, 5)
a = x[..., 0].copy()

result, grids = run(custom_call(jax.vmap(jax.vmap(add_scaled)), (a, x, x)), (a, x, x), 2)
assert_array_equal(result, x + a[..., None] * x)
assert grids == [(2, 1, 6)]

function = jax.vmap(jax.vmap(add_scaled, (0, None, 0)), (None, 0, 0))
result, grids = run(custom_call(function, (a[0], x[:, 0], x)), (a[0], x[:, 0], x), 2)
assert_array_equal(result, x + a[0, :, None] * x[:, :1])
assert grids == [(2, 1, 3)] * 2

for rows in x[0], x[0, :, :4].copy():
    result, _ = run(custom_call(jax.vmap(reversed_of), (rows,)), (rows, 0 * rows), 1)
    assert_array_equal(result, rows[:, ::-1])

stored = (HERE / "stored/reverse_rows.v1.program").read_bytes()
assert_array_equal(run((False, stored), (x[0], 0 * x[0]), 1)[0], x[0, :, ::-1])

offsets, out = np.arange(4, dtype=np.int32), np.zeros((4, 3), np.int32)
function = jax.vmap(lambda *given: call(where_am_i[(1, 1, 3), 1], *given))
result, grids = run(custom_call(function, (offsets, out)), (offsets, out), 1)
assert_array_equal(result, offsets[:, None] + [3, 13, 23])
assert grids == [(1, 1, 12)]

for trials in True, False:
    result, grids = run(custom_call(lambda x: tuned_product(x, 3.0), (x,)), (x,), 0)
    assert_array_equal(result, 3 * x)
    assert (len(grids) > 1) == trials
