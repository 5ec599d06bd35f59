"""Our code keeps to what the drivers and the chips can do."""

import re
import shutil

import ml_dtypes
import numpy as np
import pytest

import ptxsim

from .assemblers import assemble_ptx
from .routes import lower_oven_to_rocdl, oven, oven_binary
from .toolchain import ROOT, attempt, build_stand_ins, run

SOURCE = """\
import oven.language as ol

def fill(y: ol.ptr):
    y[ol.get_tid_x()] = 1.0

def staged(y: ol.ptr):
    ol.smem()[ol.get_tid_x()] = 1.0
    ol.barrier()
    y[0] = ol.smem()[ol.get_gdim_x()]

def halves(brain: ol.ptr[ol.bf16], half: ol.ptr[ol.f16], old: ol.ptr[ol.bf16]):
    t, tile = ol.get_tid_x(), ol.smem(3, ol.bf16)
    if t < 3:
        tile[t] = 0.0
    ol.barrier()
    ol.atomic_add(half, t % 3, ol.f16(t))
    ol.atomic_add(tile, t % 3, ol.bf16(t))
    ol.barrier()
    old[t] = ol.atomic_add(brain, t % 3, tile[t % 3])

def updates(x: ol.ptr, n: ol.ptr[int]):
    t = ol.get_tid_x()
    ol.atomic_add(x, t, 1.0)
    ol.atomic_max(n, t, 1)
    ol.atomic_or(n, t, 1)
    ol.atomic_sub(n, t, 1)
"""


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return build_stand_ins(tmp_path_factory.mktemp("drivers"))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("contracts") / "k.py"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def launch(source, drivers):
    def launch(device, *more, kernel="fill", **environment):
        options = f"--device={device}", f"--kernel={kernel}", "--grid=1", "--block=2", "y=zeros:2"
        environment = {"LD_LIBRARY_PATH": str(drivers)} | environment
        return attempt("oven", "run", source, *options, *more, env=environment)

    return launch


@pytest.mark.parametrize("chip", ["sm_75", "sm_80", "sm_89", "sm_90"])
def test_a_16_bit_atomic_stays_inside_an_array_of_odd_length(source, chip):
    ptx, sums = oven(source, chip), np.arange(9).reshape(3, 3).sum(axis=0)
    brain, old = np.zeros(3, ml_dtypes.bfloat16), np.zeros(9, ml_dtypes.bfloat16)
    half = np.zeros(3, np.float16)
    ptxsim.launch(ptx, "halves", 1, 9, [brain.view(np.uint16), half, old.view(np.uint16)])
    np.testing.assert_array_equal(half, sums)
    np.testing.assert_array_equal(brain.astype(int), 3 * sums)
    seen = np.sort(old.astype(int).reshape(3, 3), axis=0)
    np.testing.assert_array_equal(seen, np.outer(range(3), sums))
    assert "halves" in assemble_ptx(ptx, chip, "--opt-level=0")


@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_amd_atomics_are_those_that_work_in_any_memory(source, chip):
    """Only sums of integers and swaps cross PCIe. The newer chips do the rest themselves."""
    code = oven(source, chip).split("\nupdates:")[1].split(".Lfunc_end")[0]
    names = [re.sub("_[ubi]32", "", name) for name in re.findall(r"global_atomic_(\w+)", code)]
    if chip in ("gfx90a", "gfx1100"):
        assert names == ["cmpswap", "cmpswap", "cmpswap", "add"]
    else:
        assert [name.lstrip("s") for name in names] == ["add_f32", "max", "or", "add"]


def test_code_objects_have_version_5(source):
    assert oven_binary(source, "gfx942", "hsaco")[8] == 3
    assembly = lower_oven_to_rocdl(ROOT / "examples/vector_add.mlir", "gfx942")
    assert ".amdhsa_code_object_version 5" in assembly


def test_rocm_6_0_runs_all_but_launch_sized_shared_memory(launch):
    assert launch("hip", STAND_IN_ROCM="60").returncode == 0
    assert launch("hip", "--shared=8", kernel="staged", STAND_IN_ROCM="61").returncode == 0
    refused = launch("hip", "--shared=8", kernel="staged", STAND_IN_ROCM="60")
    assert "needs ROCm 6.1 or later" in refused.stderr


def test_hip_is_the_loaded_copy_then_rocm_paths_then_the_loaders(launch, drivers, tmp_path):
    def copy(folder, name, source=drivers / "libamdhip64.so.7"):
        (tmp_path / folder).mkdir(parents=True)
        return str(shutil.copy(source, tmp_path / folder / name))

    def loaded(**environment):
        done = launch("hip", LD_DEBUG="files", **environment)
        return done.returncode, re.findall(r"calling init: (\S*libamdhip64\S*)", done.stderr)

    installed, rocm = copy("rocm/lib", "libamdhip64.so.6"), {"ROCM_PATH": str(tmp_path / "rocm")}
    assert loaded(**rocm) == (0, [installed])
    assert loaded(ROCM_PATH=str(tmp_path)) == (0, [str(drivers / "libamdhip64.so.7")])
    bundled = copy("torch", "libamdhip64-1234.so")
    assert loaded(LD_PRELOAD=bundled, **rocm) == (0, [bundled])
    unusable = copy("other", "libamdhip64.so.5", drivers / "libcuda.so.1")
    assert loaded(LD_PRELOAD=unusable, **rocm) == (1, [unusable])


@pytest.mark.parametrize(("chip", "target"), [(95, 90), (101, 100), (107, 103), (130, 121)])
def test_an_unlisted_nvidia_chip_gets_the_newest_ptx_that_it_runs(launch, drivers, chip, target):
    assert launch("cuda", STAND_IN_CHIP=str(chip)).stdout == "y: f32[2] = [1.0, 1.0]\n"
    info = run("oven", "info", env={"LD_LIBRARY_PATH": str(drivers), "STAND_IN_CHIP": str(chip)})
    assert f"sm_{chip}, which runs code for sm_{target}\n" in info


def test_a_chip_that_is_too_old_or_unlisted_and_specific_is_refused(launch):
    assert "sm_72 is too old; NVIDIA GPUs need sm_75" in launch("cuda", STAND_IN_CHIP="72").stderr
    assert "unknown chip 'sm_107a'" in launch("cuda", "--target=sm_107a").stderr
