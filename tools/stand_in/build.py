"""Builds the stand-ins for libcuda and libamdhip64 in the given folder, with any further flags for
the C compiler. Run it with the Python of .venv.
"""

import subprocess
import sys
import sysconfig
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = Path(sysconfig.get_path("purelib"), "nvidia", "cu13", "include")

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for library in "libcuda.so.1", "libamdhip64.so.7":
    source = HERE / f"{library.split('.')[0]}.c"
    command = ["cc", "-shared", "-fPIC", "-pthread", "-Wall", "-Werror", f"-I{INCLUDE}"]
    command += [f"-Wl,-soname,{library}", "-Wl,-Bsymbolic"]
    command += [f'-DPYTHON="{sys.executable}"', f'-DDEVICE_SCRIPT="{HERE / "device.py"}"']
    subprocess.run([*command, *sys.argv[2:], str(source), "-o", str(folder / library)], check=True)
