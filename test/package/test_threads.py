"""Which threads run a launch's blocks on the CPU, and in what order."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import oven
import oven.language as ol
import pytest

WHOLE = 2**32 - 1


@ol.kernel
def move(src: ol.ptr, dst: ol.ptr, rows: int, columns: int, FORM: ol.constexpr):
    c = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    r = ol.get_bid_y() * ol.get_bdim_y() + ol.get_tid_y()
    plane = ol.get_bid_z() * rows * columns
    if r < rows and c < columns:
        value, down = src[plane + r * columns + c], plane + c * rows + r
        if FORM == "copy":
            dst[plane + r * columns + c] += value
        elif FORM == "transpose":
            dst[down] += value
        elif FORM == "add":
            ol.atomic_add(dst, down, value)
        else:
            dst[down] = ol.atomic_load(dst, down) + value


def order_of(folder, kernel, **defines):
    (folder / "k.so").write_bytes(oven.compile(kernel, target="cpu", defines=defines).code)
    tile = (ctypes.c_uint32 * 2).in_dll(
        ctypes.CDLL(folder / "k.so"), f"oven_order_{kernel.__name__}"
    )
    return {(0, 0): "ascending", (WHOLE, WHOLE): "rows"}.get(tuple(tile), "tiles")


@pytest.mark.parametrize(
    ("form", "order"),
    [("copy", "rows"), ("transpose", "tiles"), ("add", "rows"), ("load", "ascending")],
)
def test_each_order_runs_every_block_once(tmp_path, form, order):
    assert order_of(tmp_path, move, FORM=form) == order
    src = np.arange(3 * 141 * 395, dtype=np.float32).reshape(3, 141, 395)
    dst = np.zeros(src.size, np.float32)
    move[(50, 71, 3), (8, 2)](src, dst, 141, 395, form)
    assert (dst == (src if form == "copy" else src.transpose(0, 2, 1)).ravel()).all()


@ol.kernel
def visit(counts: ol.ptr[int]):
    counts[ol.get_bid_x() * 64 + ol.get_tid_x()] += 1


def test_launches_of_any_size_from_many_threads_run_each_block_once():
    def launch_often(seed):
        grids = np.random.default_rng(seed).geometric(0.01, 300).clip(max=600)
        counts = np.zeros((600, 64), np.int32)
        for grid in grids.tolist():
            visit[grid, 64](counts)
        return (counts.T == (np.arange(600)[:, None] < grids).sum(1)).all()

    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(launch_often, range(6)))


KERNELS = """
import contextlib, ctypes, os, re, signal, threading, time
import numpy as np
import oven.language as ol

@ol.kernel
def chain(counts: ol.ptr[int]):
    number, count = ol.get_bid_y() * ol.get_gdim_x() + ol.get_bid_x(), 0
    while number > 0 and count == 0:
        count = ol.atomic_load(counts, number - 1, order="acquire")
    ol.atomic_store(counts, number, count + 1, order="release")

@ol.kernel
def meet(arrived: ol.ptr[int], count: int):
    ol.atomic_add(arrived, 0, 1)
    while ol.atomic_load(arrived, 0) < count:
        pass

def both_blocks_run_at_once():
    meet[2, 1](np.zeros(1, np.int32), 2)

def threads():
    found = {}
    for task in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError):  # It may just have ended.
            stat = open(f"/proc/self/task/{task}/stat").read()
            found[int(task)] = re.search("[(](.*)[)] (.)", stat).groups()
    return found

def states_of_workers():
    return [state for name, state in threads().values() if re.fullmatch("oven-[0-9]+", name)]

signal.alarm(100)
"""


@pytest.fixture
def script(python, tmp_path):
    def script(text, **variables):
        (tmp_path / "script.py").write_text(KERNELS + text)
        return python(tmp_path / "script.py", OPENBLAS_NUM_THREADS="1", **variables)

    return script


def test_blocks_wait_for_others_and_idle_workers_sleep(script):
    text = """
counts = np.zeros(1200, np.int32)
chain[(40, 30), 1](counts)
print((counts == np.arange(1, 1201)).all())
for _ in range(200):
    meet[2, 1](np.zeros(1, np.int32), 0)
both_blocks_run_at_once()  # Although its history says that one thread will do.
while set(states_of_workers()) != {"S"}:
    time.sleep(0.01)
print(len(states_of_workers()) <= 2)
"""
    assert script(text, RAYON_NUM_THREADS="3").split() == ["True", "True"]


def test_with_a_limit_of_one_thread_none_is_started(script):
    text = """
counts = np.zeros(1200, np.int32)
chain[(40, 30), 1](counts)
print(counts[-1], states_of_workers())
"""
    assert script(text, RAYON_NUM_THREADS="1") == "1200 []\n"


OPERATOR = """
static int count;
int operate(void) {
#pragma omp parallel
#pragma omp atomic
  count++;
  return count;
}
"""


@pytest.fixture
def beside_openmp(script, tmp_path):
    if Path("/proc/self/stat").read_text().rpartition(")")[2].split()[6] == "0":
        pytest.skip("this system does not tell whether a process was forked")
    library = tmp_path / "libhost.so"
    command = "cc", "-fopenmp", "-shared", "-fPIC", "-xc", "-", "-o", library
    subprocess.run(command, input=OPERATOR, text=True, check=True)
    loading = f"operate = ctypes.CDLL('{library}', ctypes.RTLD_GLOBAL).operate"
    variables = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "active", "RAYON_NUM_THREADS": "2"}
    return lambda text: script(loading + text, PYTHONWARNINGS="ignore", **variables).split()


def test_another_busy_thread_leaves_no_openmp_threads_to_hang_a_forked_child(beside_openmp):
    text = """
arrived = np.zeros(1, np.int32)
busy = threading.Thread(target=meet[1, 1], args=(arrived, 2))
busy.start()
for _ in range(8):
    time.sleep(0.025)
    both_blocks_run_at_once()
meet[1, 1](arrived, 0)
busy.join()
if not os.fork():
    signal.alarm(20)
    os._exit(operate())
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert beside_openmp(text) == ["2"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="no thread can spin meanwhile")
def test_spinning_openmp_threads_run_blocks_but_not_in_a_forked_child(beside_openmp):
    text = """
both_blocks_run_at_once()
known = threads()
operate()
[member], [worker] = threads().keys() - known, (it for it in known if known[it][0] == "oven-1")
for thread, core in zip((0, member), os.sched_getaffinity(0)):
    os.sched_setaffinity(thread, [core])

def switches_of_worker():
    status = open(f"/proc/self/task/{worker}/status").read()
    return re.findall("switches:.*", status) if "(sleeping)" in status else object()

while True:  # Until the worker sleeps through a launch that needs two threads.
    operate()
    before = switches_of_worker()
    both_blocks_run_at_once()
    if switches_of_worker() == before:
        break
    time.sleep(0.002)

def interrupt(*_):
    raise KeyboardInterrupt
signal.signal(signal.SIGVTALRM, interrupt)
try:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
    meet[2, 1](np.zeros(1, np.int32), 3)
except KeyboardInterrupt:
    print("interrupted", flush=True)

if not os.fork():
    signal.alarm(60)
    both_blocks_run_at_once()
    os._exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert beside_openmp(text) == ["interrupted", "7"]
