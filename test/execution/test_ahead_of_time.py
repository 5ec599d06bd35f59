"""C, C++ and Rust programs run what `oven build` writes, on the CPU and on the stand-in drivers."""

import ctypes
import platform
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from .cpu import can_run
from .toolchain import RELEASE, ROOT, attempt, build_stand_ins, run

HERE = Path(__file__).with_name("ahead_of_time")
EXAMPLE = ROOT / "examples/c"
AARCH64_LAUNCHER = RELEASE.parent / "aarch64-unknown-linux-gnu/launcher/liboven_launcher.so"
CPU, CUDA, HIP = 1, 2, 3
# The stand-ins' devices.
SM_75, SM_86, GFX942, GFX1100 = 1, 2, 0, 1
STRICT = ("-Wall", "-Wextra", "-Werror")
C99, CXX = ("cc", "-std=c99", "-pedantic"), ("c++", "-x", "c++", "-pedantic")
INSTANCES = ("--instance=total_f32=total:T=f32", "--instance=total_i32=total:T=i32")
LEVELS = f"{'cpu-avx512 cpu-avx2' if platform.machine() == 'x86_64' else 'cpu-neon'} cpu-portable"


def build_and_move(folder, source, *options):
    # Without PATH there is no compiler or linker to call.
    run("oven", "build", source, *options, "-o", folder / "built", env={"PATH": ""})
    return (folder / "built").rename(folder / "moved")


def link(compiler, source, program, **libraries):
    flags = [f"-{flag}{folder}" for folder in libraries.values() for flag in "IL"]
    flags += [f"-Wl,-rpath,{folder}" for folder in libraries.values()]
    flags += [f"-l{name}" for name in (*libraries, "oven_launcher")]
    run(*compiler, *STRICT, source, *flags, "-pthread", "-ldl", "-o", program)
    return program


def numbers(text):
    return np.array(text.split(), np.float64)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path_factory.mktemp("driver")))}


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    targets = [f"--target={target}" for target in ("sm_75", "sm_90a", "gfx942", "cpu")]
    folder = tmp_path_factory.mktemp("kernels")
    return build_and_move(folder, EXAMPLE / "kernels.py", *targets, *INSTANCES)


def caller(folder, driver, **libraries):
    program = link(["cc"], HERE / "calls.c", folder / "calls", **libraries)
    return lambda test, kind=CPU, index=0: run(program, test, str(kind), str(index), env=driver)


@pytest.fixture(scope="module")
def calls(tmp_path_factory, kernels, driver):
    folder = tmp_path_factory.mktemp("probes")
    targets = [f"--target={target}" for target in ("sm_80", "cpu-portable", "gfx942")]
    probes = build_and_move(folder, HERE / "probes.py", *targets)
    return caller(folder, driver, kernels=kernels, probes=probes)


@pytest.fixture(scope="module", params=[None, "v1", "v2"])
def any_calls(request, tmp_path_factory, calls, kernels, driver):
    """Calls this build's libraries, or an earlier release's through this build's launcher."""
    if request.param is None:
        return calls
    if platform.machine() != "x86_64":
        pytest.skip("the stored libraries are for x86-64")
    folder = shutil.copytree(
        HERE / "stored" / request.param, tmp_path_factory.mktemp("old") / "lib"
    )
    shutil.copy(kernels / "liboven_launcher.so", folder)
    return caller(folder, driver, kernels=folder, probes=folder)


@pytest.mark.parametrize(("compiler", "device"), [(C99, "cpu"), (C99, "cuda"), (CXX, "cpu")])
def test_the_example_runs(tmp_path, kernels, driver, compiler, device):
    program = link(compiler, EXAMPLE / "main.c", tmp_path / "main", kernels=kernels)
    y, targets = 1.5 * np.arange(1000), f"sm_75 sm_90a gfx942 {LEVELS}"
    assert run(program, device, env=driver).splitlines() == [
        f"saxpy(a: f32, x: ptr[f32], y: ptr[f32], n: i32) for {targets}",
        f"total_f32(values: ptr[f32], out: ptr[f64], n: i32) for {targets}",
        f"total_i32(values: ptr[i32], out: ptr[f64], n: i32) for {targets}",
        f"y ends in {y[-1]}, and sums to {y.sum()}",
    ]


def test_a_rust_program_runs(tmp_path, kernels, driver):
    flags = ["--edition=2024", "-Dwarnings", f"-L{kernels}", f"-Clink-arg=-Wl,-rpath,{kernels}"]
    run("rustc", *flags, HERE / "client.rs", "-o", tmp_path / "client")
    y = -1.25 * np.arange(100)
    for kind in CPU, CUDA:
        printed = numbers(run(tmp_path / "client", str(kind), env=driver))
        np.testing.assert_array_equal(printed, [*y, y.sum()])


