"""What `oven` says of itself: the examples of `--help`, completions, and where the plugin is."""

import re
import shutil
from pathlib import Path

import pytest

from .toolchain import ROOT, attempt, find, run


def shell(script, folder):
    search = f"PATH={Path(find('oven')).parent}:$PATH"
    return run("bash", "-ec", f"{search}\ncd {folder}\n{script}")


@pytest.mark.parametrize("command", [[], ["run"], ["check"], ["build"], ["completions"]])
def test_the_examples_run(command, tmp_path):
    [kernel] = re.findall(r"@ol.kernel\ndef saxpy[^`]*", (ROOT / "README.md").read_text())
    (tmp_path / "saxpy.py").write_text(f"import oven.language as ol\n{kernel}")
    _, examples = re.split(r"\nExamples?:\n", run("oven", *command, "--help"))
    assert "oven" in examples
    shell(examples, tmp_path)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ch", "check"),
        ("k.py --target gfx9", "gfx90a gfx942"),
        ("k.py --emit h", "hsaco"),
        ("build k.py --target cpu-avx", "cpu-avx512 cpu-avx2"),
        ("run k.py --gr", "--grid"),
        ("run k.py --device c", "cpu cuda"),
    ],
)
def test_bash_completes(line, offered, tmp_path):
    script = f"""
        source <(oven completions bash)
        COMP_WORDS=(oven {line}) COMP_CWORD={len(line.split())}
        _oven oven "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    assert shell(script, tmp_path).strip() == offered


def test_the_plugin_is_found_from_an_installed_program(tmp_path):
    program, plugin = tmp_path / "bin/oven", tmp_path / "lib/liboven_plugin.so"
    program.parent.mkdir()
    shutil.copy(find("oven"), program)
    missing = attempt(program, "--print-plugin-path")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert "make install" in missing.stderr

    plugin.parent.mkdir()
    plugin.touch()
    (tmp_path / "link").symlink_to(program)
    assert run(tmp_path / "link", "--print-plugin-path") == f"{plugin}\n"
    program.unlink()  # pytest keeps its folders, and this is large.
