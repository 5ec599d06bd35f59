"""`oven run` as a user meets it: arguments, files, faults and interrupts."""

import signal
import subprocess
import time

import numpy as np
import pytest

from .toolchain import attempt, find, run

SOURCE = """\
import oven.language as ol

def scale(a: float, x: ol.ptr, y: ol.ptr, n: ol.u8):
    t = ol.get_tid_x()
    if t < n:
        y[t] = a * x[t]

def staged(y: ol.ptr):
    ol.smem()[0] = y[0]

def strays(y: ol.ptr, offset: int):
    y[offset] = 1.0

def guarded(y: ol.ptr[int], far: ol.i64, zero: int):
    t = ol.get_tid_x()
    if t == 0:
        y[t * far] = 7 // (1 - t + t * zero) + y[-t * far]

def diverges(y: ol.ptr):
    if ol.get_tid_x() % 2 > y[1]:
        ol.barrier()
        y[0] = 1.0
    ol.barrier()

def endless(y: ol.ptr):
    while y[0] == 0.0:
        y[1] += 1.0
"""
SCALE = {"a": "2", "x": "arange:6", "y": "zeros:6", "n": "6"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "k.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def launch(kernel, *more, block="64"):
    return attempt("oven", "run", "k.py", "--kernel", kernel, "--grid=1", f"--block={block}", *more)


def scale(*more, block="64", **changes):
    arguments = (f"{name}={value}" for name, value in (SCALE | changes).items() if value)
    return launch("scale", *arguments, *more, block=block)


def test_summary_shows_only_what_the_kernel_writes():
    assert scale().stdout == "y: f32[6] = [0.0, 2.0, 4.0, 6.0, 8.0, 10.0]\n"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": None}, "no value is given for 'x'"),
        ({"z": "1"}, "there is no parameter 'z'"),
        ({"n": "256"}, "n=256: the value does not fit u8"),
        ({"n": "1.5"}, "expected a value of type u8"),
        ({"a": "1e39"}, "the value does not fit f32"),
        ({"x": "3"}, "a buffer is FILE.npy"),
        ({"x": "none.npy"}, "No such file"),
        ({"block": "33,32"}, "1024"),
    ],
)
def test_wrong_argument_is_named_beside_the_signature(changes, cause):
    done = scale(**changes)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "scale(a: f32, x: ptr[f32], y: ptr[f32], n: u8)" in done.stderr


def test_launch_sized_memory_needs_a_size():
    done = launch("staged", "y=zeros:1")
    assert (done.returncode, "--shared" in done.stderr) == (2, True)


@pytest.mark.parametrize("shape", [(6,), (2, 3), (1, 3, 1, 2)])
def test_saved_file_keeps_the_shape_and_the_input_is_unchanged(shape, folder):
    x = np.arange(6, dtype=np.float32).reshape(shape)
    np.save("x.npy", x)
    assert scale("--save", "out", x="x.npy", y="x.npy").returncode == 0
    np.testing.assert_array_equal(np.load("out/y.npy"), 2 * x, strict=True)
    np.testing.assert_array_equal(np.load("x.npy"), x, strict=True)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(6), "holds float64"),
        (np.zeros(6, ">f8"), "holds float64"),
        (np.zeros(6, "f4,f4"), "structured"),
    ],
)
def test_file_that_cannot_be_taken_is_refused_by_name(array, cause):
    np.save("x.npy", array)
    done = scale(x="x.npy")
    assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("shape", "order", "dtype", "version"),
    [
        ((2, 3), "F", "<f4", (1, 0)),
        ((2, 3), "C", ">f4", (2, 0)),
        ((2, 1, 3, 4), "F", ">f4", (3, 0)),
        ((), "C", ">f4", (1, 0)),
        ((3, 0, 2), "F", ">f4", (2, 0)),
    ],
)
def test_every_layout_of_a_file_gives_the_same(shape, order, dtype, version):
    x = np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, x.astype(dtype, order=order), version)
    arguments = ["a=2", "x=x.npy", f"y=zeros:{x.size}", f"n={x.size}"]
    assert launch("scale", *arguments, "--save=out").returncode == 0
    np.testing.assert_array_equal(np.load("out/x.npy"), x, strict=True)
    np.testing.assert_array_equal(np.load("out/y.npy"), 2 * x.ravel(), strict=True)
    run("oven", "check", "k.py", "--kernel=scale", "--grid=1", "--block=64", *arguments)


@pytest.mark.parametrize(("ours", "theirs"), [("u8", "u1"), ("f16", ">f2"), ("i64", ">i8")])
def test_elements_of_each_size_are_reordered(folder, ours, theirs):
    (folder / "k.py").write_text(f"import oven.language as ol\ndef k(x: ol.ptr[ol.{ours}]): pass")
    x = np.arange(24).astype(theirs).reshape(2, 3, 4).T
    np.save("x.npy", x)
    assert launch("k", "x=x.npy", "--save=out").returncode == 0
    np.testing.assert_array_equal(np.load("out/x.npy"), x)


