"""The GPU bundle passes right kernels and fails wrong ones, on the stand-in drivers."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from bundle import export
from bundle.files import NVIDIA_CHIPS, buffer_entry

from .case import Case, Output, poison
from .catalog import CASES
from .check import check
from .routes import oven, oven_binary
from .simulator import simulate
from .toolchain import build_stand_ins

SM_90, SM_75, SM_86, SM_70 = (f"--device={index}" for index in range(4))

# Each thread copies one byte, and puts it `offset` bytes further on.
COPY = """
.version 6.3
.target sm_75
.address_size 64
.visible .entry NAME(.param .u64 from, .param .u64 to, .param .u32 offset) {
    .reg .b32 %r, %t;
    .reg .b64 %a, %b, %i;
    ld.param.u64 %a, [from];
    ld.param.u64 %b, [to];
    ld.param.u32 %r, [offset];
    mov.u32 %t, %tid.x;
    cvt.u64.u32 %i, %t;
    add.u64 %a, %a, %i;
    add.u32 %t, %t, %r;
    cvt.u64.u32 %i, %t;
    add.u64 %b, %b, %i;
    ld.u8 %r, [%a];
    st.u8 [%b], %r;
    ret;
}
"""


def copying(variant, values, expected, *, ulps=0, offset=0, kernel="copy"):
    return Case(
        source=Path("k"),
        kernel=kernel,
        variant=variant,
        grid=(1, 1, 1),
        block=(values.nbytes, 1, 1),
        arguments=(values, Output(expected), np.int32(offset)),
        ulps=ulps,
    )


def copy_code(case):
    ptx = "not PTX" if case.kernel == "bad" else COPY.replace("NAME", case.kernel)
    return {"text": {"sm_75": ptx.encode()}}


ONE, TWO = np.array([1], np.int32), np.array([2], np.int32)
RIGHT = copying("right", ONE, ONE)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return build_stand_ins(tmp_path_factory.mktemp("driver"))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "bundle"


def start(folder, driver, *options, **environment):
    """Returns the reason for each failed test, and the last line."""
    environment = os.environ | environment | {"LD_LIBRARY_PATH": str(driver)}
    done = subprocess.run(
        [folder / "run", *options], env=environment, cwd=driver, capture_output=True, text=True
    )
    *lines, last = done.stdout.splitlines()
    failures = dict(line[5:].split(": ", 1) for line in lines if line.startswith("FAIL "))
    assert done.returncode == (1 if failures else 0), done.stderr
    return failures, last


def test_compiled_cases_pass_on_the_oldest_and_the_newest_chip(folder, driver):
    cases = [case for case in CASES if case.source.stem in ("large_shared", "reduction")]
    export.write(folder, cases)
    count = sum(len(export.compile_by_every_route(case)) for case in cases)
    for device in SM_75, SM_90:
        assert start(folder, driver, device) == ({}, f"{count} passed, 0 failed")


def test_a_kernel_with_one_wrong_instruction_fails(folder, driver):
    case = next(case for case in CASES if case.source.stem == "reduction")
    right = oven(case.source, "sm_90").encode()
    wrong = right.replace(b"add.rn.f32", b"sub.rn.f32")
    export.write(folder, [case], lambda _: {"wrong": {"sm_90": wrong}, "right": {"sm_90": right}})
    failures, last = start(folder, driver)
    assert (list(failures), last) == ([f"{case.name} wrong sm_90"], "1 passed, 1 failed")


@pytest.mark.slow
def test_each_kind_of_failure_costs_only_its_own_test(folder, driver):
    into_an_input = Output(poison(1, np.int32)), TWO, np.int32(0)
    reasons = {
        copying("value", ONE, TWO): "[0] is 0x1, expected 0x2",
        copying("overrun", ONE, ONE, offset=4): "wrote past its end",
        copying("fault", ONE, ONE, offset=4096): "CUDA_ERROR_ILLEGAL_ADDRESS",
        copying("", ONE, ONE, kernel="bad"): "CUDA_ERROR_INVALID_PTX",
        copying("", ONE, ONE, kernel="crash"): "the process ended",
        replace(RIGHT, variant="input", arguments=into_an_input): "argument 1: 1 of 1",
    }
    export.write(folder, [case for wrong in reasons for case in (wrong, RIGHT)], copy_code)
    failures, last = start(folder, driver)
    assert last == "6 passed, 6 failed"
    for case, reason in reasons.items():
        assert reason in failures[f"{case.name} text sm_75"]


def test_a_hang_is_given_up(folder, driver):
    export.write(folder, [copying("", ONE, ONE, kernel="hang")], copy_code)
    failures, _ = start(folder, driver, "--timeout=1")
    assert failures == {"k.hang text sm_75": "no result within 1s"}


def test_floats_are_judged_as_check_judges_them(folder, driver):
    narrow = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
    cases = []
    for dtype in map(np.dtype, (np.float16, np.float32, np.float64, *narrow)):
        top, step = (float(getattr(ml_dtypes.finfo(dtype), name)) for name in ("max", "eps"))
        pairs = [(1, 1 + 2 * step), (1, 1 + 3 * step), (0.0, -0.0), (top, np.inf)]
        pairs += [(np.nan, -np.nan), (np.nan, np.inf), (top, np.nan)]
        for number, pair in enumerate(pairs):
            actual, expected = np.array(pair).astype(dtype).reshape(2, 1)
            cases.append(copying(f"{dtype}.{number}", actual, expected, ulps=2))

    def refused(case):
        try:
            check(case, simulate(copy_code(case)["text"]["sm_75"].decode()))
        except AssertionError:
            return True
        return False

    wrong = {f"{case.name} text sm_75" for case in cases if refused(case)}
    export.write(folder, cases, copy_code)
    assert 0 < len(wrong) < len(cases)
    assert set(start(folder, driver)[0]) == wrong


@pytest.mark.parametrize(
    ("options", "chips"),
    [([SM_75], [75]), ([SM_86], [80]), ([SM_90], [90]), ([SM_86, "--all-chips"], [80, 75])],
)
@pytest.mark.slow
def test_the_newest_code_that_the_device_runs_is_chosen(folder, driver, options, chips):
    code = {"text": dict.fromkeys(NVIDIA_CHIPS, COPY.replace("NAME", "copy").encode())}
    export.write(folder, [copying("", ONE, TWO)], lambda _: code)
    assert list(start(folder, driver, *options)[0]) == [f"k.copy text sm_{chip}" for chip in chips]


def test_a_driver_that_cannot_tell_parameters_still_launches(folder, tmp_path):
    export.write(folder, [RIGHT], copy_code)
    assert start(folder, build_stand_ins(tmp_path, "-DOLD_DRIVER")) == ({}, "1 passed, 0 failed")


@pytest.mark.parametrize(
    ("options", "environment", "reason"),
    [
        ([], {"STAND_IN_NO_DEVICE": "all"}, "CUDA_ERROR_NO_DEVICE"),
        ([], {"STAND_IN_NO_DEVICE": "all"}, "hipErrorNoDevice"),
        (["--backend=hip"], {}, "no code for gfx942"),
        ([SM_70], {}, "no code for sm_70"),
        (["absent"], {}, "no test matches"),
    ],
)
@pytest.mark.slow
def test_running_nothing_is_a_failure(folder, driver, options, environment, reason):
    export.write(folder, [RIGHT], copy_code)
    failures, last = start(folder, driver, *options, **environment)
    assert reason in failures["setup"]
    assert last == "0 passed, 1 failed"


def edit_cases(folder, edit):
    manifest = folder / "data" / "manifest.json"
    cases = json.loads(manifest.read_text())["cases"]
    edit(cases)
    manifest.write_text(json.dumps({"cases": cases}))


@pytest.mark.parametrize(
    ("actual", "expected", "allowance", "is_right"),
    [
        ([-0.25], [0.25], {"absolute": 0.6}, True),
        ([-0.25], [0.25], {"absolute": 0.4}, False),
        ([np.nan], [0.25], {"absolute": 0.6}, False),
        ([2, 1, 1], [1, 1, 2], {"any_order": True}, True),
        ([2, 1, 2], [1, 1, 2], {"any_order": True}, False),
        ([2, 1, 1], [1, 1, 2], {}, False),
    ],
)
@pytest.mark.slow
def test_results_that_may_differ_between_targets(
    folder, driver, actual, expected, allowance, is_right
):
    actual, expected = np.float32(actual), np.float32(expected)
    export.write(folder, [copying("", actual, expected)], copy_code)

    def allow(cases):
        cases[0]["arguments"][1] = buffer_entry(folder / "data", actual, expected, 0, **allowance)

    edit_cases(folder, allow)
    assert (start(folder, driver)[0] == {}) == is_right


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize(("ulps", "is_right"), [(1, False), (2, True)])
@pytest.mark.slow
def test_ulps_add_to_an_absolute_tolerance(folder, driver, dtype, ulps, is_right):
    facts = ml_dtypes.finfo(dtype)
    expected = np.array([1, -1, 0, 0], dtype)
    actual = np.array([1.25 + 2 * float(facts.eps), -0.75, -0.25, facts.smallest_subnormal], dtype)
    export.write(
        folder, [copying("", actual.view(np.float32), expected.view(np.float32))], copy_code
    )

    def allow(cases):
        cases[0]["arguments"][1] = buffer_entry(folder / "data", actual, expected, ulps, 0.25)

    edit_cases(folder, allow)
    assert (start(folder, driver)[0] == {}) == is_right


def test_conformance_cases_must_print_and_fail_as_they_say(folder, driver):
    export.write(folder, [], conformance=["parallel/reporting"])
    assert start(folder, driver) == ({}, "3 passed, 0 failed")

    def spoil(cases):
        printing, passing, failing = cases
        printing["prints"] += printing["prints"][:1]
        passing["fails_assert"], failing["fails_assert"] = True, False

    edit_cases(folder, spoil)
    reasons = "was printed 1 times, not 2", "the assert did not fail", "CUDA_ERROR_ASSERT"
    for reason, failure in zip(reasons, start(folder, driver)[0].values(), strict=True):
        assert reason in failure


@pytest.mark.parametrize(("device", "chip"), [(0, "gfx942"), (1, "gfx1100")])
@pytest.mark.slow
def test_hip_is_used_where_cuda_has_no_gpu(folder, driver, tmp_path, device, chip):
    """The HIP stand-in runs nothing, and fails a kernel by its name."""
    names = "idle", "trap", "abort"
    source = tmp_path / "k.py"
    kernel = "@ol.kernel\ndef {}(a: ol.ptr, b: ol.ptr, n: ol.i32):\n    pass\n"
    source.write_text("import oven.language as ol\n" + "".join(map(kernel.format, names)))
    code = {"oven": {to: oven_binary(source, to, "hsaco") for to in ("gfx942", "gfx1100")}}
    untouched = poison(1, np.int32)
    cases = [copying(kind, ONE, untouched, kernel=name) for name in names for kind in "ab"]
    export.write(folder, cases, lambda _: code)
    edit_cases(folder, lambda cases: [case.update(fails_assert=True) for case in cases[1::2]])
    failures, last = start(folder, driver, f"--device={device}", STAND_IN_NO_DEVICE="cuda")
    # Neither a fault nor an abort passes for a failed assertion.
    assert list(failures) == [f"k.{name}.{kind} oven {chip}" for name in names for kind in "ab"][1:]
    assert last == "1 passed, 5 failed"