def test_a_library_finds_the_launcher_and_needs_only_the_system(kernels):
    assert ctypes.CDLL(str(kernels / "libkernels.so")).oven_launch
    listing = run("llvm-readelf", "--dynamic", *kernels.glob("*.so"))
    needed = set(re.findall(r"Shared library: \[(?:lib)?([a-z_]+)", listing))
    assert needed <= {"oven_launcher", "c", "m", "dl", "pthread", "rt", "gcc_s", "ld"}


def test_the_table_describes_the_kernels(any_calls):
    assert any_calls("table").splitlines() == [
        "probes 4 probes_launch_reverse 1 32,1,1",
        "sm_80 2 0 52000",
        "cpu-portable 1 52000 0",
        "total 1",
    ]


@pytest.mark.parametrize("kind", [CPU, CUDA])
def test_every_scalar_type_arrives(any_calls, kind):
    integers = [1, -100, -30000, -2e9, -(2**40), 200, 60000, 4e9, 2**63]
    expected = np.array([*integers, 1.5, -2.5, np.float32(0.1), 0.1], np.float64)
    np.testing.assert_array_equal(numbers(any_calls("scalars", kind)), expected)


@pytest.mark.parametrize("device", [(CPU, 0), (CUDA, SM_86)])
def test_two_libraries_share_memory_and_kernels_get_their_shared_bytes(any_calls, device):
    expected = 101 * np.arange(32)[::-1]
    np.testing.assert_array_equal(
        numbers(any_calls("shared", *device)), [*expected, expected.sum()]
    )


@pytest.mark.parametrize(
    ("device", "chip"), [((CUDA, SM_75), "sm_75"), ((HIP, GFX1100), "gfx1100")]
)
def test_code_for_another_chip_is_not_tried(calls, device, chip):
    message = f"it has code for sm_80, cpu-portable, gfx942, and none runs on this {chip}"
    assert calls("scalars", *device) == f"3 cannot launch 'idle': {message}\n"


def test_hip_accepts_the_code_and_the_arguments(any_calls):
    # Its stand-in runs no kernel.
    np.testing.assert_array_equal(numbers(any_calls("scalars", HIP, GFX942)), np.zeros(13))


def test_a_missing_device_is_told(calls):
    assert re.match("2 .*INVALID_DEVICE", calls("scalars", CUDA, 9))


def test_a_launch_goes_to_the_stream(calls):
    own, foreign = calls("stream", CUDA).splitlines()
    assert own == "0 "
    assert foreign.startswith("6 cannot launch 'idle': cuLaunchKernel failed")


def test_threads_launch_at_once(any_calls):
    assert any_calls("threads") == f"{8 * 50 * 4 * 32}\n"


def test_a_library_may_be_closed_while_its_workers_spin(tmp_path, kernels):
    run(*C99, *STRICT, HERE / "unload.c", f"-I{kernels}", "-ldl", "-o", tmp_path / "unload")
    printed = run(tmp_path / "unload", kernels / "libkernels.so", env={"RAYON_NUM_THREADS": "3"})
    assert printed == "20 20\n"


def test_mistakes_give_a_status_and_a_message(any_calls):
    expected = [
        "1 the library probes has no kernel 'absent'",
        "1 `kernel` is NULL",
        "1 cannot launch 'count': `config` is NULL",
        "1 .*expected 2 arguments, got 1",
        "1 .*`arguments` is NULL",
        r"1 .*the kernel fixes blocks of \[32, 1, 1\], not \[1, 1, 1\]",
        r"5 .*probes.py:\d+:\d+: assertion failed .*the step must be positive",
        "1 .*size is 0",
        "1 .*a grid is from",
        "1 .*the block must have positive sizes",
        "1 .*needs 4294967295 bytes of shared memory",
        "1 .*0 is not OVEN_CPU",
        "2 .*the CPU is device 0",
        "6 cannot allocate",
        "1 `memory` is NULL",
        "1 cannot copy 8 bytes",
        "1 `host` is NULL",
        "0 $",
        "1 .*is not from oven_allocate",
    ]
    for pattern, line in zip(expected, any_calls("mistakes").splitlines(), strict=True):
        assert re.match(pattern, line)


def test_a_launch_knows_the_sizes_of_allocations(calls):
    inside, stray, vast = calls("sizes").splitlines()
    assert inside == "0 "
    assert re.match(r"5 .*kernels.py:\d+:\d+: out of bounds .* it reads `x\[4\]`", stray)
    assert re.match("1 .*argument 2 has 2147483649 elements, but .* 32 bits", vast)


def test_structures_may_grow(calls):
    grown, unknown_setting, unknown_version = calls("later").splitlines()
    assert grown == "0 "
    assert re.match("4 .*needs a later", unknown_setting)
    assert re.match("4 .*version 2", unknown_version)


