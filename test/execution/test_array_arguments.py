"""Arrays, tuples and `None` from `oven run`, `oven check`, `oven build` and C."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from .test_ahead_of_time import C99, link
from .toolchain import attempt, build_stand_ins, run

SOURCE = Path(__file__).with_name("array_arguments.py")
X = np.arange(20.0).reshape(4, 5)


def window(command, *more, env=None):
    return attempt("oven", command, SOURCE, "--kernel=window", *more, env=env)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_file_gives_type_rank_and_layout(tmp_path, device):
    np.save(tmp_path / "x.npy", np.asfortranarray(X))
    env = {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path))} if device == "cuda" else None
    given = f"src={tmp_path}/x.npy", "dst=zeros:3x2:f64", "corner=1,3", "bias=arange:2:i8"
    done = window("run", "--over=3,2", *given, f"--device={device}", "--save", tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    assert_array_equal(np.load(tmp_path / "dst.npy"), X[1:, 3:] + [0, 1], strict=True)


@pytest.mark.parametrize(
    ("more", "printed"),
    [
        (["--over=1,2"], "[4.0, 5.0]"),
        (["--grid=1", "--block=2", "bias=None"], "[4.0, 5.0]"),
        (["--over=0,2"], "[0.0, 0.0]"),
    ],
)
def test_none_is_given_or_the_default(more, printed):
    done = window("run", "src=arange:2x3", "dst=zeros:1x2", "corner=(1,1)", *more)
    assert done.stdout == f"dst: f32[1, 2] = {printed}\n"


def test_an_annotation_gives_the_type_of_a_new_buffer():
    printed = run("oven", "run", SOURCE, "--kernel=fill", "--over=2", "out=zeros:3", "value=7")
    assert printed == "out: i32[3] = [7, 7, 0]\n"


@pytest.mark.parametrize("command", ["run", "check"])
def test_an_index_outside_a_dimension_fails(command):
    done = window(command, "--over=1,3", "src=ones:2x3", "dst=zeros:1x3", "corner=0,1")
    assert done.returncode == 1 and "src" in done.stderr


def test_check_finds_a_race_between_two_names_of_an_array():
    assert window("check", "--over=1,2", "src=ones:2x3", "dst=src", "corner=1,0").returncode == 0
    assert "race" in window("check", "--over=1,2", "src=ones:2x3", "dst=src", "corner=0,1").stderr


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("src=1 dst=zeros:1x1 corner=0,0", "`src` must be an array, not a number"),
        ("dst=zeros:1x1 corner=0,0", "`src` must be an array, not missing"),
        ("src=ones:1x1 dst=src corner=0", "`corner` must be a tuple of 2, not a number"),
        ("src=ones:1x1 dst=src corner=0,0.5", "corner[1]=0.5: expected a value of type i32"),
    ],
)
def test_a_wrong_argument_is_refused(given, message):
    done = window("run", "--over=1,1", *given.split())
    assert done.returncode == 2 and message in done.stderr


def test_compiling_needs_the_types_that_annotations_leave_open():
    done = attempt("oven", SOURCE, "-o-")
    assert done.returncode == 1 and "--type 'src=f32[:, :]'" in done.stderr
    types = "--type=src=f16[:, ::1]", "--type=dst=f32[:, :]", "--type=bias=None"
    mlir = run("oven", SOURCE, "-o-", "--kernel=window", "--over-rank=2", *types)
    assert "memref<?x?xf16, strided<[?, 1]>>" in mlir and "over.1" in mlir and "bias" not in mlir


def test_a_library_takes_the_shape_in_place_of_the_grid(tmp_path):
    instance = "--instance=crop=window:src=f64[:,:],dst=f64[:,::1],bias=None"
    options = "--name=arrays", "--target=cpu-portable", "--over-rank=1", "--over-rank=crop=2"
    run("oven", "build", SOURCE, instance, *options, "-o", tmp_path)
    assert "int32_t corner_1_,\n    int64_t shape0_" in (tmp_path / "arrays.h").read_text()
    client = SOURCE.with_name("ahead_of_time") / "arrays.c"
    assert run(link(C99, client, tmp_path / "main", arrays=tmp_path)) == "2 5 3 6\n0 7 7\n1 5\n"
