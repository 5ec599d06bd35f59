"""The GPU bundle's launcher, and the kernels that `launcher.py` compiled for it."""

import pickle
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

FOLDER = tempfile.TemporaryDirectory()
shutil.unpack_archive(Path(__file__).parent / "data/python.tar.xz", FOLDER.name)
sys.path.insert(0, FOLDER.name)

from oven import _native  # noqa: E402

KERNELS = pickle.loads(Path(FOLDER.name, "kernels.pickle").read_bytes())


class Prebuilt(_native.Dispatcher):
    """Stands where `oven.Kernel` would compile. A kernel has one block size."""

    def __new__(cls, name):
        signature, code = KERNELS[name]
        plain = dict(by_position=True, by_name=True, is_constexpr=False, is_specialised=False)
        plain |= dict(is_open=False, takes_none=False)
        slots = [
            SimpleNamespace(name=parameter["name"], has_default=False, default=None, **plain)
            for parameter in signature["parameters"]
        ]
        self = super().__new__(cls, name, slots)
        self.signature, self.code = signature, code
        return self

    def _capture(self):
        return None, []

    def _instantiate(self, source, constexprs):
        return self, [], []

    def build(self, chip, *_):
        if chip.startswith("sm_"):
            older = [f"sm_{number}" for number in range(int(chip[3:]), 74, -1)]
            chip = next(filter(self.code.__contains__, older))
        return self.code["cpu-portable" if chip == "cpu" else chip]
