"""A skipped barrier is an error: when compiling if it is certain, or else in the launch."""

import itertools
import random
import textwrap

import numpy as np
import oven
import oven.language as ol
import pytest
from numpy.testing import assert_array_equal

from .importing import imported

HEAD = """\
import oven.language as ol

def wait():
    ol.barrier()

def wait_if(condition):
    if condition:
        wait()

def is_low(t):
    if t >= 32:
        return False
    return True

@ol.kernel
def k(ids: ol.ptr[int], out: ol.ptr[int], n: int):
    own = ol.get_tid_y() * ol.get_bdim_x() + ol.get_tid_x()
"""


@pytest.fixture
def define(tmp_path):
    """The kernel with this body. Its `t` is the thread's number, which only a launch can know if
    it `is_hidden`."""
    names = (tmp_path / f"k{number}.py" for number in itertools.count())

    def define(body, is_hidden=False):
        body = f"t = {'ids[own]' if is_hidden else 'own'}\n{body}\n"
        path = next(names)
        path.write_text(HEAD + textwrap.indent(body, "    "))
        return imported(path).k

    return define


def launch(kernel, block=64, n=3, grid=1):
    out = np.zeros(1024, np.int32)
    kernel[grid, block](np.arange(1024, dtype=np.int32), out, n)
    return out


