"""Kernels see the values that Python's names have when they are launched."""

import importlib
import linecache
import math
import types
from math import sqrt as root

import numpy as np
import oven
import oven.language as ol
import pytest

SCALE = 2
TABLE = [1.0, 2.0]


def result(kernel, *arguments):
    out = np.zeros(1, np.float32)
    kernel[1, 1](out, *arguments)
    return out[0]


def scaled(x):
    return SCALE * x


@ol.kernel
def uses_globals(out: ol.ptr, i: int):
    out[0] = scaled(TABLE[i])


def test_a_changed_global_or_helper_is_noticed(monkeypatch):
    assert result(uses_globals, 1) == 4
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert result(uses_globals, 1) == 6
    monkeypatch.setitem(globals(), "TABLE", [1.0, 5.0])
    assert result(uses_globals, 1) == 15
    TABLE[1] = 7.0
    assert result(uses_globals, 1) == 21

    def negated(x):
        return -x

    monkeypatch.setitem(globals(), "scaled", negated)
    assert result(uses_globals, 1) == -7


def test_closures_make_kernels_from_functions_types_and_numbers():
    def make(function, dtype, bias):
        @ol.kernel
        def apply(out: ol.ptr, x: dtype, times: int = bias):
            out[0] = function(x) * times + bias

        return apply

    def cube(x):
        return x * x * x

    assert result(make(cube, ol.i8, 2), 3) == 56
    assert result(make(root, float, 1), 9) == 4
    assert result(make(ol.exp2, ol.f16, -1), 3) == -9


def test_a_changed_cell_or_attribute_is_noticed():
    offset, settings = 1, types.SimpleNamespace(inner=types.SimpleNamespace(gain=np.float32(2)))

    @ol.kernel
    def read(out: ol.ptr):
        out[0] = settings.inner.gain * 10 + offset + math.floor(math.pi)

    assert result(read) == 24
    offset = 2
    assert result(read) == 25
    settings.inner.gain = 3
    assert result(read) == 35


def run_cell(namespace, text):
    """As IPython does."""
    name = f"<cell {len(linecache.cache)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), namespace)


def test_a_notebook_defines_and_redefines_helpers():
    notebook = {"__name__": "__main__"}
    run_cell(notebook, "import oven.language as ol\n")
    run_cell(notebook, "@ol.kernel\ndef k(out: ol.ptr):\n\tout[0] = größe(3)")
    with pytest.raises(oven.CompilationError, match=r"(?s)größe.*<cell \d+>:3:11"):
        result(notebook["k"])
    run_cell(notebook, "def größe(x): return x + 1\n")
    assert result(notebook["k"]) == 4
    run_cell(notebook, "@ol.device\ndef größe(x):\n  return x + ol.get_bdim_x() * 2\n")
    assert result(notebook["k"]) == 5


def test_a_file_that_changes_after_its_import_does_not_change_its_kernels(tmp_path, python):
    (tmp_path / "edited.py").write_text(
        "import oven.language as ol\n"
        "def one():\n    return 1\n"
        "@ol.kernel\ndef k(out: ol.ptr):\n    out[0] = one() + 10\n"
    )
    (tmp_path / "main.py").write_text(
        "import linecache, pathlib, numpy, edited\n"
        "file = pathlib.Path(edited.__file__)\n"
        "file.write_text(file.read_text().replace('1', '22'))\n"
        "linecache.checkcache()\n"
        "out = numpy.zeros(1, 'f4')\n"
        "edited.k[1, 1](out)\n"
        "print(out[0])\n"
    )
    assert python(tmp_path / "main.py") == "11.0\n"


def test_a_helper_whose_text_is_lost_is_refused_until_it_is_reloaded(tmp_path, monkeypatch):
    (tmp_path / "edited_helper.py").write_text("def f(x):\n    return x + 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_helper")
    (tmp_path / "edited_helper.py").write_text("def f(x):\n    return x ** 2\n")

    @ol.kernel
    def calls(out: ol.ptr):
        out[0] = module.f(3)

    with pytest.raises(oven.CompilationError, match="edited_helper.py has changed since f was"):
        result(calls)
    importlib.reload(module)
    assert result(calls) == 9


def test_an_error_shows_the_users_own_line():
    def helper(x):
        return x + np.sin(x)

    @ol.kernel
    def broken(out: ol.ptr):
        out[0] = helper(out[0])

    line = helper.__code__.co_firstlineno + 1
    with pytest.raises(oven.CompilationError, match=rf"(?s)test_capture.py:{line}:20.*np.sin"):
        result(broken)


def test_a_captured_array_is_refused():
    weights = np.ones(4, np.float32)

    @ol.kernel
    def reads(out: ol.ptr):
        out[0] = weights[0]

    with pytest.raises(oven.CompilationError, match="weights"):
        result(reads)


def test_a_function_without_source_is_refused():
    namespace = {"ol": ol}
    exec("@ol.kernel\ndef k(out: ol.ptr): pass", namespace)
    with pytest.raises(oven.CompilationError, match="the source of k cannot be found"):
        result(namespace["k"])


def test_the_compilers_warnings_are_pythons():
    @ol.kernel
    def diverges(out: ol.ptr):
        if ol.get_tid_x() < 16:
            ol.barrier()
        out[ol.get_tid_x()] = 1

    with pytest.warns(oven.KernelWarning, match="barrier"):
        oven.compile(diverges, "sm_90")
