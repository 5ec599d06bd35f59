"""Graphs that another process has cached or exported."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import oven
import pytest

from .torch_support import slow, tracing

pytestmark = tracing


def python(folder, text):
    """What a script prints."""
    (folder / "script.py").write_text(textwrap.dedent(text))
    variables = {
        "PYTHONPATH": str(Path(oven.__file__).parents[1]),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor"),
    }
    command = [sys.executable, folder / "script.py"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write_kernel(folder, statement):
    (folder / "edited.py").write_text(
        "import oven.language as ol\n@ol.kernel(block=1)\n"
        f"def kernel(a: ol.ptr[ol.f32], b: ol.ptr[ol.f32], c: float):\n    {statement}\n"
        "launcher = kernel[1]\n"
    )


@slow
@pytest.mark.parametrize("imports", ["edited, torch", "torch._dynamo, edited"])
def test_pytorchs_caches_never_serve_an_old_kernel(tmp_path, imports):
    script = f"""
        import {imports}

        @torch.compile(fullgraph=True)
        def function(x):
            a, b = x.clone(), x.clone()
            edited.launcher(a, b, 1.0)
            return a, b

        print(*[it.item() for it in function(torch.zeros(1))])
    """
    for statement, out in ("a[0] = c", "1.0 0.0"), ("a[0] = 2", "2.0 0.0"), ("b[0] = 3", "0.0 3.0"):
        write_kernel(tmp_path, statement)
        assert python(tmp_path, script) == out


@slow
def test_an_exported_program_runs_in_another_process(tmp_path):
    write_kernel(tmp_path, "b[0] = a[0] + c")
    save = f"""
        import torch, edited, oven.language as ol

        class Model(torch.nn.Module):
            def forward(self, x):
                out = torch.empty_like(x)
                self.launch(x, out)
                return out

        def local():
            @ol.kernel(block=1)
            def hidden(a: ol.ptr, b: ol.ptr):
                b[0] = a[0]

            return hidden[1]

        named = lambda x, out: edited.kernel.with_options(fma=False)[1](x, out, 0.5)
        for name, launch in ("named", named), ("local", local()):
            model = Model()
            model.launch = launch
            program = torch.export.export(model, (torch.ones(1),))
            torch.export.save(program, f"{tmp_path}/{{name}}.pt2")
    """
    load = f"""
        import oven, torch

        for name in "named", "local":
            try:
                print(torch.export.load(f"{tmp_path}/{{name}}.pt2").module()(torch.ones(1)).item())
            except RuntimeError as error:
                print(error)
    """
    python(tmp_path, save)
    named, local = python(tmp_path, load).splitlines()
    assert named == "1.5" and "hidden runs only in the process that traced it" in local
