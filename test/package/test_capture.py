"""Kernels see the values that Python's names have when they are launched."""

import builtins
import collections
import enum
import functools
import importlib
import linecache
import math
import os
import statistics
import sys
import types
from math import sqrt as root

import numpy as np
import oven
import oven.language as ol
import pytest

from .importing import imported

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


FACTORY = """\
import oven.language as ol
def make():
    @ol.kernel
    def k(out: ol.ptr):
        out[0] = 1
    return k
"""


def test_a_kernel_that_is_defined_after_an_edit_never_gets_the_new_text(tmp_path):
    file = tmp_path / "factory.py"
    file.write_text(FACTORY)
    used, unused = imported(file), imported(file)
    used.make()
    file.write_text(FACTORY.replace("= 1", "= 22"))
    assert result(used.make()) == 1
    with pytest.raises(oven.CompilationError, match="factory.py has changed since"):
        result(unused.make())


def test_a_file_that_is_replaced_by_an_older_one_has_changed(tmp_path):
    file = tmp_path / "helper.py"
    file.write_text("def f(x):\n    return x + 2\n")
    module = imported(file)
    file.write_text("def f(x):\n    return x ** 2\n")
    os.utime(file, (1e9, 1e9))
    with pytest.raises(oven.CompilationError, match="helper.py has changed since f was"):
        result(calling(module.f))


def test_an_error_shows_the_users_own_line():
    def helper(x):
        return x + np.sin(x)

    @ol.kernel
    def broken(out: ol.ptr):
        out[0] = helper(out[0])

    line = helper.__code__.co_firstlineno + 1
    with pytest.raises(oven.CompilationError, match=rf"(?s)test_capture.py:{line}:20.*np.sin"):
        result(broken)


def test_a_function_without_source_is_refused():
    namespace = {"ol": ol}
    exec("@ol.kernel\ndef k(out: ol.ptr): pass", namespace)
    with pytest.raises(oven.CompilationError, match="the source of k cannot be found"):
        result(namespace["k"])


def test_the_compilers_warnings_are_pythons():
    @ol.kernel
    def large(out: ol.ptr):
        out[0] = ol.smem(16384)[0]

    with pytest.warns(oven.KernelWarning, match="must add 65536 bytes"):
        oven.compile(large, "sm_90")


def doubled(function):
    @functools.wraps(function)
    def wrapper(x):
        return 2 * function(x)

    return wrapper


def successor(x):
    return x + 1


def calling(function):
    @ol.kernel
    def call(out: ol.ptr):
        out[0] = function(4.0)

    return call


@pytest.mark.parametrize(
    ("inner", "expected"), [(successor, 10), (ol.device(successor), 10), (ol.sqrt, 4), (ol.f16, 8)]
)
def test_a_wrapper_is_not_taken_for_what_it_wraps(inner, expected):
    assert result(calling(doubled(inner))) == expected


class Scaler:
    @ol.device
    def scale(self, x=5):
        return self * x


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.ones(4), "is an array; pass it to the kernel as an argument"),
        (collections.defaultdict(int), "is a defaultdict"),
        (Scaler().scale, "is a bound method"),
        (functools.partial(successor), "is a functools.partial; write the function with `def`"),
        (statistics.fmean, "is host code"),
        (np.dtype("m8"), "is of NumPy's timedelta64"),
    ],
)
def test_an_unusable_value_is_described_where_it_is_used(value, message):
    with pytest.raises(oven.CompilationError, match=f"(?s)cannot use `function`.*{message}"):
        result(calling(value))

    @ol.kernel
    def avoids(out: ol.ptr):
        out[0] = value(1) if SCALE < 0 else 1

    assert result(avoids) == 1


def test_the_users_names_hide_no_built_in():
    max, largest = min, builtins.max
    options = types.SimpleNamespace(min=7, least=min)

    @ol.kernel
    def mixed(out: ol.ptr):
        out[0] = max(1, 2) * 1000 + largest(1, 2) * 100 + options.min * 10 + options.least(3, 4)

    assert result(mixed) == 1273


def test_a_functions_own_name_may_mean_another():
    class Operations:
        @ol.kernel
        def successor(out: ol.ptr):
            out[0] = successor(3)

        def abs(x):
            return abs(-x) + 1

    assert result(Operations.successor) == 4
    assert result(calling(Operations.abs)) == 5


def test_a_changed_default_is_noticed():
    def shifted(x, by=1, *, times=1):
        return (x + by) * times

    kernel = calling(shifted)
    assert result(kernel) == 5
    shifted.__defaults__ = (2,)
    assert result(kernel) == 6
    shifted.__kwdefaults__["times"] = 3
    assert result(kernel) == 18
    shifted.__defaults__ = (1, 2)
    with pytest.raises(oven.CompilationError, match="has gained or lost a default"):
        result(kernel)


def test_a_computed_attribute_is_compared_by_value():
    class Layer:
        width, weights = 4, np.zeros((300, 2))

        @property
        def derived(self):
            return types.SimpleNamespace(scale=self.width**-0.5, gain=np.float32(self.width))

    layer = Layer()

    @ol.kernel
    def read(out: ol.ptr):
        out[0] = layer.derived.scale * layer.derived.gain + layer.weights.shape[0]

    assert result(read) == 302
    assert read._source() is read._source()
    layer.width = 16
    assert result(read) == 304
    layer.weights = np.zeros((400, 2))
    assert result(read) == 404


