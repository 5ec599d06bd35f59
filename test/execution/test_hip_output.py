"""`print` and `assert` on AMD. The HIP stand-in runs each kernel's twin, and prints its buffer."""

import re
import signal
import sys

import pytest

from .assemblers import assemble_amdgcn
from .test_output import SOURCE, VALUES, python_output  # noqa: F401
from .toolchain import ROOT, attempt, build_stand_ins, run
from .twin import build_twin

MANY = ", ".join(f"n + {i}" for i in range(32))
# The arguments of `print`: formats of each length modulo 8, each count of values, and backslashes.
SHAPES = [
    *(f'"{"x" * length}", end=""' for length in range(17)),
    *(", ".join(f"n + {i}" for i in range(count)) for count in (*range(1, 6), 32)),
    r'"a\\nb\\72:\\\\", n, "\\", end="\\"',
    r'"1:2,3", n < 0, n, n > 0, n, "\t \n"',
]
MORE = f"""
def shapes(n: int):
{"".join(f"    print({arguments}){chr(10)}" for arguments in SHAPES)}
def floods(n: int, holds: bool):
    for _ in range(n):
        print({MANY})
    assert holds, "after the flood"

def sizes():
    if ol.get_tid_x() + ol.get_tid_y() + ol.get_tid_z() + ol.get_bid_y() + ol.get_bid_z() == 0:
        print(ol.get_gdim_x(), ol.get_gdim_y(), ol.get_gdim_z())
        print(ol.get_bdim_x(), ol.get_bdim_y(), ol.get_bdim_z())

def check(index: int):
    assert index != 3, "in a helper"

def gathers(flag: ol.ptr[int]):
    t = ol.get_tid_x()
    check(t)
    flag[t] = 1
    ol.barrier()
    print(flag[3])
"""
WIDTHS = [0, 3, 4, 5, 6, 7, 8, 10, 16, 100]
FORMAT = "".join(f"%{width or ''}b|%-{width or ''}b|%d|" for width in WIDTHS)
PADDED = f"""
func.func @padded(%truth: i1, %n: i32) {{
  oven.print "{FORMAT}" {", ".join(["%truth, %truth, %n"] * len(WIDTHS))}
    : ({", ".join(["i1, i1, i32"] * len(WIDTHS))})
  return
}}
"""
SCRIPT = """
import os, sys, types
from pathlib import Path
import numpy as np, oven, oven.language as ol
from control import StandIn
from execution.twin import build_twin

@ol.kernel
def store(x: ol.ptr[int], n: int):
    assert n > 0, "positive"
    x[0] = n

gpu, like = StandIn(Path(sys.argv[1]), "libamdhip64.so.7"), np.zeros(1, np.int32)
llvm = oven.compile(store, "gfx942").llvm
os.environ["STAND_IN_TWIN"] = build_twin(llvm, Path(__file__).with_suffix(".so"))
address, stream = gpu.upload(like), gpu.stream()
interface = dict(version=3, shape=(1,), typestr="<i4", data=(address, False), stream=stream)
x = types.SimpleNamespace(__cuda_array_interface__=interface)
try:
    store[1, 1](x, 0)
except oven.KernelError as error:
    print(str(error).split("], ")[1])
store[1, 1](x, 3)
print(gpu.peek(address, like)[0])

gpu.begin_capture(stream)
store[1, 1](x, 0)
print(gpu.end_capture(stream), flush=True)
gpu.replay(stream)
gpu.finish(stream)
"""


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return build_stand_ins(tmp_path_factory.mktemp("drivers"))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("hip") / "k.py"
    path.write_text(SOURCE + MORE)
    return path


@pytest.fixture
def launch(source, drivers, tmp_path):
    def launch(kernel, *arguments, grid="1", block="1", source=source):
        llvm = run("oven", source, f"--kernel={kernel}", "--target=gfx942", "--emit=llvm", "-o-")
        twin = build_twin(llvm, tmp_path / "twin.so")
        options = f"--kernel={kernel}", f"--grid={grid}", f"--block={block}", "--device=hip"
        environment = {"LD_LIBRARY_PATH": str(drivers), "STAND_IN_TWIN": twin}
        return attempt("oven", "run", source, *options, *arguments, env=environment)

    return launch


def test_hip_prints_what_python_prints(launch, python_output):  # noqa: F811
    values = (f"{name}={value.item()}" for name, value in VALUES.items())
    assert launch("prints", *values).stdout == python_output


def test_hip_reads_every_shape_of_frame(launch, source, capsys):
    for arguments in SHAPES:
        eval(f"print({arguments})", {"n": -5})
    done = launch("shapes", "n=-5")
    assert (done.returncode, done.stdout) == (0, capsys.readouterr().out), done.stderr
    assembly = run("oven", source, "--kernel=shapes", "--target=gfx942", "--emit=amdgcn", "-o-")
    assert assemble_amdgcn(assembly, "gfx942").kernels == {"shapes"}


@pytest.mark.parametrize("truth", [False, True])
def test_a_bool_with_a_width_does_not_hide_the_next_value(launch, tmp_path, truth):
    (source := tmp_path / "padded.mlir").write_text(PADDED)
    done = launch("padded", f"arg0={int(truth)}", "arg1=7", source=source)
    word = str(truth)
    assert done.stdout == "".join(f"{word.rjust(n)}|{word.ljust(n)}|7|" for n in WIDTHS)


def test_the_sizes_are_read_where_the_metadata_puts_them(launch):
    assert launch("sizes", grid="1,2,3", block="4,3,2").stdout == "1 2 3\n4 3 2\n"


def test_a_full_buffer_is_an_error_that_hides_no_assertion(launch):
    full = launch("floods", "n=16000", "holds=1")
    assert full.returncode == 1
    assert re.search(r"k.py:\d+:9: cannot print: HIP's buffer is full", full.stderr)
    assert set(full.stdout.splitlines()) == {" ".join(str(16000 + i) for i in range(32))}
    assert "after the flood" in launch("floods", "n=16000", "holds=0").stderr


def test_a_failed_assertion_is_named(launch):
    done = launch("fails", "flag=zeros:2", grid="4", block="40")
    assert done.returncode == 1
    assert (
        "k.py:4:5: assertion failed in block [2, 0, 0], thread [37, 0, 0]: 100% né" in done.stderr
    )


def test_a_run_time_message_is_printed_first(launch):
    done = launch("explains", "flag=zeros:2", block="8")
    assert (done.returncode, done.stdout, "t != 5" in done.stderr) == (1, "thread 5 is 0.5\n", True)


def test_no_wave_spins_on_a_failed_one_or_uses_what_it_never_wrote(launch):
    spinning = launch("waits", "flag=zeros:2", grid="3", block="2")
    assert (spinning.returncode, "flag[0] == 1" in spinning.stderr) == (1, True)
    gathering = launch("gathers", "flag=zeros:8", block="8")
    assert (gathering.returncode, gathering.stdout) == (1, "")
    assert "thread [3, 0, 0]: in a helper" in gathering.stderr


def test_python_raises_and_goes_on_and_a_graph_still_fails(tmp_path, drivers):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    paths = ROOT / "python", ROOT / "test", ROOT / "tools/stand_in"
    environment = {"PYTHONPATH": ":".join(map(str, paths)), "OVEN_CACHE_DIR": str(tmp_path)}
    done = attempt(
        sys.executable, script, drivers, env=environment | {"STAND_IN_NO_DEVICE": "cuda"}
    )
    assert done.stdout.splitlines() == ["thread [0, 0, 0]: positive", "3", "1"], done.stderr
    assert done.returncode == -signal.SIGABRT
