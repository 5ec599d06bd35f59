"""The manual's commands and snippets run, each page's in a folder of its own.

A snippet whose first line names a file is saved there. Rust snippets are doctests of the `oven`
crate or quotations of the source, and `test/reference.rs` verifies the MLIR ones.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from execution.toolchain import ROOT, SEARCH_PATH, find

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^( *)(```+)(\w+)\n(.*?)^\1\2$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|//|/\*) (\w+\.\w+)")
# Each of these builds Oven or needs a GPU. The file named runs it, and must hold this text.
RUN_ELSEWHERE = {
    "pip install target/wheels": ("scripts/try-install", "install_package ./*.whl"),
    "pip install git+": ("scripts/try-install", 'install_package "git+'),
    "cargo install --locked --git": ("scripts/try-install", "cargo install --locked --git"),
    "--example accuracy": ("Makefile", "--example accuracy"),
    "--launcher target/aarch64": ("test/conformance/harness/aarch64.py", "--launcher={LAUNCHER}"),
    "cargo doc": ("Makefile", "cargo doc"),
    "gpu-bundle/run": ("Makefile", "gpu-bundle/run"),
    "on_tensors.py": ("Makefile", "on_tensors.py"),
    "on_gpu.py": ("Makefile", "on_gpu.py"),
}


def snippets(page, *languages):
    fences = FENCE.findall(page.read_text())
    return [(kind, textwrap.dedent(text)) for _, _, kind, text in fences if kind in languages]


def commands(script):
    return re.split(r"\n(?! )", script.strip())


def shell(command, folder):
    search = {"PATH": SEARCH_PATH, "PYTHONPATH": str(ROOT / "python"), "MAKEFLAGS": ""}
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-ec", command],
        cwd=folder,
        env=os.environ | search,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return result.returncode, result.stdout


def run_command(command, folder):
    elsewhere = [runner for text, runner in RUN_ELSEWHERE.items() if text in command]
    if elsewhere:
        assert all(text in (ROOT / file).read_text() for file, text in elsewhere)
    elif command.startswith("apt-get install"):
        lists = re.findall(r"_packages=\((.*?)\)", (ROOT / "scripts/setup").read_text(), re.DOTALL)
        assert set(command.split()[2:]) - {"\\"} == set(" ".join(lists).split())
    else:
        if command.startswith("make"):
            command, folder = re.sub(r"(sudo )?make\b", "make --dry-run", command), ROOT
        command = command.replace("cargo run --release --example ", "target/release/examples/")
        status, output = shell(command, folder)
        assert status == 0, f"{command}\n{output}"


def replay(session, folder):
    for exchange in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, shown = exchange.partition("\n")
        status, output = shell(command, folder)
        has_failed = any(line.startswith("error") for line in shown.splitlines())
        assert (status, output.rstrip()) == (int(has_failed), shown.rstrip())


@pytest.fixture
def folder(tmp_path):
    """As the repository's root after `make`, with the README's kernel under the manual's names."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("gray"))
    (tmp_path / "target").mkdir()
    (tmp_path / "target/release").symlink_to(os.path.dirname(find("oven")))
    for name in ".venv", "tools":
        (tmp_path / name).symlink_to(ROOT / name)
    _, saxpy = snippets(PAGES[0], "python")[1]
    for name in "kernel.py", "kernels.py":
        (tmp_path / name).write_text(f"import oven.language as ol\n{saxpy}")
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_page_runs(page, folder):
    program = ""
    # Those of the dialect's page are fragments.
    languages = ["python", "c"] if page.name == "dialect.md" else ["python", "c", "mlir"]
    for kind, text in snippets(page, *languages):
        if named := FILE_NAME.match(text):
            (folder / named[1]).write_text(text)
        else:
            assert kind == "python", "name the file, and show the commands that build it"
            program += text
    if program:
        (folder / "page.py").write_text(program)
        has_framework = re.search(r"^import (jax|torch)$", program, re.MULTILINE)
        python = ".venv/torch/bin/python" if has_framework else sys.executable
        run_command(f"'{python}' page.py", folder)
        defines = [f"-D {name}=2" for name in re.findall(r"(\w+): ol.constexpr[,)]", program)]
        run_command(f"oven page.py --target sm_90 {' '.join(defines)}", folder)

    for kind, text in snippets(page, "sh", "console"):
        if kind == "console":
            replay(text, folder)
        else:
            for command in commands(text):
                run_command(command, folder)


def test_every_snippet_is_of_a_kind_that_is_run():
    doctests = (ROOT / "driver/lib.rs").read_text()
    sources = [*ROOT.glob("dialect/src/ops/*.rs"), *ROOT.glob("examples/series/src/*.rs")]
    quotable = words(" ".join(path.read_text() for path in sources))
    for page in PAGES:
        for _, _, kind, text in FENCE.findall(page.read_text()):
            if kind == "rust":
                assert f"docs/{page.name}" in doctests or words(text) in quotable, text
            else:
                assert kind in ("python", "c", "mlir", "sh", "console")


def words(text):
    return " ".join(text.split())


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        prose = re.sub(r"`.*?`", "", FENCE.sub("", page.read_text()))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]
                assert anchor in anchors, f"{page.name}: {file}#{anchor}"
