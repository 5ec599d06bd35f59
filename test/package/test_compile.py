"""`oven.compile`, the interface of `oven-language`, and `python -m oven`."""

import ast

import oven
import oven.language as ol
import pytest
from oven.compiler import CompilationError, compile_python_file, compile_python_string

from execution.toolchain import ROOT, run

from .kernels import copy, saxpy

EXAMPLE = ROOT / "examples/01_vector_add.py"


@pytest.mark.parametrize(
    "source", [EXAMPLE, EXAMPLE.read_text(), EXAMPLE.with_name("vector_add.mlir")]
)
def test_it_gives_what_the_command_gives(source):
    file = EXAMPLE if isinstance(source, str) else source
    assert oven.compile(source, "sm_90").ptx == run("oven", file, "--target=sm_90", "-o-")


def test_a_kernel_has_every_form():
    assert "oven.load" in oven.compile(saxpy).mlir
    amd = oven.compile(copy, "gfx942", defines={"T": oven.language.f16})
    assert "amdgpu_kernel" in amd.llvm and "global_load_ushort" in amd.amdgcn
    assert amd.hsaco == amd.code and amd.code.startswith(b"\x7fELF")


def test_a_wrong_request_is_refused():
    with pytest.raises(ValueError, match="sm_9000"):
        oven.compile(saxpy, "sm_9000")
    with pytest.raises(ValueError, match="ptx"):
        _ = oven.compile(saxpy, "gfx942").ptx
    with pytest.raises(CompilationError, match="T"):
        oven.compile(copy, "sm_90")


def test_each_way_of_oven_language_gives_the_same_kernel(tmp_path):
    compiler, text = oven.PythonToMLIRCompiler(debug=False, optimize=True), EXAMPLE.read_text()
    compiler.save_to_file(compiler.compile_file(EXAMPLE), tmp_path / "saved.mlir")
    compile_python_file(str(EXAMPLE), str(tmp_path / "written.mlir"))
    outputs = [
        compiler.compile_source(text),
        compiler.compile_ast(ast.parse(text)),
        compile_python_string(text),
        *(file.read_text() for file in tmp_path.glob("*.mlir")),
    ]
    expected = oven.compile(EXAMPLE, "sm_80").ptx
    assert [oven.compile(mlir, "sm_80").ptx for mlir in outputs] == [expected] * 5


def test_the_old_compiler_does_not_write_over_python(tmp_path):
    file = tmp_path / "kernel.py"
    file.write_text(EXAMPLE.read_text())
    with pytest.raises(CompilationError, match="would replace .*kernel.py, which is Python"):
        compile_python_file(file, file)
    assert file.read_text() == EXAMPLE.read_text()


def test_the_errors_of_oven_language():
    with pytest.raises(SyntaxError):
        compile_python_string("def (")
    with pytest.raises(CompilationError, match="<string>:2"):
        compile_python_string("def k(n: int):\n    import os\n")


def test_the_module_is_the_command(python, start):
    arguments = (EXAMPLE, "--target=sm_90", "-o-")
    assert python("-m", "oven", *arguments) == run("oven", *arguments)
    wrong = start("-m", "oven", "--no-such-flag")
    assert "--no-such-flag" in wrong.communicate()[0] and wrong.returncode == 2


def test_a_kernel_that_is_not_cached_is_not_cached_by_compile(cache):
    oven.compile(saxpy.with_options(cache=False), "sm_80")
    assert not cache.exists()


@pytest.mark.parametrize("block", [(), (2, 2, 2, 2)])
def test_a_block_has_one_to_three_dimensions(block):
    with pytest.raises(ValueError, match="one to three dimensions"):
        oven.compile(EXAMPLE, "sm_80", block=block)


def test_a_block_must_be_the_one_that_the_kernel_fixes():
    @ol.kernel(block=64)
    def fixed(out: ol.ptr):
        out[0] = ol.get_bdim_x()

    assert ".reqntid 64" in oven.compile(fixed, "sm_80", block=(64, 1)).ptx
    with pytest.raises(ValueError, match="fixes blocks of 64, not 32"):
        oven.compile(fixed, "sm_80", block=32)


def test_the_old_compiler_lists_its_errors_until_they_are_cleared():
    compiler = oven.PythonToMLIRCompiler()
    with pytest.raises(SyntaxError):
        compiler.compile_source("def k(:")
    with pytest.raises(oven.CompilationError):
        compiler.compile_source("def k(n: int):\n    n = unknown\n")
    _, second = compiler.get_compilation_errors()
    assert "unknown" in second
    compiler.clear_errors()
    assert compiler.get_compilation_errors() == []
