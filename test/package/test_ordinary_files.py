"""However a file was saved, it gives what a clean one gives."""

import re
import subprocess

import numpy as np
import oven
import pytest

from execution.toolchain import find

from .importing import imported

PYTHON = '''\
import oven.language as ol

GAIN = 3.0


def scaled(value: float, by: float = GAIN) -> float:
    """A docstring
    of two lines."""
    return value \\
        * by


@ol.kernel
def kernel(p: ol.ptr, n: int, T: ol.constexpr = ol.f64):
    for i in range(n):  # A comment.
        p[i] = T(scaled(p[i])) + GAIN
'''
FUTURE = "from __future__ import annotations\n"


def quoted(text):
    return re.sub(r"(: |-> )(float|int|ol\.\w+)", r'\1"\2"', text)


def foreign_names(text):
    # Python reads the micro sign as a Greek letter.
    text = text.replace("GAIN =", "\N{MICRO SIGN} =").replace("GAIN", "\N{GREEK SMALL LETTER MU}")
    return re.sub(r"\bol\b", "öl", text).replace("scaled", "倍").replace("value", "größe")


FOR_ANY_TEXT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte_order_mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("    ", "\t"),
    "no_final_newline": str.rstrip,
    "foreign_comments": lambda text: text.replace("A comment", "Größe ✓ \u2028 \x85 \x0c"),
}
FOR_PYTHON = FOR_ANY_TEXT | {
    "cr": lambda text: text.replace("\n", "\r"),
    "form_feed": lambda text: text.replace("\n\n\n", "\n\f\n\n"),
    "coding_line": lambda text: "#!/usr/bin/env python\n# -*- coding: utf-8 -*-\n" + text,
    "other_coding_line": lambda text: "# coding: latin-1\n" + text,
    "foreign_names": foreign_names,
    "postponed": lambda text: FUTURE + text,
    "quoted": quoted,
    "all_at_once": lambda text: (
        "\ufeff"
        + foreign_names(FUTURE + quoted(text)).replace("    ", "\t").replace("\n", "\r\n").rstrip()
    ),
}
FOR_MLIR = FOR_ANY_TEXT | {
    "foreign_names": lambda text: text.replace("@scaled", '@"größe"'),
    "comment_at_the_end": lambda text: text + "// (The end",
    "blank_start": lambda text: "\n\t \n" + text.split("\n", 1)[1],
}


def output_of(program, *arguments, stdin=None):
    return subprocess.check_output([find(program), *arguments], input=stdin).decode()


def instructions(ptx):
    """Without the helper, which has another name."""
    return re.search(r"\.entry kernel.*?^}", ptx, re.DOTALL | re.MULTILINE)[0]


def check_every_way_in(path, text):
    path.parent.mkdir()
    path.write_bytes(text.encode())
    for ptx in (
        output_of("oven", path, "--target", "sm_90", "-o", "-"),
        output_of("oven", "-", "--target", "sm_90", stdin=text.encode()),
        oven.compile(path, "sm_90", cache=False).ptx,
        oven.compile(text, "sm_90", cache=False).ptx,
    ):
        assert instructions(ptx) == instructions(oven.compile(PYTHON, "sm_90").ptx)


@pytest.mark.parametrize("variant", FOR_PYTHON)
def test_python(variant, tmp_path):
    path = tmp_path / "a földer" / "my kernels.py"
    check_every_way_in(path, FOR_PYTHON[variant](PYTHON))
    live = oven.compile(imported(path).kernel, "sm_90", cache=False).ptx
    assert instructions(live) == instructions(oven.compile(PYTHON, "sm_90").ptx)


QUOTED_INSIDE = """\
import typing
import oven.language as ol

Element = ol.f32

def doubled(v: ol.vec["Element", 2]) -> "ol.vec['Element', 2]":
    note: typing.Literal["any text"] = 0
    return v + v

@ol.kernel
def kernel(p: ol.ptr["Element"], T: ol.constexpr = ol.i64, *, out: ol.ptr["T"]):
    pair: ol.vec["Wide", 2] = doubled(p[0])
    out[0] = T(pair[1] + 1)

Element, Wide = ol.i32, ol.i64
"""


@pytest.mark.parametrize("head", ["", FUTURE])
def test_quotes_inside_an_annotations_brackets(head, tmp_path):
    path = tmp_path / "kernels.py"
    path.write_text(head + QUOTED_INSIDE)
    kernel, out = imported(path).kernel, np.zeros(1, np.int64)
    kernel[1, 1](np.array([2**29 + 1], np.int32), out=out)
    assert out[0] == 2**30 + 3
    from_file, live = (oven.compile(source, "sm_90").ptx for source in (path, kernel))
    assert instructions(from_file) == instructions(live)


@pytest.mark.parametrize("variant", FOR_MLIR)
def test_mlir(variant, tmp_path):
    path = tmp_path / "a földer" / "my kernels.mlir"
    clean = output_of("oven-opt", stdin=oven.compile(PYTHON).code)
    check_every_way_in(path, FOR_MLIR[variant](f"// A comment.\n{clean}"))
    assert output_of("oven-opt", path).replace('@"gr\\C3\\B6\\C3\\9Fe"', "@scaled") == clean


@pytest.mark.parametrize("variant", [*FOR_ANY_TEXT, "form_feed", "all_at_once"])
def test_an_error_shows_its_line(variant):
    with pytest.raises(oven.CompilationError, match=r"\|\s+for i in range\(missing\)"):
        oven.compile(FOR_PYTHON[variant](PYTHON.replace("range(n)", "range(missing)")))


def test_text_that_is_not_utf8_is_refused_at_its_place(tmp_path):
    (tmp_path / "old.py").write_bytes(f"# coding: latin-1\n# Größe\n{PYTHON}".encode("latin-1"))
    with pytest.raises(oven.CompilationError, match=r"not UTF-8\n.*old.py:2:5"):
        oven.compile(tmp_path / "old.py")
