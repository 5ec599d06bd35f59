"""Structured and complex arrays from `oven run` and `oven check`, on the CPU and the simulator."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from .toolchain import attempt, build_stand_ins, run

SOURCE = Path(__file__).with_name("record_arguments.py")


@pytest.mark.parametrize("is_aligned", [False, True])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_files_keep_their_types(tmp_path, device, is_aligned):
    dtype = np.dtype([("tag", "u1"), ("gain", "f8")], align=is_aligned)
    np.save(tmp_path / "a.npy", np.array([(1, 3), (2, 0)], dtype))
    np.save(tmp_path / "b.npy", np.array([1 + 2j, 3j], np.complex64))
    env = {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path))} if device == "cuda" else None
    given = SOURCE, "--over=2", f"waves={tmp_path}/a.npy", f"z={tmp_path}/b.npy", "by=7,4"
    done = attempt("oven", "run", *given, f"--device={device}", "--save", tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    assert np.load(tmp_path / "waves.npy").tolist() == [(7, 5), (7, 4)]
    assert_array_equal(np.load(tmp_path / "z.npy"), np.complex64([-1 + 1j, -1]), strict=True)


def test_a_new_buffer_counts_whole_elements():
    given = SOURCE, "waves=zeros:2", "z=ones:2", "by=7,4"
    assert "z: f32[2, 2] = [-1.0, 1.0, -1.0, 1.0]" in run("oven", "run", *given, "--over=2")
    assert attempt("oven", "check", *given, "--over=2").returncode == 0
    assert "out of bounds" in attempt("oven", "run", *given, "--over=3").stderr


@pytest.mark.parametrize(("text", "parts"), [("-1e-1+2j", "-0.1, 2.0"), ("-2j", "0.0, -2.0")])
def test_a_complex_number_is_written_as_in_python(tmp_path, text, parts):
    file = tmp_path / "put.py"
    file.write_text(
        "import oven.language as ol\ndef put(out: ol.array[ol.c128, 1], z: ol.c128):\n out[0] = z"
    )
    assert f"[{parts}]" in run("oven", "run", file, "--over=1", "out=zeros:1", f"z={text}")