WRITE = "\nout[own] = 1"
FAULTS = {
    "whole warp": "if t < 32:\n  ol.barrier()" + WRITE,
    "first warp": "if t >= 32:\n  ol.barrier()" + WRITE,
    "some lanes": "if t % 2:\n  ol.barrier()" + WRITE,
    "float": "if t < ol.get_bdim_x() / 2:\n  ol.barrier()" + WRITE,
    "first block": "if ol.get_bid_x() * 64 + t < 48:\n  ol.barrier()" + WRITE,
    "two arms": "if t < 32:\n  ol.barrier()\nelse:\n  ol.barrier()",
    "one helper in two arms": "if t % 2:\n  wait()\nelse:\n  wait()",
    "another barrier": "if t < 32:\n  ol.barrier()\nol.barrier()",
    "rounds": "for i in range(t, 96, ol.get_bdim_x()):\n  ol.barrier()" + WRITE,
    "rounds downwards": "for i in range(95 - t, -1, -64):\n  ol.barrier()" + WRITE,
    "last of many rounds": "for i in range(t, 640_032, 64):\n  ol.barrier()" + WRITE,
    "while": "s = 32\nwhile s > t:\n  ol.barrier()\n  s //= 2" + WRITE,
    "break": "for i in range(4):\n  if t < 32 and i == 2:\n    break\n  ol.barrier()" + WRITE,
    "continue": "for i in range(4):\n  if t < 32 and i == 1:\n    continue\n  wait()" + WRITE,
    "unrolled": "for s in (16, 32):\n  if t < s:\n    ol.barrier()",
    "nested": "if t < 64:\n  if t < 32:\n    ol.barrier()\n  out[own] = 1",
    "argument": "wait_if(True)\nwait_if(t < 32)" + WRITE,
    "result": "if is_low(t):\n  wait()" + WRITE,
    "after a loop over n": "for i in range(n):\n  wait()\nwait_if(t < 32)" + WRITE,
    "atomic": "wait_if(t < 32)\nol.atomic_add(out, 0, 1)",
    "block sum": "x = 0\nif t < 32:\n  x = ol.block_sum(t)\nout[own] = x",
}
# Each with what it leaves in `out`.
T = np.arange(64)
CORRECT = {
    "all agree": ("if t < 64:\n  ol.barrier()" + WRITE, 1),
    "none arrives": ("if t > 64:\n  ol.barrier()" + WRITE, 1),
    "equal rounds": ("for i in range(t, 64 * n, 64):\n  out[own] += 1\n  ol.barrier()", 3),
    "many rounds": ("for i in range(t, 640_000, 64):\n  out[own] += 1\n  wait()", 10_000),
    "returns": ("if t >= 40:\n  out[own] = 2\n  return\nol.barrier()" + WRITE, 1 + (T >= 40)),
    "other arm writes": ("if t < 32:\n  wait()\nelse:\n  out[own] = 1", T >= 32),
    "ends": ("out[own] = 1\nif t < 20:\n  wait()\n  out[own] += out[63 - t]", 1 + (T < 20)),
    "leaves a loop last": ("for i in range(t, 96, 64):\n  out[own] += 1\n  wait()", 1 + (T < 32)),
    "returns in a loop": (
        "for i in range(4):\n  wait_if(t < 64)\n  out[own] += 1\n  if t // 32 == i:\n    return",
        1 + T // 32,
    ),
    "ever fewer": (
        "for s in (32, 16):\n  if t < s:\n    out[own] += s\n    wait()",
        32 * (T < 32) + 16 * (T < 16),
    ),
    "only reads": ("wait_if(t < 32)\nx = ids[own]\nif t < 32:\n  out[own] = x", T * (T < 32)),
    "local memory": ("a = ol.local(4)\nwait_if(t < 32)\na[1] = 1\nol.store(2, a, t % 4)", 0),
    "warps in turn": ("for i in range(2):\n  wait_if(t // 32 == i)" + WRITE, 1),
    "never run": ("for i in range(n - 3):\n  wait_if(t < 32)" + WRITE, 1),
    "write never run": ("wait_if(t < 32)\nif n > 3:\n  out[own] = 1", 0),
    "may have returned": ("if t >= n:\n  return\nwait_if(t < 32)" + WRITE, T < 3),
    "either reason": ("if t < 32 or n == 3:\n  wait()" + WRITE, 1),
    "one warp sums": ("x = 0\nif t < 32:\n  x = ol.warp_sum(1)\nout[own] = x", 32 * (T < 32)),
    "all sum": ("x = 0\nif t < 64:\n  x = ol.block_sum(1)\nout[own] = x", 64),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_certain_fault_does_not_compile(define, name):
    kernel = define(FAULTS[name])
    with pytest.raises(oven.CompilationError, match=r"thread \d+ reaches this block"):
        launch(kernel)
    for target in "sm_90", "gfx942", None:
        with pytest.raises(oven.CompilationError, match="barrier"):
            oven.compile(kernel, target, block=64)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_that_depends_on_data_ends_the_launch(define, name):
    with pytest.raises(oven.KernelError, match=r"k0.py:\d+:\d+: .*barrier"):
        launch(define(FAULTS[name], is_hidden=True))


@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_kernel_runs_in_silence(define, name, is_hidden):
    body, expected = CORRECT[name]
    assert_array_equal(launch(define(body, is_hidden))[:64], expected)


def test_the_error_has_a_witness(define):
    with pytest.raises(oven.CompilationError) as caught:
        launch(define("wait_if(ol.get_tid_y() < 3)" + WRITE), block=(8, 4))
    parts = [
        "thread (0, 0) reaches this block barrier, but thread (0, 3) does not",
        "ol.barrier()",
        "wait_if(ol.get_tid_y() < 3)",
        "the two go different ways here",
        "if condition:",
        "thread (0, 3) goes on to write here",
        "out[own] = 1",
    ]
    text = str(caught.value)
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


@pytest.mark.parametrize("call", ["ol.warp_barrier()", "ol.shuffle_xor(t, 1)", "ol.ballot(t > 3)"])
def test_lanes_that_skip_a_warp_operation(define, call):
    with pytest.raises(oven.CompilationError, match="thread 32 reaches this warp .* thread 48"):
        launch(define(f"if t < 48:\n  {call}" + WRITE))


def test_the_block_decides(define):
    kernel = define("wait_if(t < 48)" + WRITE)
    oven.compile(kernel, "sm_90")
    assert launch(kernel, block=48).sum() == 48
    with pytest.raises(oven.CompilationError, match="thread 48"):
        launch(kernel, block=1024)


def test_a_specialised_value_decides():
    @ol.kernel(specialize=("n",))
    def k(ids: ol.ptr[int], out: ol.ptr[int], n: int):
        if ol.get_tid_x() < n:
            ol.barrier()
        out[ol.get_tid_x()] = 1

    assert launch(k, n=64).sum() == 64
    with pytest.raises(oven.CompilationError, match="thread 40"):
        launch(k, n=40)


def test_the_guards_start_afresh_in_each_block_and_launch(define):
    kernel = define("wait_if(t < n or ol.get_bid_x() != 90)\nol.atomic_add(out, 0, 1)")
    for block in 20, 100:
        with pytest.raises(oven.KernelError, match=r"block \[90, 0, 0\]"):
            launch(kernel, block, n=8, grid=100)
        assert launch(kernel, block, n=block, grid=100)[0] == 100 * block


def test_a_fault_is_found_among_many_barriers(define):
    body = "for i in ol.static_range(40):\n  wait_if(t < n + 64 * (39 - i))\n  out[own] += 1"
    kernel = define(body, is_hidden=True)
    assert_array_equal(launch(kernel, n=64)[:64], 40)
    for n in 32, 40:
        with pytest.raises(oven.KernelError, match="has skipped a barrier"):
            launch(kernel, n=n)


def test_uniform_barriers_get_no_guards(define):
    uniform = define("for i in range(n):\n  wait_if(ids[i] > ol.get_bid_x())" + WRITE)
    assert "oven check" not in oven.compile(uniform, "cpu", block=64).llvm
    assert "oven check" in oven.compile(define("wait_if(t < n)" + WRITE), "cpu", block=64).llvm


def test_check_reports_what_would_not_compile(define):
    ids, out = np.arange(64, dtype=np.int32), np.zeros(64, np.int32)
    with pytest.raises(oven.KernelError) as caught:
        define(FAULTS["whole warp"]).check[1, 64](ids, out, 3)
    assert set(caught.value.kinds) == {"divergence"}


def random_body(pick, depth=0):
    """Nested branches and loops, in which `event` stands for a barrier or a write."""
    lines = []
    for _ in range(pick((1, 2, 2, 3))):
        rounds = [f"i{outer}" for outer in range(depth)] + ["0"]
        condition = pick(("t < 32", "t >= 32", "t < 64", "t < 64", "t % 8 > 2", "t // 32 == @"))
        condition = condition.replace("@", pick(rounds))
        kind = pick(("barrier", "write", "return", "if", "if", "for")[: 6 if depth < 3 else 2])
        if kind == "return":
            lines.append(f"if {condition} and {pick(rounds)} == 1: return")
        elif kind in ("barrier", "write"):
            lines.append(f"event({kind})")
        else:
            count = pick(("2", "3", "1 + t // 32", "2 - t // 32"))
            head = f"if {condition}:" if kind == "if" else f"for i{depth} in range({count}):"
            lines += [f"i{depth} = 0", head]
            lines += ["  " + line for line in random_body(pick, depth + 1)]
    return lines


def traces(lines):
    """Each thread's events in CPython. The time of one is the line and the round of each loop
    around it, and then its own line."""
    text, loops = "def run(t, note):\n", []
    for number, line in enumerate(lines):
        depth = (len(line) - len(line.lstrip())) // 2
        loops = [loop for loop in loops if loop[0] < depth]
        time = "".join(f"{start}, i{level}, " for level, start in loops) + f"{number},"
        line = line.replace("event(", f"note(({time}), ")
        loops += [(depth, number)] * line.lstrip().startswith("for")
        text += f"  {line}\n"
    namespace, found = {"barrier": True, "write": False}, [{} for _ in range(64)]
    exec(text, namespace)
    for t, events in enumerate(found):
        namespace["run"](t, events.__setitem__)
    return found


@pytest.mark.parametrize("seed", range(30))
def test_random_control_flow_is_judged_as_by_cpython(define, seed):
    pick = random.Random(seed).choice
    while True:
        lines = random_body(pick) + ["event(write)"] * pick((0, 1))
        events = traces(lines)
        waits = [sorted(time for time in own if own[time]) for own in events]
        barriers = set().union(*waits)
        is_faulty = any(
            skipped < time for own in events for skipped in barriers - own.keys() for time in own
        )
        # Whole warps may also meet in different rounds, which this leaves open.
        meets_late = any(
            ours != theirs and ours[-1] == theirs[-1]
            for ours, theirs in zip(waits[0], waits[-1], strict=False)
        )
        if barriers and not meets_late and is_faulty == seed % 2:
            break
    body = "\n".join(lines).replace("event(barrier)", "ol.barrier()")
    body = body.replace("event(write)", "out[own] += 1")
    for is_hidden, error in (False, oven.CompilationError), (True, oven.KernelError):
        if is_faulty:
            with pytest.raises(error, match="barrier"):
                launch(define(body, is_hidden))
        else:
            writes = [len(own) - len(waited) for own, waited in zip(events, waits, strict=True)]
            assert_array_equal(launch(define(body, is_hidden))[:64], writes)
