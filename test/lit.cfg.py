"""Configures LLVM's lit for the IR tests. `cargo test` sets the variables that are read here."""

import os
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
root = Path(__file__).parents[1]
release = root / "target" / "release"
llvm_tools = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")) / "bin"

config.name = "oven"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir"]
config.excludes = ["cli", "conformance", "execution", "inputs", "package"]
config.test_source_root = str(root / "test")
config.test_exec_root = os.environ.get("OVEN_TEST_OUTPUT", str(root / "target" / "tmp" / "lit"))
config.environment["OVEN_VERIFY"] = "1"

if "OVEN_PLUGIN" not in os.environ:
    by_hand = [release, llvm_tools, root / ".venv" / "bin", config.environment["PATH"]]
    config.environment["PATH"] = os.pathsep.join(map(str, by_hand))

plugin = os.environ.get("OVEN_PLUGIN", release / "liboven_plugin.so")
load = f"'--load-dialect-plugin={plugin}' '--load-pass-plugin={plugin}'"
config.substitutions.append(("%load-plugin", load))
config.substitutions.append(("%{python}", f"'{sys.executable}'"))