def check_names(folder, source, name, launchers):
    """Each launcher compiles, links and launches, after headers that define many macros."""
    library = build_and_move(folder, source, "--target=cpu-portable")
    lines = [f"#include <{header}.h>" for header in ("assert", "errno", "math", "stdio", "stdlib")]
    lines += [f'#include "{name}.h"', "int main(void) {", "oven_device cpu = {OVEN_CPU, 0};"]
    lines += ["oven_config one = oven_configure(cpu, 1, 1);", "int32_t out = 0;"]
    for number, launcher in enumerate(launchers):
        call = f"{name}_launch_{launcher}(&one, &out, 0, 0, 0)"
        lines += [f"assert({call} == OVEN_OK && out == {number});"]
    (folder / "main.c").write_text("\n".join([*lines, "}\n"]))
    for compiler in C99, CXX:
        run(link(compiler, folder / "main.c", folder / "main", **{name: library}))


def test_every_python_name_gives_valid_c(tmp_path):
    names = ["double", "sin", "table", "é", "u00e9", "_", "main"]
    parameters = "out: ol.ptr[ol.i32], errno, config, größe"
    text = [f"def {name}({parameters}):\n    out[0] = {n}\n" for n, name in enumerate(names)]
    source = tmp_path / "2 odd-names.py"
    source.write_text("import oven.language as ol\n" + "".join(text))
    launchers = ["double", "sin", "table", "u00e9_", "u00e9", "_", "main"]
    check_names(tmp_path, source, "kernels_2_odd_names", launchers)


def test_text_in_a_header_stays_text(tmp_path):
    names = ["*/ #error /*", r"??/\0A\\", "class", "__LINE_"]
    types = ["!llvm.ptr", "i32", "i32", "i32"]
    fields = [f'%p{n}: {types[n]} {{oven.name = "{name}"}}' for n, name in enumerate(names)]
    (tmp_path / "odd.mlir").write_text(f"""
        func.func @"*/\\22"({", ".join(fields)}) {{
          oven.store %p1, %p0, %p2 : (i32, !llvm.ptr, i32)
          return
        }}""")
    check_names(tmp_path, tmp_path / "odd.mlir", "odd", ["u002au002fu0022"])


def test_the_compile_options_apply(tmp_path):
    source = tmp_path / "k.py"
    source.write_text(
        "import oven.language as ol\n"
        "def other(N: ol.constexpr): pass\n"
        "def k(A: ol.constexpr, B: ol.constexpr, x: ol.ptr, n: ol.ptr[ol.i32]):\n"
        "    x[0] = x[1] * x[2] + x[3] / x[4]\n"
        "    n[0] = A + B\n"
    )
    options = ["--kernel=k", "-DA=70000", "-DB=1", "--instance=a=k", "--instance=b=k:B=2"]
    options += ["--target=sm_90", "--name=mine"]
    plain, changed = (
        (build_and_move(tmp_path / folder, source, *options, *more) / "libmine.so").read_bytes()
        for folder, more in [("plain", []), ("changed", ["--no-fma", "--fast-math"])]
    )
    assert b"70001" in plain and b"70002" in plain
    assert b"fma.rn" in plain and b"div.rn" in plain
    assert b"fma.rn" not in changed and b"div.rn" not in changed


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ([], 1, "`T` needs a value.*kernels.py:.*`-D T=VALUE`, or in each `--instance NAME=total:"),
        (["--instance=t=total:T=3"], 1, "in the instance `t`"),
        (["--instance=t=totl"], 2, "there is no kernel 'totl'; the file has saxpy, total"),
        (["--instance=t=saxpy:T=f32"], 2, "'saxpy' has no constexpr parameter 'T'"),
        (["--instance=saxpy=total:T=f32"], 2, "two kernels or instances are named 'saxpy'"),
        (["--instance=a-b=total"], 2, "must be ASCII letters"),
        (["--instance=total"], 2, "expected NAME=KERNEL"),
        (["--kernel=saxpy", *INSTANCES], 2, "which --kernel leaves out"),
        (["--kernel=sax"], 2, "there is no kernel 'sax'"),
        ([f"--launcher={EXAMPLE}/main.c"], 2, "no shared library for x86-64 or AArch64"),
        (["--target=cpu-neon", "--target=cpu-avx2"], 2, "give --launcher another"),
        (["--name=../up"], 2, "with a letter first"),
        (["--name=oven_launcher"], 2, "needs the name"),
    ],
)
def test_a_failed_build_writes_nothing(tmp_path, options, status, message):
    command = ["oven", "build", EXAMPLE / "kernels.py", "--target=sm_90", *options]
    result = attempt(*command, "-o", tmp_path / "out")
    assert result.returncode == status
    assert re.search(message, result.stderr, re.DOTALL)
    assert not any(tmp_path.iterdir())


