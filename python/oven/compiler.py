"""The interface of `oven-language`, which this package replaces. See also `oven.compile`."""

import ast
import contextlib
import os
import sys
from pathlib import Path
from typing import Any

from . import _native, language
from ._errors import CompilationError
from ._kernel import Settings

__all__ = [
    "CompilationError",
    "PythonToMLIRCompiler",
    "compile_python_file",
    "compile_python_string",
]

STAR_NAMES = ["cos", "exp", "load", "log", "sigmoid", "sin", "sqrt", "store", "tan"]
"""What `from oven import *` gives of the language."""
STAR_NAMES += ["get_bdim_x", "get_bid_x", "get_bid_y", "get_tid_x", "get_tid_y"]

_Path = str | os.PathLike[str]


def top_level_name(name: str) -> Any:
    """The language's names are also those of the package, as in `oven.exp`."""
    if name in language.__all__:
        return getattr(language, name)
    raise AttributeError(f"module 'oven' has no attribute '{name}'")


def _require_python(text: str, filename: str) -> None:
    with contextlib.suppress(RecursionError):
        ast.parse(text.removeprefix("\ufeff"), filename)


class PythonToMLIRCompiler:
    """Compiles Python to the `oven` dialect. `debug` also prints that; `optimize` does nothing."""

    def __init__(self, debug: bool = False, optimize: bool = True) -> None:
        self.debug, self.optimize = debug, optimize
        self.compilation_errors: list[str] = []

    def compile_source(self, source_code: str, filename: str = "<string>") -> str:
        """Raises `SyntaxError` for text that is not Python, and else `CompilationError`."""
        source = _native.Source.of_text(filename, source_code, os.path.dirname(filename))
        try:
            mlir = source.compile(None, "mlir", Settings())[1].decode()
        except CompilationError as error:
            self.compilation_errors.append(str(error))
            # Python's own parser could run out of memory or stack on such a text.
            if "over the limit of" not in str(error):
                _require_python(source_code, filename)
            raise
        _require_python(source_code, filename)
        if self.debug:
            print(mlir, file=sys.stderr)
        return mlir

    def compile_file(self, input_file: _Path) -> str:
        return self.compile_source(
            Path(input_file).read_text(encoding="utf-8"), os.fspath(input_file)
        )

    def compile_ast(self, python_ast: ast.AST) -> str:
        return self.compile_source(ast.unparse(ast.fix_missing_locations(python_ast)), "<ast>")

    def save_to_file(self, mlir_code: str, output_file: _Path) -> None:
        try:
            _native.write_file(output_file, mlir_code.encode())
        except OSError as error:
            raise CompilationError(f"cannot write {output_file}: {error}") from error

    def get_compilation_errors(self) -> list[str]:
        return list(self.compilation_errors)

    def clear_errors(self) -> None:
        self.compilation_errors.clear()


def compile_python_string(source: str, debug: bool = False) -> str:
    return PythonToMLIRCompiler(debug).compile_source(source)


def compile_python_file(
    input_file: _Path, output_file: _Path | None = None, debug: bool = False
) -> str:
    compiler = PythonToMLIRCompiler(debug)
    mlir = compiler.compile_file(input_file)
    if output_file:
        compiler.save_to_file(mlir, output_file)
    return mlir
