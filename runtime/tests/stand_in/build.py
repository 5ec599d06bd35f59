"""Builds the stand-in for libcuda in the given folder. Run it with the Python of .venv."""

import subprocess
import sys
import sysconfig
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = Path(sysconfig.get_path("purelib"), "nvidia", "cu13", "include")

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
command = ["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-soname,libcuda.so.1", f"-I{INCLUDE}"]
command += [f'-DPYTHON="{sys.executable}"', f'-DDEVICE_SCRIPT="{HERE / "device.py"}"']
command += [*sys.argv[2:], str(HERE / "libcuda.c"), "-o", str(folder / "libcuda.so.1")]
subprocess.run(command, check=True)
