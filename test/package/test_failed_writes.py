"""A closed pipe, a full disk and a read-only cache end cleanly, and lose nothing."""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

import oven
import pytest

from execution.toolchain import ROOT, find

SOURCE = ROOT / "examples" / "01_vector_add.py"
LAUNCH = "--grid", "1", "--block", "32", "a=ones:9999", "b=ones:32", "c=zeros:32", "n=32"
MLIR = ROOT / "examples" / "vector_add.mlir"
TO_STANDARD_OUTPUT = {
    "compile": ("oven", SOURCE, "--target", "sm_90", "-o", "-"),
    "run": ("oven", "run", SOURCE, *LAUNCH),
    "check": ("oven", "check", SOURCE, *LAUNCH),
    "opt": ("oven-opt", MLIR),
}


def attempt(program, *arguments, room=None, **options):
    """`room` is the size that a file can reach."""
    limit = (
        None if room is None else lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    command = [find(program), *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, preexec_fn=limit, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", TO_STANDARD_OUTPUT)
def test_a_closed_pipe_ends_in_silence(command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        ended = attempt(*TO_STANDARD_OUTPUT[command], stdout=pipe)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.parametrize("command", TO_STANDARD_OUTPUT)
def test_a_full_standard_output_is_an_error(command):
    with open("/dev/full", "w") as full:
        ended = attempt(*TO_STANDARD_OUTPUT[command], stdout=full)
    assert ended.returncode == 1
    assert ended.stderr.startswith("error: cannot write") and ended.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        (SOURCE, "--target", "sm_90", "-o", "out.ptx"),
        (SOURCE, "--target", "gfx942", "-o", "out.hsaco"),
        (SOURCE, "--target", "cpu", "-o", "out.so"),
        ("run", SOURCE, *LAUNCH, "--save", "saved"),
        ("build", SOURCE, "--target", "sm_90", "--name", "add", "-o", "library"),
    ],
    ids=["ptx", "hsaco", "so", "run", "build"],
)
def test_a_full_disk_keeps_the_earlier_output(arguments, tmp_path):
    here = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    assert attempt("oven", *arguments, stdout=subprocess.DEVNULL, **here).returncode == 0
    earlier = contents(tmp_path)
    # Each fails at another step.
    for room in 0, max(map(len, earlier.values())) - 1:
        ended = attempt("oven", *arguments, room=room, stdout=subprocess.DEVNULL, **here)
        assert ended.returncode == 1 and "File too large" in ended.stderr, ended.stderr
        assert contents(tmp_path) == earlier


def test_oven_opt_replaces_a_file_only_when_it_succeeds(tmp_path):
    file = tmp_path / "k.mlir"
    file.write_bytes(MLIR.read_bytes())
    file.chmod(0o640)
    for flag, room in ("--lower-oven-to-rocdl", None), ("--lower-oven", 200):
        ended = attempt("oven-opt", file, flag, "-o", file, room=room)
        assert ended.returncode == 1, ended.stderr
        assert contents(tmp_path) == {file: MLIR.read_bytes()}
    assert attempt("oven-opt", file, "--lower-oven", "-o", file).returncode == 0
    assert list(contents(tmp_path)) == [file] and "gpu.func" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o640


IN_TROUBLE = f"""
import os, pathlib, resource, sys
import oven

text = pathlib.Path({str(SOURCE)!r}).read_text()
if sys.argv[1] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
elif os.geteuid() == 0:
    os.seteuid(65534)  # No mode stops root.
for target in "sm_90", "sm_80":
    print(oven.compile(text, target).ptx)
"""


@pytest.mark.parametrize("trouble", ["full", "read-only"])
def test_a_cache_that_takes_no_more_is_left_as_it_is(trouble, python, monkeypatch):
    with tempfile.TemporaryDirectory() as name:
        monkeypatch.setenv("OVEN_CACHE_DIR", name)
        cached, folder = oven.compile(SOURCE.read_text(), "sm_90").ptx, Path(name)
        earlier = contents(folder)
        for path in [folder, *folder.rglob("*")] if trouble == "read-only" else []:
            path.chmod(0o555)
        fresh = oven.compile(SOURCE.read_text(), "sm_80", cache=False).ptx
        assert python("-c", IN_TROUBLE, trouble) == f"{cached}\n{fresh}\n"
        assert contents(folder) == earlier != {}
