"""What needs a JAX of its own: several devices, and code that outlives its process."""

import os
import subprocess
import sys
from pathlib import Path

import oven
import pytest

ROOT = Path(__file__).parents[2]
PRELUDE = """
import dataclasses
import jax
import numpy as np
import oven.jax
import oven.language as ol
"""
FILL = """
@ol.kernel
def fill(out: ol.ptr):
    out[0] = {}

function = jax.jit(lambda x: oven.jax.call(fill[1, 1], x)[0])
"""


@pytest.fixture
def python(tmp_path):
    def python(text, **variables):
        (tmp_path / "program.py").write_text(PRELUDE + text)
        paths = os.pathsep.join(str(ROOT / it) for it in ("python", "test", "tools/stand_in"))
        result = subprocess.run(
            [sys.executable, "program.py"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths} | variables,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return python


def test_the_package_imports_no_framework():
    program = "import sys, oven; assert not {'jax', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], cwd=Path(oven.__file__).parents[1], check=True)


SHARDED = """
from frameworks.jax_support import add_scaled, reversed_of, tuned_product
from jax.sharding import AxisType, NamedSharding, PartitionSpec as P

x, y = np.arange(32, dtype=np.float32), np.ones(8, np.float32)
for kind in AxisType.Auto, AxisType.Explicit:
    mesh = jax.make_mesh((4,), ("i",), (kind,))
    spread = jax.device_put(x, NamedSharding(mesh, P("i")))

    @jax.shard_map(mesh=mesh, in_specs=(P("i"), P()), out_specs=P("i"))
    def each(x, y):
        return tuned_product(reversed_of(add_scaled(jax.lax.axis_index("i"), x, y)), 2.0)

    expected = 2 * (y + np.arange(4)[:, None] * x.reshape(4, 8))[:, ::-1].ravel()
    with jax.set_mesh(mesh):
        for function in each, jax.jit(each):
            assert (np.asarray(function(spread, y)) == expected).all()
        assert (np.asarray(jax.jit(reversed_of)(spread)) == x[::-1]).all()
        assert (np.asarray(add_scaled(2.0, spread, spread)) == 3 * x).all()
        rows = jax.jit(lambda x: jax.vmap(reversed_of)(x.reshape(4, 8)))(spread)
        assert (np.asarray(rows) == x.reshape(4, 8)[:, ::-1]).all()
last = jax.devices()[-1]
assert reversed_of(jax.device_put(x, last)).device == last
"""


@pytest.mark.slow
def test_several_devices(python):
    python(SHARDED, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4")


@pytest.mark.slow
def test_the_persistent_cache_tells_kernels_of_one_name_apart(python, tmp_path, device):
    variables = {
        "JAX_PLATFORMS": device,
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    counts = []
    for value in "1.0", "2.0", "1.0":
        program = FILL.format(value) + "print(np.asarray(function(np.zeros(1, 'f4')))[0])"
        assert python(program, **variables) == value
        counts.append(len(list((tmp_path / "jax").glob("*-cache"))))
    assert counts[0] < counts[1] == counts[2]


EXPORT = """
export = jax.export.export(
    function, platforms=["cpu", "cuda", "rocm"], disabled_checks=oven.jax.DISABLED_CHECKS
)
x = np.zeros(1, "f4")
"""
SAVE = """
open("exported", "wb").write(export(x).mlir_module_serialized)
"""
LOAD = """
other = dataclasses.replace(export(x), mlir_module_serialized=open("exported", "rb").read())
print(function(x)[0], other.call(x)[0])
"""


@pytest.mark.slow
def test_an_export_carries_its_kernel(python, device):
    python(FILL.format(1.0) + EXPORT + SAVE, JAX_PLATFORMS="cpu")
    assert python(FILL.format(2.0) + EXPORT + LOAD, JAX_PLATFORMS=device) == "2.0 1.0"


@pytest.mark.skipif(not (ROOT / ".venv").exists(), reason="the stand-in needs the headers there")
def test_on_the_cuda_stand_in(python):
    python("import frameworks.jax_on_stand_in", JAX_PLATFORMS="cpu")