def test_equal_values_of_other_types_or_bits_differ():
    @ol.kernel
    def sign(out: ol.ptr):
        out[0] = ol.copysign(1.0, zero[0])

    for zero, expected in ((0.0,), 1), ((-0.0,), -1), ((0,), 1):  # noqa: B007
        assert result(sign) == expected


def test_constants_of_other_classes_keep_their_attributes():
    mode = enum.IntEnum("Mode", "A B").B
    point = collections.namedtuple("Point", "x y")(3, 4)

    @ol.kernel
    def read(out: ol.ptr):
        x, y = point
        out[0] = mode * 10000 + mode.value * 1000 + x * 100 + y * 10 + point.y

    assert result(read) == 22344


def test_numpy_gives_sizes_and_types():
    count, dtype = np.int64(4), np.dtype("f2")

    @ol.kernel
    def total(out: ol.ptr, x: ol.ptr[dtype]):
        staged = ol.smem((count, count), dtype)
        for i in ol.static_range(count):
            staged[i, i] = x[i]
            out[0] += staged[i, i] * dtype.itemsize

    assert result(total, np.ones(4, dtype)) == 8


def test_a_missing_attribute_is_named_until_it_is_set():
    settings = types.SimpleNamespace()

    @ol.kernel
    def read(out: ol.ptr):
        out[0] = settings.gain

    with pytest.raises(oven.CompilationError, match="`settings.gain` is not defined"):
        result(read)
    settings.gain = 2
    assert result(read) == 2


def test_a_nested_helpers_quoted_annotation_is_followed_or_refused():
    def make(SCALE):
        def narrowed(x: "SCALE"):
            return x

        return narrowed

    with pytest.raises(oven.CompilationError, match="names `SCALE`.*mark it with @ol.device"):
        result(calling(make(ol.f16)))

    half = ol.f16

    def narrowed(x: "half"):
        return x

    @ol.kernel
    def read(out: ol.ptr):
        out[0] = narrowed(2049.0)

    assert result(read) == 2048


def test_a_module_may_share_its_name_with_one_of_the_library(tmp_path, python):
    (tmp_path / "wave.py").write_text("def step(x):\n    return x + 1\n")
    (tmp_path / "main.py").write_text(
        "import oven, oven.language as ol, wave\n"
        "@ol.kernel\ndef k(out: ol.ptr):\n    out[0] = wave.step(1.0)\n"
        "oven.compile(k)\n"
    )
    python(tmp_path / "main.py")


def test_a_helper_may_move_in_its_file_before_its_first_launch(tmp_path, monkeypatch):
    text = "def f(x: float):\n    return x + 2\ndef g(x: float):\n    return x\n"
    (tmp_path / "moved_helper.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("moved_helper")
    (tmp_path / "moved_helper.py").write_text("# New.\n" + text.replace("g(x: float", "g(x: int"))
    assert result(calling(module.f)) == 6
    with pytest.raises(oven.CompilationError, match="has changed since g was"):
        result(calling(module.g))


def test_autoreload_updates_what_was_imported_before(monkeypatch):
    autoreload = types.SimpleNamespace(UPDATE_RULES=[])
    monkeypatch.setitem(sys.modules, "IPython.extensions.autoreload", autoreload)
    text = (
        "import oven, oven.language as ol\n@ol.device\ndef helper(x): return {0}\n"
        "@ol.kernel\ndef k({1}): out[0] = {0}\n"
        "@oven.autotune([dict(B={0})])\n"
        "@ol.kernel\ndef tuned(out: ol.ptr, B: ol.constexpr): out[0] = B\n"
    )
    old, new = {}, {}
    run_cell(old, text.format(1, "out: ol.ptr"))
    kernels = old["k"], old["k"].with_options(fma=False), old["tuned"], calling(old["helper"])
    assert [result(kernel) for kernel in kernels] == [1] * 4
    run_cell(new, text.format(2, "out: ol.ptr, n: int = 0"))
    [(applies, update)] = autoreload.UPDATE_RULES
    for name in "helper", "k", "tuned":
        assert applies(old[name], new[name])
        update(old[name], new[name])
    assert [result(kernel) for kernel in kernels] == [2] * 4


def test_a_timed_cell_is_refused():
    namespace = {}
    exec(compile("def f(x): return x", "<timed exec>", "exec"), namespace)
    with pytest.raises(oven.CompilationError, match="defined under %time"):
        result(calling(namespace["f"]))


def test_a_variable_hides_the_attributes_of_a_global_that_an_annotation_names():
    x = types.SimpleNamespace(dtype=ol.i8)

    @ol.kernel
    def read(out: ol.ptr, n: "x.dtype", x: ol.f32):
        out[0] = x.dtype(0.5) + n

    assert result(read, 1, 0.0) == 1.5


def test_a_python_float_has_the_attributes_of_a_kernels():
    gain = 0.5

    @ol.kernel
    def read(out: ol.ptr):
        out[0] = gain.dtype(3) * gain

    assert result(read) == 1.5
    gain = 1.5
    assert result(read) == 4.5


def test_an_equal_tuple_with_other_attributes_is_another_value():
    class Tagged(tuple):
        pass

    @ol.kernel
    def kernel(out: ol.ptr):
        out[0] = tagged.x

    for x in 5, 6:
        tagged = Tagged((1,))
        tagged.x = x
        assert result(kernel) == x