@pytest.mark.parametrize(
    ("dtype", "taken", "refused"),
    [
        ("bool", "1", ["2", "0.5"]),
        ("ol.u32", "7", ["-1", "4294967296", "7.0", "true", str(2**200)]),
        ("ol.f16", "65504", ["70000", "1/2", ""]),
        ("ol.f64", "-inf", ["1e400"]),
        ("ol.f8e4m3", "448", ["1000", "-inf"]),
    ],
)
def test_a_scalar_is_never_cast(folder, dtype, taken, refused):
    source = f"import oven.language as ol\ndef k(out: ol.ptr[ol.f64], a: {dtype}): out[0] = a"
    (folder / "k.py").write_text(source)
    assert launch("k", "out=zeros:1", f"a={taken}", block="1").stdout.endswith(
        f"[{float(taken)}]\n"
    )
    for text in refused:
        done = launch("k", "out=zeros:1", f"a={text}")
        assert (done.returncode, f"a={text}: " in done.stderr) == (2, True)
    done = launch("k", "out=zeros:1", "a=1j")
    assert (done.returncode, "not a complex number" in done.stderr) == (2, True)


def test_saving_never_replaces_an_input():
    np.save("y.npy", np.ones(6, np.float32))
    assert scale("--save", ".", y="y.npy").returncode == 2
    assert np.load("y.npy").tolist() == [1] * 6


def test_inactive_lanes_touch_no_memory_and_never_trap():
    done = launch("guarded", "y=ones:1", f"far={2**40}", "zero=0")
    assert done.stdout == "y: i32[1] = [8]\n"


@pytest.mark.parametrize("offset", [8, -1, 4096, -(2**20)])
def test_a_stray_access_stops_the_launch_and_saves_nothing(folder, offset):
    done = launch("strays", "y=zeros:8", f"offset={offset}", "--save=out")
    assert done.returncode == 1 and not (folder / "out").exists()
    assert "k.py:12:5: out of bounds in block [0, 0, 0], thread [0, 0, 0]" in done.stderr
    assert f"it writes `y[{offset}]`, but `y` has 8 elements" in done.stderr


STOCK = """\
func.func @k(%x: !llvm.ptr {oven.element = i32}, %i: i32) attributes {oven.kernel} {
  %p = llvm.getelementptr %x[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  %yes = arith.cmpi eq, %i, %i : i32
  %q = llvm.select %yes, %p, %x : i1, !llvm.ptr
  ACCESS
  return
}
"""


@pytest.mark.parametrize(
    ("access", "last"),
    [
        ("%0 = llvm.atomicrmw add %p, %i monotonic : !llvm.ptr, i32", 7),
        ("llvm.store %i, %q : i32, !llvm.ptr", 7),
        ("llvm.store %x, %p {alignment = 4 : i64} : !llvm.ptr, !llvm.ptr", 6),
    ],
)
def test_the_accesses_of_the_llvm_dialect_are_checked_too(folder, access, last):
    (folder / "k.mlir").write_text(STOCK.replace("ACCESS", access))
    command = "oven run k.mlir --grid=1 --block=1 arg0=zeros:8".split()
    assert attempt(*command, f"arg1={last}").returncode == 0
    assert "k.mlir:5:" in attempt(*command, f"arg1={last + 1}").stderr


def test_an_argument_within_another_ends_where_that_does():
    assert scale(x="y+2", n="4").returncode == 0
    assert "it reads `x[4]`, but `x` has 4 elements" in scale(x="y+2", n="5").stderr


def test_an_unchecked_fault_points_to_check():
    done = launch("strays", "y=zeros:8", "offset=4096", "--unchecked")
    assert (done.returncode, "oven check" in done.stderr) == (1, True)


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_buffer_beyond_32_bit_offsets_is_refused(command):
    arguments = f"k.py --kernel=strays --grid=1 --block=1 y=zeros:{2**31 + 1} offset=0".split()
    done = attempt("oven", command, *arguments)
    assert (done.returncode, "compute the offset in `ol.i64`" in done.stderr) == (2, True)


@pytest.mark.parametrize("grid", [1, 8])
def test_a_line_that_cannot_be_written_is_an_error(folder, grid):
    (folder / "k.py").write_text("def k(n: int):\n    print(n)\n")
    command = [find("oven"), "run", "k.py", f"--grid={grid}", "--block=2", "n=1"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "k.py:2:5: cannot print: No space left on device" in done.stderr


def test_divergent_barrier_points_to_check():
    done = launch("diverges", "y=zeros:8")
    assert (done.returncode, "oven check" in done.stderr) == (1, True)


def test_interrupt_stops_an_endless_kernel():
    command = "run k.py --kernel endless --grid 4 --block 1 y=zeros:2".split()
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([find("oven"), *command], preexec_fn=default) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT


def test_helper_does_not_capture_a_library_call(folder):
    helper = "def floorf(x):\n    return x + 100\n"
    kernel = "def k(x: float, y: ol.ptr):\n    y[0], y[1] = ol.floor(x), floorf(x)\n"
    (folder / "k.py").write_text(f"import oven.language as ol\n{helper}{kernel}")
    done = launch("k", "--target=cpu-portable", "x=2.5", "y=zeros:2")
    assert done.stdout == "y: f32[2] = [2.0, 102.5]\n"


def test_a_later_kernel_of_a_file_may_have_a_table(folder):
    (folder / "two.py").write_text(
        "import oven.language as ol\n"
        "def first(y: ol.ptr):\n    y[0] = 1.0\n"
        "def second(y: ol.ptr[int], i: int):\n    assert i < 3\n    y[0] = (3, 5, 7)[i]\n"
    )
    run("oven", "two.py", "--target=cpu", "-o", "two.so")
    assert b"oven_kernel_second" in (folder / "two.so").read_bytes()
