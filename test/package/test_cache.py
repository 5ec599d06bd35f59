"""The cache on disk, which processes share."""

import oven
import pytest

PROGRAM = """
import sys
import numpy as np
import oven.language as ol

@ol.kernel
def fill(out: ol.ptr, K: ol.constexpr):
    out[ol.get_tid_x()] = ol.sqrt(float(ol.get_tid_x())) * K

for k in range(1, int(sys.argv[1]) + 1):
    out = np.zeros(5, np.float32)
    fill[1, 5](out, k)
    assert out[4] == 2 * k
    print(k, flush=True)
"""
SOURCE = """
import oven.language as ol
GAIN = 3.0
def helper(x): return x * GAIN + 1
@ol.kernel
def k(x: ol.ptr, N: ol.constexpr = 0): x[N] = ol.exp(helper(x[0]))
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    return tmp_path / "program.py"


def entries(cache):
    return {path: path.stat().st_ino for path in cache.rglob("*.oven")}


def test_another_process_uses_the_entries(cache, program, python):
    python(program, 2)
    before = entries(cache)
    python(program, 2)
    assert len(before) == 2 and entries(cache) == before


def test_whatever_changes_the_code_changes_the_key(cache):
    requests = [
        (SOURCE, "sm_90", {}),
        (SOURCE, "sm_80", {}),
        (SOURCE, "gfx942", {}),
        (SOURCE, "gfx90a", {}),
        (SOURCE, "cpu-avx2", {}),
        (SOURCE, "cpu-portable", {}),
        (SOURCE.replace("3.0", "3.0000002"), "sm_90", {}),
        (SOURCE.replace("+ 1", "- 1"), "sm_90", {}),
        (SOURCE, "sm_90", {"fma": False}),
        (SOURCE, "sm_90", {"fast_math": True}),
        (SOURCE, "sm_90", {"defines": {"N": 1}}),
        (SOURCE, "sm_90", {"block": 64}),
    ]
    fresh = [oven.compile(text, chip, cache=False, **more).code for text, chip, more in requests]
    assert len(set(fresh)) == len(requests) and not cache.exists()
    for _ in range(2):
        assert [oven.compile(text, chip, **more).code for text, chip, more in requests] == fresh
        assert len(entries(cache)) == len(requests)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:-9], lambda old: old.replace(b"fma", b"mad")]
)
def test_a_damaged_entry_is_rebuilt(cache, damage):
    ptx = oven.compile(SOURCE, "sm_90").ptx
    (entry,) = entries(cache)
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert entry.read_bytes() != whole
    assert oven.compile(SOURCE, "sm_90").ptx == ptx
    assert entry.read_bytes() == whole


def test_the_size_is_bounded(cache, monkeypatch):
    monkeypatch.setenv("OVEN_CACHE_BYTES", "50000")
    codes = [oven.compile(SOURCE, "sm_90", defines={"N": n}).code for n in range(60)]
    assert 0 < sum(path.stat().st_size for path in entries(cache)) <= 50000 < sum(map(len, codes))


def test_processes_share_it_while_one_is_killed(cache, program, start):
    doomed, *others = [start(program, 12) for _ in range(3)]
    doomed.stdout.readline()
    doomed.kill()
    doomed.communicate()
    for process in others:
        assert process.communicate()[0].split()[-1] == "12"
    assert len(entries(cache)) >= 12


def test_a_folder_that_cannot_be_made_is_done_without(cache):
    cache.write_text("a file")
    assert ".entry k" in oven.compile(SOURCE, "sm_90").ptx
    assert cache.read_text() == "a file"
