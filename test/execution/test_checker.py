"""`oven check` finds exactly the marked faults, and says what a user needs to know of them."""

import ast
import json
import re
from pathlib import Path

import pytest

from .toolchain import attempt

CHECKED = Path(__file__).with_name("checked")
KERNELS = {
    function.name: (source, function)
    for source in sorted(CHECKED.glob("*.py"))
    for function in ast.parse(source.read_text()).body
    if isinstance(function, ast.FunctionDef) and function.decorator_list
}


def check(kernel, *options):
    source, function = KERNELS[kernel]
    launch = ast.get_docstring(function).split()
    return attempt("oven", "check", source, "--kernel", kernel, *launch, *options)


def findings(kernel, *options):
    return json.loads(check(kernel, "--format", "json", *options).stdout)["findings"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_findings_are_the_marked_ones(kernel):
    source, function = KERNELS[kernel]
    lines = list(enumerate(source.read_text().splitlines(), 1))
    marked = {
        (number, kind)
        for number, line in lines[function.lineno - 1 : function.end_lineno]
        if (mark := re.search(r"# ([a-z -]+)$", line))
        for kind in mark[1].split()
    }
    done = check(kernel, "--format", "json")
    found = json.loads(done.stdout)["findings"]
    assert marked == {
        (witness["places"][0]["line"], finding["kind"])
        for finding in found
        for witness in finding["witnesses"]
    }
    assert done.returncode == any(finding["severity"] == "error" for finding in found)


@pytest.mark.parametrize("target", ["cpu", "cpu-portable"])
def test_a_fault_is_reported_once_with_its_first_thread_and_a_count(target):
    [finding] = findings("past_the_end", "--target", target)
    assert (finding["array"], finding["index"], finding["count"]) == ("p", [200], 56)
    [witness] = finding["witnesses"]
    assert (witness["block"], witness["thread"]) == ([3, 0, 0], [8, 0, 0])


def test_text_shows_both_accesses_and_the_fix():
    done = check("reader_runs_first")
    assert done.stdout == "reader_runs_first: 1 fault in this launch\n"
    for text in (
        "thread 32 of block 0 writes `tile[32]`, which thread 0 of block 0 reads",
        "(32 times)",
        "tile[tid()] = 1.0",
        "p[tid()] = tile[tid() + 32]",
        "help: put `ol.barrier()` between the two",
    ):
        assert text in done.stderr


def test_tables_and_local_arrays_go_by_their_names():
    assert findings("past_a_table_and_a_vector")[0]["array"] == "PRIMES"
    assert findings("slice_past_its_dimension")[0]["array"] == "own"


def test_perf_counts_passes_and_sectors():
    conflict, uncoalesced = findings("transposes_without_padding")
    assert "32.0 passes through the banks, where 1.0 would do" in conflict["message"]
    assert "32.0 sectors of 32 bytes, where 4.0 would do" in uncoalesced["message"]


def test_allow_silences_one_kind():
    assert check("same_value", "--allow", "same-value").returncode == 0
    assert check("same_value", "--allow", "race").returncode == 1
    assert check("same_value", "--allow", "everything").returncode == 2


def test_a_launch_that_was_cut_short_never_passes():
    assert check("asserts", "--allow", "assertion").returncode == 1


def test_allowing_races_leaves_uninitialised_reads():
    [finding] = findings("half_raced_and_half_unwritten", "--allow", "race")
    assert (finding["kind"], finding["index"], finding["count"]) == ("uninitialised", [63], 32)


def test_a_bad_index_has_a_number_for_each_dimension():
    [finding] = findings("past_a_row")
    assert finding["index"] == [1, 2, 8]
    assert "index 8 in dimension 2 of `tile`" in finding["message"]


@pytest.mark.parametrize(
    ("kernel", "advice"),
    [
        ("release_without_a_barrier", "`ol.barrier()` before the release"),
        ("plain_read_of_a_counter", "`ol.atomic_store` or `ol.atomic_load`"),
    ],
)
def test_help_suits_the_race(kernel, advice):
    assert advice in findings(kernel)[0]["help"]


def test_a_barrier_that_would_not_compile_is_a_finding():
    done = check("whole_warp_leaves_the_loop", "--format", "json")
    report = json.loads(done.stdout)
    assert ([it["kind"] for it in report["findings"]], report["warnings"]) == (["divergence"], [])


def test_a_helper_has_a_fault_for_each_call_and_array(tmp_path):
    (tmp_path / "k.py").write_text(
        "def put(p, i):\n    p[i] = 1.0\n\ndef k(p: ol.ptr, q: ol.ptr):\n"
        "    put(p, 1)\n    put(p if ol.get_tid_x() else q, 2)\n"
    )
    launch = "--grid", "1", "--block", "2", "p=zeros:1", "q=zeros:1", "--format", "json"
    found = json.loads(attempt("oven", "check", tmp_path / "k.py", *launch).stdout)["findings"]
    assert [
        (finding["array"], [place["line"] for place in finding["witnesses"][0]["places"]])
        for finding in found
    ] == [("p", [2, 5]), ("q", [2, 6]), ("p", [2, 6])]
