"""Memref arguments from `oven run`, `oven check`, C and the executors."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from bundle import export

from .case import Case, Output
from .check import check
from .cpu import on_cpu
from .routes import oven
from .simulator import simulate
from .test_ahead_of_time import C99, CXX, link
from .toolchain import attempt, build_stand_ins, run

SOURCE = Path(__file__).with_name("memref_arguments.mlir")
X = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
LANES = np.arange(9, dtype=np.int16).reshape(3, 3)


def case(kernel, *arguments, blocks=2):
    return Case(
        source=SOURCE, kernel=kernel, grid=(blocks, 1, 1), block=(3, 1, 1), arguments=arguments
    )


CASES = [
    case("transpose", X, Output(X.T)),
    case("laid_out", X, Output(X + 6), np.float32(2), np.array(3, np.float32)),
    case("copy_vectors", LANES, Output(LANES), blocks=1),
]


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path_factory.mktemp("drivers")))}


def launch(command, kernel, *more, env=None):
    shape = "--grid=2", "--block=3"
    return attempt("oven", command, SOURCE, f"--kernel={kernel}", *shape, *more, env=env)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.kernel)
def test_a_case_passes_its_arrays_as_memrefs(case):
    check(case, on_cpu())
    check(case, simulate(oven(SOURCE, "sm_90")))


def test_the_bundle_passes_them_too(tmp_path, drivers):
    code = {"oven": {"sm_90": oven(SOURCE, "sm_90").encode()}}
    export.write(tmp_path / "bundle", CASES, lambda _: code)
    assert f"{len(CASES)} passed" in run(tmp_path / "bundle/run", env=drivers)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("kernel", "names"), [("scale", "x y a"), ("laid_out", "arg0 arg1 arg2")])
def test_a_file_in_fortrans_order_keeps_its_meaning(tmp_path, drivers, device, kernel, names):
    (x, y, a), file = names.split(), tmp_path / "fortran.npy"
    np.save(file, np.asfortranarray(X))
    more = [f"{x}={file}", f"{y}={file}", f"{a}=2", *["arg3=ones:1"] * (kernel == "laid_out")]
    done = launch("run", kernel, *more, f"--device={device}", "--save", tmp_path, env=drivers)
    expected = 2 * X if kernel == "scale" else X + 2
    assert done.stdout == f"{y}: f32[2, 3] = {expected.ravel().tolist()}\n"
    assert_array_equal(np.load(tmp_path / f"{x}.npy"), X)
    assert_array_equal(np.load(tmp_path / f"{y}.npy"), expected)


def test_hip_accepts_the_launch(drivers):
    done = launch("run", "scale", "x=ones:2x3", "y=zeros:2x3", "a=2", "--device=hip", env=drivers)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_complex_memref_takes_a_complex_array(tmp_path):
    np.save(tmp_path / "x", np.array([1 + 2j, -3 + 4j, 5], ">c16"))
    done = launch("run", "swap_parts", f"arg0={tmp_path}/x.npy", "arg1=ones:3", "--save", tmp_path)
    assert done.stdout == "arg1: complex<f64>[3] = [2.0+1.0j, 4.0-3.0j, 0.0+5.0j]\n"
    assert_array_equal(np.load(tmp_path / "arg1.npy"), [2 + 1j, 4 - 3j, 5j])


def test_a_memref_may_be_another():
    done = launch("run", "scale", "x=arange:2x3", "y=x", "a=2")
    assert done.stdout == "x: f32[2, 3] = [0.0, 2.0, 4.0, 6.0, 8.0, 10.0]\n"


@pytest.mark.parametrize(
    ("x", "y", "fault"),
    [
        ("2x3", "2x3", "arg1=zeros:2x3: it has the shape [2, 3], but needs [3, 2]"),
        ("2x3", "7", "arg1=zeros:7: a memref<3x2xf32> has 6 elements, not 7"),
        ("6", "6", "arg0=ones:6: a memref<?x?xf32> needs a whole shape, as in zeros:3x5"),
    ],
)
def test_a_wrong_shape_is_named_beside_the_signature(x, y, fault):
    done = launch("run", "transpose", f"arg0=ones:{x}", f"arg1=zeros:{y}")
    signature = "transpose(arg0: memref<?x?xf32>, arg1: memref<3x2xf32>)"
    assert (done.returncode, done.stderr) == (2, f"error: {fault}\n  the kernel is {signature}\n")


def test_a_stray_access_names_the_memref():
    done = launch("run", "transpose", "arg0=ones:1x3", "arg1=zeros:6")
    assert "it reads `arg0` at offset 3, but `arg0` has the shape [1, 3]" in done.stderr
    done = launch("check", "transpose", "arg0=ones:1x3", "arg1=zeros:6")
    assert "dimension 0 of `arg0`" in done.stderr


def test_the_checker_passes_right_kernels_and_gives_a_race_its_indices():
    done = launch("check", "laid_out", "arg0=rand:2x3", "arg1=zeros:6", "arg2=2", "arg3=ones:1")
    assert done.stdout == "laid_out: no faults in this launch\n"
    finding = json.loads(launch("check", "racy", "y=ones:2x4", "--format=json").stdout)["findings"]
    assert (finding[0]["kind"], finding[0]["array"], finding[0]["index"]) == ("race", "y", [1, 2])


def test_c_passes_what_the_type_leaves_open(tmp_path, drivers):
    targets = [f"--target={target}" for target in ("cpu-portable", "sm_90", "gfx942")]
    for kernel in "transpose", "laid_out":
        run(
            "oven",
            "build",
            SOURCE,
            f"--kernel={kernel}",
            f"--name={kernel}",
            *targets,
            "-o",
            tmp_path,
        )
    client = SOURCE.with_name("ahead_of_time") / "memrefs.c"
    run(*CXX, "-fsyntax-only", f"-I{tmp_path}", client)
    program = link(C99, client, tmp_path / "main", transpose=tmp_path, laid_out=tmp_path)
    laid_out = np.zeros(13)
    laid_out[[0, 2, 4, 8, 10, 12]] = (X.reshape(3, 2).T[:, ::-1] + 2).ravel()
    for device in "1", "2", "3":
        *results, refusal = run(program, device, env=drivers).splitlines()
        assert refusal.endswith("the shape [3, 3], and so takes the bytes 0..36 of a buffer of 24")
        # The stand-in for HIP runs nothing.
        if device != "3":
            assert [list(map(float, it.split())) for it in results] == [[*X.T.flat], [*laid_out]]
