"""`oven run --device cuda|hip` and `oven info`, on the stand-in drivers and without any."""

import re
import subprocess
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest

from .toolchain import attempt, build_stand_ins, find, run

SOURCE = """\
import oven.language as ol

def scale(a: float, x: ol.ptr, y: ol.ptr):
    t = ol.get_tid_x()
    y[t] = a * x[t]

def staged(y: ol.ptr, last: int):
    fixed = ol.smem(14336)
    t = ol.get_tid_x()
    fixed[14335 - t] = y[t]
    ol.smem()[last - t] = 10.0 * y[t]
    ol.barrier()
    y[t] = fixed[14332 + t] + ol.smem()[last - 3 + t]

def trap(y: ol.ptr):
    y[1000] = 1.0
"""
STATIC_BYTES = 4 * 14336
SCALE = ("--kernel=scale", "a=2", "x=arange:4", "y=zeros:4")


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return build_stand_ins(tmp_path_factory.mktemp("drivers"))


@pytest.fixture
def launch(tmp_path, drivers):
    (tmp_path / "k.py").write_text(SOURCE)

    def launch(device, *more, **environment):
        command = ["oven", "run", tmp_path / "k.py", f"--device={device}", "--grid=1", "--block=4"]
        return attempt(*command, *more, env={"LD_LIBRARY_PATH": str(drivers)} | environment)

    return launch


def test_cuda_prints_saves_and_times(launch, tmp_path):
    summary, time = launch("cuda", *SCALE, "--repeat=2", "--save", tmp_path).stdout.splitlines()
    assert summary == "y: f32[4] = [0.0, 2.0, 4.0, 6.0]"
    assert "median" in time
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), [0, 2, 4, 6])


def test_a_line_that_the_driver_cannot_write_is_an_error(tmp_path, drivers):
    (tmp_path / "k.py").write_text("def k(n: int):\n    print(n)\n")
    command = [find("oven"), "run", tmp_path / "k.py", "--device=cuda", "--grid=1", "--block=1"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*command, "n=1"], stdout=full, stderr=subprocess.PIPE, env={"LD_LIBRARY_PATH": drivers}
        )
    assert (done.returncode, b"cannot print: No space left" in done.stderr) == (1, True)


def test_hip_accepts_the_code_and_the_arguments(launch):
    # Its stand-in runs no kernel.
    assert launch("hip", *SCALE).stdout == "y: f32[4] = [0.0, 0.0, 0.0, 0.0]\n"


@pytest.mark.parametrize(
    ("device", "limit", "result"),
    [("cuda", 227 << 10, [33.0, 22.0, 11.0, 0.0]), ("hip", 64 << 10, [0.0, 1.0, 2.0, 3.0])],
)
def test_a_block_may_have_all_shared_memory_and_no_more(launch, device, limit, result):
    room = limit - STATIC_BYTES
    arguments = ["--kernel=staged", "y=arange:4", f"last={room // 4 - 1}"]
    assert launch(device, *arguments, f"--shared={room}").stdout == f"y: f32[4] = {result}\n"
    refused = launch(device, *arguments, f"--shared={room + 1}")
    assert refused.returncode == 2
    assert f"needs {limit + 1} bytes of shared memory, but the device has {limit}" in refused.stderr


@pytest.mark.parametrize(
    ("device", "status"), [("cuda", "CUDA_ERROR_ILLEGAL_ADDRESS"), ("hip", "hipErrorLaunchFailure")]
)
def test_a_fault_is_named(launch, device, status):
    result = launch(device, "--kernel=trap", "y=zeros:4")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"Synchronize failed with {status}" in result.stderr


@pytest.mark.parametrize(("device", "target"), [("cuda", "gfx942"), ("hip", "sm_90")])
def test_code_for_the_other_vendor_is_refused(launch, device, target):
    result = launch(device, *SCALE, f"--target={target}")
    assert result.returncode == 2
    assert f"this device cannot run code for {target}" in result.stderr


@pytest.mark.parametrize(
    ("device", "status"), [("cuda", "CUDA_ERROR_NO_DEVICE"), ("hip", "hipErrorNoDevice")]
)
def test_a_driver_without_a_gpu_is_told(launch, device, status):
    result = launch(device, *SCALE, STAND_IN_NO_DEVICE=device)
    assert result.returncode == 1
    assert f"Init failed with {status}" in result.stderr


@pytest.mark.parametrize(("device", "library"), [("cuda", "cuda"), ("hip", "amdhip64")])
def test_a_missing_driver_is_named(launch, device, library):
    if find_library(library) or any(Path("/opt/rocm/lib").glob(f"lib{library}.so*")):
        pytest.skip("this machine has the driver")
    result = launch(device, *SCALE, LD_LIBRARY_PATH="", ROCM_PATH="")
    assert result.returncode == 1
    assert "no usable GPU driver" in result.stderr
    assert f"lib{library}.so" in result.stderr


def info(drivers, **environment):
    return run("oven", "info", env={"LD_LIBRARY_PATH": str(drivers)} | environment)


def test_info_lists_targets_devices_and_tools(drivers):
    text = info(drivers, PATH=str(Path(find("ptxas")).parent))
    for row in [
        r"NVIDIA +sm_75 sm_80 .*",
        r"AMD +gfx90a gfx942 .*",
        r"cpu +runs cpu .*cpu-portable",
        r"cuda 0 +.+, sm_90",
        r"cuda 3 +.+, sm_70, which is no target",
        r"hip 1 +.+, gfx1100",
        r"LLVM +22\..*",
        r"ptxas +[\d.]+, /.*ptxas",
    ]:
        assert re.search(f"^  {row}$", text, re.MULTILINE), text


def test_info_says_what_is_missing(drivers):
    text = info(drivers, STAND_IN_NO_DEVICE="all", PATH="/nowhere")
    assert text.count("none: the driver has no GPU") == 2
    assert "ptxas   none: it is not on PATH" in text
