"""Exports cases as a folder that runs them on an NVIDIA GPU. The runner is in runtime/."""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import ml_dtypes
import numpy as np

from .case import Argument, Case, Output
from .catalog import CASES
from .check import at_launch
from .routes import PTX_ROUTES, accepting
from .toolchain import find

CHIPS = 75, 80, 90
LIMIT_BYTES = 30_000_000

# A case's PTX for each route's name and each chip's number.
Code = dict[str, dict[int, str]]


def compile_by_every_route(case: Case) -> Code:
    return {
        route.__name__: {chip: route(case.source, f"sm_{chip}") for chip in CHIPS}
        for route in accepting(case.source, PTX_ROUTES)
    }


def write(
    folder: Path, cases: Iterable[Case], code_of: Callable[[Case], Code] = compile_by_every_route
) -> None:
    """Fills a folder that does not exist yet."""
    data = folder / "data"
    data.mkdir(parents=True)
    shutil.copy(find("oven-bundle"), folder / "run")
    manifest = {"cases": [_export(data, case, code_of(case)) for case in cases]}
    (data / "manifest.json").write_text(json.dumps(manifest))


def _export(data: Path, case: Case, code: Code) -> dict[str, object]:
    return {
        "name": case.name,
        "kernel": case.kernel,
        "grid": case.grid,
        "block": case.block,
        "shared_bytes": case.shared_bytes,
        "arguments": [_export_argument(data, argument, case.ulps) for argument in case.arguments],
        "code": {
            route: {chip: _store(data, ptx.encode(), ".ptx") for chip, ptx in texts.items()}
            for route, texts in code.items()
        },
    }


def _export_argument(data: Path, argument: Argument, ulps: int) -> dict[str, object]:
    before = at_launch(argument)
    if isinstance(before, np.generic):
        return {f"bits{8 * before.itemsize}": _bits(before)}
    after = argument.expected if isinstance(argument, Output) else before
    is_float_output = isinstance(argument, Output) and after.dtype.kind not in "biu"
    return {
        "buffer": {
            "before": _store(data, before.tobytes(), ".bin"),
            "after": _store(data, after.tobytes(), ".bin"),
            "element_bytes": after.itemsize,
            "tolerance": _tolerance(after.dtype, ulps) if is_float_output else None,
        }
    }


def _tolerance(dtype: np.dtype, ulps: int) -> dict[str, int | None]:
    infinity = dtype.type(np.inf)
    return {
        "ulps": ulps,
        "largest_finite": _bits(dtype.type(ml_dtypes.finfo(dtype).max)),
        "infinity": _bits(infinity) if np.isinf(infinity) else None,
    }


def _bits(scalar: np.generic) -> int:
    return int.from_bytes(np.asarray(scalar).tobytes(), "little")


def _store(data: Path, content: bytes, suffix: str) -> str:
    """Names a file after its content, so that what cases and routes share is stored once."""
    name = hashlib.sha256(content).hexdigest()[:16] + suffix
    (data / name).write_bytes(content)
    return name


def main(folder: Path) -> None:
    write(folder, CASES)
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"{folder}: {len(CASES)} cases in {size / 1e6:.1f} MB; start it with {folder / 'run'}")
    if size > LIMIT_BYTES:
        sys.exit(f"the bundle must stay under {LIMIT_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
