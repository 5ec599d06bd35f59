"""A process that is killed leaves whole outputs, and nothing else.

Linux sends the signal, from within the call that creates or writes a file in a watched folder.
"""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys

import numpy as np
import oven.language as ol
import pytest

from execution.toolchain import ROOT, find

from .test_failed_writes import LAUNCH, SOURCE, contents

IN_MODIFY, IN_CREATE = 0x2, 0x100
LIBC = ctypes.CDLL(None)
FROM_PYTHON = f"""
import oven.compiler, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
oven.compiler.compile_python_file({str(SOURCE)!r}, "out.mlir")
"""
WRITERS = {
    "compile": ("oven", SOURCE, "--target", "cpu", "-o", "out.so"),
    "run": ("oven", "run", SOURCE, *LAUNCH, "--save", "."),
    "build": ("oven", "build", SOURCE, "--target", "gfx942", "--name", "add", "-o", "."),
    "python": ("python", "-c", FROM_PYTHON),
}


def run(command, folder, watched=None, event=0, number=0, **variables):
    def arm():
        watcher = LIBC.inotify_init()
        assert LIBC.inotify_add_watch(watcher, os.fsencode(watched), event) >= 0
        fcntl.fcntl(watcher, fcntl.F_SETFL, os.O_ASYNC)
        fcntl.fcntl(watcher, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(watcher, fcntl.F_SETSIG, number)

    program = sys.executable if command[0] == "python" else find(command[0])
    return subprocess.run(
        [program, *command[1:]],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")} | variables,
        capture_output=True,
        close_fds=False,
        preexec_fn=watched and arm,
    ).returncode


@pytest.mark.parametrize("writer", WRITERS)
def test_an_output_is_the_old_or_the_new(writer, tmp_path):
    assert run(WRITERS[writer], tmp_path) == 0
    new = contents(tmp_path)
    for event, number in (IN_MODIFY, signal.SIGKILL), (IN_CREATE, signal.SIGTERM):
        for path, whole in new.items():
            path.write_bytes(whole + b"old")
        assert run(WRITERS[writer], tmp_path, tmp_path, event, number) == -number
        left = {path: contents(tmp_path)[path].removesuffix(b"old") for path in tmp_path.iterdir()}
        assert left == new


def test_the_cache_gets_no_partial_entry(cache):
    command = "python", "-c", "import oven._native as native; native.cache_put(b'key', b'value')"
    assert run(command, cache.parent) == 0
    [entry] = contents(cache)
    entry.unlink()
    assert run(command, cache, entry.parent, IN_MODIFY, signal.SIGKILL) == -signal.SIGKILL
    assert not contents(cache)


def test_linking_and_assembling_need_no_temporary_folder(tmp_path):
    cubin = "oven", SOURCE, "--target", "sm_90", "-o", "out.cubin"
    for command in WRITERS["run"], WRITERS["build"], cubin:
        assert run(command, tmp_path, TMPDIR=str(tmp_path / "missing")) == 0


def test_linking_installs_no_signal_handler(python):
    text = f"""
import oven, pathlib
caught = lambda: int(open("/proc/self/status").read().split("SigCgt:")[1].split()[0], 16)
before = caught()
oven.compile(pathlib.Path({str(SOURCE)!r}), "gfx942").hsaco
print((caught() ^ before) % 2**31)
"""
    assert python("-c", text) == "0\n"


def test_loaded_kernels_stay_apart_and_hold_no_descriptor():
    @ol.kernel
    def put(out: ol.ptr, VALUE: ol.constexpr):
        out[VALUE] = VALUE

    out, before = np.zeros(4, np.float32), os.listdir("/proc/self/fd")
    for value in range(4):
        put[1, 1](out, value)
    assert out.tolist() == [0, 1, 2, 3] and len(os.listdir("/proc/self/fd")) <= len(before)
