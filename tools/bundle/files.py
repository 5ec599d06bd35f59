"""The files of the GPU bundle, which src/manifest.rs reads."""

import hashlib
import zlib
from collections.abc import Mapping
from pathlib import Path

import ml_dtypes
import numpy as np

NVIDIA_CHIPS = "sm_75", "sm_80", "sm_90"
AMD_CHIPS = "gfx90a", "gfx942", "gfx1100", "gfx1201"

# A case's PTX or code object, for each route and each chip.
Code = Mapping[str, Mapping[str, bytes]]
Entry = dict[str, object]


def code_entry(data: Path, code: Code) -> Entry:
    return {
        route: {
            chip: _store(data, content, ".ptx" if chip.startswith("sm_") else ".hsaco")
            for chip, content in contents.items()
        }
        for route, contents in code.items()
    }


def scalar_entry(scalar: np.generic) -> Entry:
    return {f"bits{8 * scalar.itemsize}": _bits(scalar)}


def buffer_entry(
    data: Path,
    before: np.ndarray,
    after: np.ndarray,
    ulps: int | None = None,
    absolute: float = 0.0,
    any_order: bool = False,
) -> Entry:
    """Without `ulps`, even a NaN must keep its bits."""
    is_tolerant = ulps is not None and after.dtype.kind not in "biu"
    return {
        "buffer": {
            "before": _store(data, before.tobytes(), ".bin"),
            "after": _store(data, after.tobytes(), ".bin"),
            "element_bytes": after.itemsize,
            "tolerance": _tolerance(after.dtype, ulps or 0, absolute) if is_tolerant else None,
            "any_order": any_order,
        }
    }


def _tolerance(dtype: np.dtype, ulps: int, absolute: float) -> Entry:
    infinity, facts = dtype.type(np.inf), ml_dtypes.finfo(dtype)
    return {
        "ulps": ulps,
        "absolute": absolute,
        "fraction_bits": facts.nmant,
        "least_exponent": facts.minexp - facts.nmant,
        "largest_finite": _bits(dtype.type(facts.max)),
        "infinity": _bits(infinity) if np.isinf(infinity) else None,
    }


def _bits(scalar: np.generic) -> int:
    return int.from_bytes(np.asarray(scalar).tobytes(), "little")


def _store(data: Path, content: bytes, suffix: str) -> str:
    """Names a file after its content, so that what cases and routes share is stored once."""
    name = hashlib.sha256(content).hexdigest()[:16] + suffix + ".zz"
    (data / name).write_bytes(zlib.compress(content))
    return name