def test_by_default_a_library_has_every_level_and_loads_the_best(tmp_path):
    (tmp_path / "levels.py").write_text(
        "import oven.language as ol\n@ol.kernel\ndef k(x: ol.ptr):\n    x[ol.get_tid_x()] = 1.0\n"
    )
    library = build_and_move(tmp_path, tmp_path / "levels.py")
    program = link(C99, HERE / "levels.c", tmp_path / "levels", levels=library)
    best = next(target for target in LEVELS.split() if can_run(target))
    assert run(program).splitlines() == [
        f"{target}{' loaded' * (target == best)}" for target in LEVELS.split()
    ]


def test_a_library_takes_the_architecture_of_its_launcher(tmp_path):
    source, stand_in = tmp_path / "stand_in.c", tmp_path / "stand_in.so"
    source.write_text("void oven_launch(void) {}")
    cross = "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-shared"
    run("clang", *cross, source, "-o", stand_in)
    options = "--kernel=saxpy", f"--launcher={stand_in}"
    library = build_and_move(tmp_path, EXAMPLE / "kernels.py", *options)
    assert (library / "liboven_launcher.so").read_bytes() == stand_in.read_bytes()
    assert "AArch64" in run("llvm-readelf", "--file-header", library / "libkernels.so")
    targets = re.findall(rb"cpu-\w+", (library / "libkernels.so").read_bytes())
    assert b"cpu-neon" in targets and b"cpu-avx2" not in targets


def test_a_launcher_must_be_one_and_whole(tmp_path, kernels):
    whole = (kernels / "liboven_launcher.so").read_bytes()
    other = whole.replace(b"oven_launch\0", b"oven_lounge\0")
    for contents, reason in (whole[:-1], "its end is missing"), (other, "no function oven_launch"):
        (tmp_path / "given.so").write_bytes(contents)
        options = f"--launcher={tmp_path}/given.so", "-o", tmp_path / "out"
        result = attempt("oven", "build", EXAMPLE / "kernels.py", *options)
        assert result.returncode == 2 and reason in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(not AARCH64_LAUNCHER.exists(), reason="`make test-aarch64` builds the launcher")
def test_an_aarch64_program_gets_the_same_answers(tmp_path, calls):
    foreign = f"--launcher={AARCH64_LAUNCHER}"
    kernels = build_and_move(tmp_path / "k", EXAMPLE / "kernels.py", foreign, *INSTANCES)
    probes = build_and_move(tmp_path / "p", HERE / "probes.py", foreign)
    compiler = ["aarch64-linux-gnu-gcc"]
    program = link(compiler, HERE / "calls.c", tmp_path / "calls", kernels=kernels, probes=probes)
    qemu = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"
    for test in "scalars", "shared", "threads", "mistakes", "sizes":
        printed = run(*qemu, "-cpu", "neoverse-n1", program, test, str(CPU), "0")
        assert re.sub("0x[0-9a-f]+", "", printed) == re.sub("0x[0-9a-f]+", "", calls(test))
    without_atomics = run(*qemu, "-cpu", "cortex-a53", program, "scalars", str(CPU), "0")
    assert "it has code for cpu-neon, and none runs on this cpu" in without_atomics


def test_neon_code_is_made_on_any_machine_and_orders_its_atomics(tmp_path):
    source, code = tmp_path / "k.py", tmp_path / "k.so"
    source.write_text("""import oven.language as ol
@ol.kernel
def k(x: ol.ptr, done: ol.ptr[int]):
    t = ol.get_tid_x()
    x[t] = x[t] * x[t] + 1.0
    x[t + 32] = ol.atomic_add(done, 0, 1, order="acq_rel")
""")
    run("oven", source, "--target=cpu-neon", "-o", code)
    header = run("llvm-readelf", "--file-header", code)
    assert "AArch64" in header and "DYN (Shared object file)" in header
    listing = run("llvm-objdump", "--disassemble", code)
    assert re.search(r"fmla\s+v\d+\.4s", listing)
    assert re.search(r"dmb\s+ish\n.*ldadd.*dmb\s+ishld", listing, re.DOTALL)


def test_only_an_earlier_build_is_replaced(tmp_path):
    command = ["oven", "build", EXAMPLE / "kernels.py", "--target=sm_90", "-DT=f32", "-o", tmp_path]
    (tmp_path / "kernels.h").write_text("mine")
    assert "would replace" in attempt(*command).stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    (tmp_path / "kernels.h").unlink()
    builds = []
    for _ in range(2):
        run(*command)
        builds.append({file.name: file.read_bytes() for file in tmp_path.iterdir()})
    assert len(builds[0]) == 4
    assert builds[0] == builds[1]
