"""Each way from a source file to assembly. A route is a function of the source and the chip."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .catalog import needs_chip
from .sources import is_for_oven_language, to_mlir
from .toolchain import PLUGIN, ToolError, run

Route = Callable[[Path, str], str]

_TO_ASSEMBLY = "--gpu-module-to-binary=format=isa"
_OCKL = Path(__file__).with_name("ockl.ll")


def oven_opt(source: Path, *flags: str) -> str:
    return run("oven-opt", *flags, stdin=to_mlir(source))


def mlir_opt_with_plugin(source: Path, passes: str) -> str:
    load = f"--load-dialect-plugin={PLUGIN}", f"--load-pass-plugin={PLUGIN}"
    return run(
        "mlir-opt", *load, f"--pass-pipeline=builtin.module({passes})", stdin=to_mlir(source)
    )


@cache
def lower_oven(source: Path) -> str:
    return oven_opt(source, "--lower-oven")


@cache
def stock_nvvm(source: Path, chip: str) -> str:
    return _stock_ptx(lower_oven(source), chip)


@cache
def stock_nvvm_with_chip(source: Path, chip: str) -> str:
    return _stock_ptx(oven_opt(source, f"--lower-oven=chip={chip}"), chip)


@cache
def plugin_nvvm(source: Path, chip: str) -> str:
    passes = f"lower-oven-to-nvvm{{chip={chip}}},gpu-module-to-binary{{format=isa}}"
    return _embedded_assembly(mlir_opt_with_plugin(source, passes))


@cache
def lower_oven_to_nvvm(source: Path, chip: str) -> str:
    return _embedded_assembly(oven_opt(source, f"--lower-oven-to-nvvm=chip={chip}", _TO_ASSEMBLY))


@cache
def oven_to_llvm(source: Path, chip: str) -> str:
    llvm_ir = run("mlir-translate", "--mlir-to-llvmir", stdin=oven_opt(source, "--oven-to-llvm"))
    return run("llc", f"-mcpu={chip}", stdin=llvm_ir)


@cache
def stock_rocdl(source: Path, chip: str) -> str:
    wave64 = "true" if chip.startswith("gfx9") else "false"
    with TemporaryDirectory() as toolkit:
        libraries = Path(toolkit, "amdgcn", "bitcode")
        libraries.mkdir(parents=True)
        run("llvm-as", _OCKL, "-o", libraries / "ockl.bc")
        passes = (
            "--convert-scf-to-cf",
            f"--convert-gpu-to-rocdl=chipset={chip}",
            "--reconcile-unrealized-casts",
            f"--rocdl-attach-target=chip={chip} wave64={wave64}",
            f"{_TO_ASSEMBLY} toolkit={toolkit}",
        )
        return _embedded_assembly(run("mlir-opt", *passes, stdin=lower_oven(source)))


@cache
def lower_oven_to_rocdl(source: Path, chip: str) -> str:
    return _embedded_assembly(oven_opt(source, f"--lower-oven-to-rocdl=chip={chip}", _TO_ASSEMBLY))


@cache
def oven_binary(source: Path, chip: str, emit: str) -> bytes:
    with TemporaryDirectory() as folder:
        output = Path(folder, "kernel")
        run("oven", source, "--target", chip, "--emit", emit, "-o", output)
        return output.read_bytes()


def oven(source: Path, chip: str) -> str:
    return oven_binary(source, chip, _assembly_kind(chip)).decode()


@cache
def oven_language_then_oven(source: Path, chip: str) -> str:
    return run("oven", "-", "--target", chip, "--emit", _assembly_kind(chip), stdin=to_mlir(source))


PTX_ROUTES: tuple[Route, ...] = (
    oven,
    oven_language_then_oven,
    stock_nvvm,
    stock_nvvm_with_chip,
    plugin_nvvm,
    lower_oven_to_nvvm,
    oven_to_llvm,
)
AMDGCN_ROUTES: tuple[Route, ...] = (oven, oven_language_then_oven, stock_rocdl, lower_oven_to_rocdl)
_LOWER_WITHOUT_CHIP = stock_nvvm, oven_to_llvm, stock_rocdl


def accepting(source: Path, routes: tuple[Route, ...]) -> list[Route]:
    """Those of `routes` that can compile `source`."""
    unfit = set(_LOWER_WITHOUT_CHIP) if needs_chip(source) else {stock_nvvm_with_chip}
    if not is_for_oven_language(source):
        unfit.add(oven_language_then_oven)
    return [route for route in routes if route not in unfit]


def _stock_ptx(module: str, chip: str) -> str:
    pipeline = (
        f"--gpu-lower-to-nvvm-pipeline=cubin-format=isa cubin-chip={chip} cubin-features=+ptx80"
    )
    return _embedded_assembly(run("mlir-opt", pipeline, stdin=module))


def _assembly_kind(chip: str) -> str:
    return "ptx" if chip.startswith("sm_") else "amdgcn"


def _embedded_assembly(module: str) -> str:
    """The text in a module's one `gpu.binary`, where MLIR escapes a byte as two hex digits."""
    strings = re.findall(r'\bassembly = "([^"]*)"', module)
    if len(strings) != 1:
        raise ToolError(f"expected one gpu.binary with assembly in:\n{module}")
    text = re.sub(
        r"\\(\\|[0-9A-F]{2})",
        lambda escape: "\\" if escape[1] == "\\" else chr(int(escape[1], 16)),
        strings[0],
    )
    return text.rstrip("\0")
