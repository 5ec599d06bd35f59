"""`print` and `assert` on the CPU and in the simulator."""

import numpy as np
import pytest

import ptxsim

from .routes import oven, stock_nvvm_with_chip
from .toolchain import attempt, run

VALUES = {"n": np.int32(-42), "u": np.uint64(2**64 - 1), "x": np.float32(1234.5625)}
# The arguments of `print`, in a kernel and in Python.
PRINTS = [
    "",
    "n, u, x, n < 0, n > 0",
    '"100% of %d and %s, 50%%", n, "%"',
    'f"é→{n}😀"',
    'f"{n:6}|{n:<6}|{n:06d}|{-n:+}|{-n: }|{u:x}|{u:X}|{u:o}|{n:.1f}"',
    'f"{x:.2f}|{x:12.3e}|{x:<+10.1f}|{x:G}|{x:010.2f}|{x * 1e30 * 1e30:f}"',
    'f"{n=} {{braces}}", (n, 2.5), [n], None',
    'n, n, sep="%", end="!\\n"',
]
SOURCE = """\
import oven.language as ol

def fails(flag: ol.ptr[int]):
    assert ol.get_bid_x() != 2 or ol.get_tid_x() != 37, "100% né"

def explains(flag: ol.ptr[int]):
    t = ol.get_tid_x()
    assert t != 5, f"thread {t} is {t / 10:.1f}"

def holds(flag: ol.ptr[int]):
    assert flag[0] == 0, f"{ol.atomic_add(flag, 0, 1)}"

def waits(flag: ol.ptr[int]):
    if ol.get_bid_x() == 0:
        for _ in range(20000):
            ol.atomic_add(flag, 1, 1)
        assert flag[0] == 1
        ol.atomic_store(flag, 0, 1)
    while ol.atomic_load(flag, 0) == 0:
        pass

def prints(n: int, u: ol.u64, x: float):
""" + "".join(f"    print({arguments})\n" for arguments in PRINTS)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("output") / "k.py"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def python_output(capsys):
    with np.errstate(over="ignore"):
        for arguments in PRINTS:
            eval(f"print({arguments})", {**VALUES, "n": int(VALUES["n"])})
    # NumPy shows the fewest digits that tell a float32 apart, and a kernel up to nine.
    return capsys.readouterr().out.replace(str(VALUES["x"]), f"{VALUES['x']:.9g}")


def on_cpu(source, kernel, grid):
    launch = f"--kernel={kernel}", f"--grid={grid}", "--block=64"
    return attempt("oven", "run", source, *launch, "flag=zeros:2")


def simulate(ptx, kernel, grid):
    ptxsim.launch(ptx, kernel, grid, 64, [np.zeros(2, np.int32)])


def test_cpu_prints_what_python_prints(source, python_output):
    values = (f"{name}={value.item()}" for name, value in VALUES.items())
    launch = "--kernel=prints", "--grid=1", "--block=1"
    assert run("oven", "run", source, *launch, *values) == python_output


@pytest.mark.parametrize("route", [oven, stock_nvvm_with_chip])
def test_ptx_prints_what_python_prints(source, route, python_output, capsys):
    ptxsim.launch(route(source, "sm_90"), "prints", 1, 1, list(VALUES.values()))
    assert capsys.readouterr().out == python_output


def test_cpu_names_the_failed_assertion(source):
    done = on_cpu(source, "fails", 4)
    assert done.returncode == 1
    for part in "k.py:4:", "block [2, 0, 0]", "thread [37, 0, 0]", "100% né":
        assert part in done.stderr


def test_ptx_names_the_failed_assertion(source):
    with pytest.raises(ptxsim.Trap, match=r"thread 37 .* `100% né` at \S*k.py:4\b") as failure:
        simulate(oven(source, "sm_90"), "fails", 4)
    assert "block (2, 0, 0)" in str(failure.value)


def test_run_time_message_is_printed_by_the_failing_thread(source, capsys):
    done = on_cpu(source, "explains", 1)
    assert (done.returncode, done.stdout, "t != 5" in done.stderr) == (1, "thread 5 is 0.5\n", True)
    with pytest.raises(ptxsim.Trap, match="t != 5"):
        simulate(oven(source, "sm_90"), "explains", 1)
    assert capsys.readouterr().out == done.stdout


def test_message_is_not_evaluated_if_the_assertion_holds(source):
    assert on_cpu(source, "holds", 2).returncode == 0
    simulate(oven(source, "sm_90"), "holds", 2)


def test_block_that_waits_for_a_failed_one_does_not_hang(source):
    done = on_cpu(source, "waits", 8)
    assert (done.returncode, "flag[0] == 1" in done.stderr) == (1, True)
