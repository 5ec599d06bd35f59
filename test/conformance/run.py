#!/usr/bin/env python3
"""Runs the Oven conformance suite. README.md describes the modes."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
# In this process `oven` is the reference, and never the compiler's package.
sys.path[:0] = [str(HERE), str(HERE / "reference"), str(HERE.parents[1] / "tools")]

from harness import assemble, command_line, judges, loader  # noqa: E402
from harness.backends import BACKENDS  # noqa: E402
from harness.tool import Oven  # noqa: E402

os.environ.setdefault("OVEN_VERIFY", "1")

Test = tuple[str, Callable[[Path], object]]
JUDGES = {
    **{name: partial(judges.runs_correctly, name) for name in BACKENDS},
    "assemble": assemble.assemble,
    "check": judges.checks_clean,
    "errors": judges.is_refused,
    "hazards": judges.is_flagged,
}
REFERENCE_JUDGES = {"errors": judges.reference_refuses, "hazards": judges.reference_flags}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("selection", nargs="*", metavar="GROUP or FILE")
    parser.add_argument("--on", choices=[*JUDGES, "cli"])
    parser.add_argument("--oven", default="oven", metavar="PATH")
    parser.add_argument("--cases", type=Path, metavar="DIR", help="take the files from DIR")
    parser.add_argument("--same-bits", action="store_true", help="compare ptx (or --on) with cpu")
    parser.add_argument("--timeout", type=float, default=120, help="seconds per oven command")
    options = parser.parse_intermixed_args()
    if options.same_bits:
        options.on = "ptx" if options.on in (None, "cpu") else options.on
        if options.on not in BACKENDS or options.on == "reference":
            parser.error("--same-bits compares compiled back ends")
    if options.on is None:
        parser.error("give --on or --same-bits")
    return options


def collect(options: argparse.Namespace, oven: Oven | None) -> Iterator[Test]:
    if options.on == "cli":
        yield from ((check.__name__, partial(check, oven)) for check in command_line.CHECKS)
        return
    root = options.cases or HERE / (options.on if options.on in REFERENCE_JUDGES else "cases")
    selection = options.selection
    if options.on == "reference" and not options.cases:
        selection = selection or [".", *REFERENCE_JUDGES]
        selection = [str(HERE / s) if s in REFERENCE_JUDGES else s for s in selection]
    for path in loader.find(root, selection):
        label, judge = f"{path.parent.name}/{path.name}", JUDGES[options.on]
        if options.same_bits:
            judge = partial(judges.same_bits, ["cpu", options.on])
        elif options.on == "reference":
            judge = REFERENCE_JUDGES.get(path.parent.name, judge)
        if judge in (judges.is_refused, judges.reference_refuses):
            yield label, partial(judge, oven, path)
            continue
        try:
            cases = loader.cases_in(path)
        except Exception:
            yield label, lambda work, path=path: loader.cases_in(path)  # reported as a failure
            continue
        for number, case in enumerate(cases):
            yield f"{label} #{number} {case.kernel}", partial(judge, oven, case)


def passes(label: str, test: Callable[[Path], object]) -> bool:
    try:
        with tempfile.TemporaryDirectory(prefix="oven-conformance-") as work:
            test(Path(work))
    except Exception as error:
        kind = "" if isinstance(error, loader.Failure) else f"{type(error).__name__}: "
        line = f" (line {error.line})" if getattr(error, "line", 0) else ""
        print(f"FAIL {label}: {kind}{' '.join(str(error).split())}{line}", flush=True)
        return False
    return True


def main() -> int:
    options, oven, outcomes = parse_options(), None, []
    started = time.monotonic()
    try:
        if options.on != "reference":
            if not (program := shutil.which(options.oven)):
                raise FileNotFoundError(
                    f"`{options.oven}` is missing: build it, or give --oven PATH"
                )
            oven = Oven(program, options.timeout)
        if options.on == "assemble" and not shutil.which("ptxas"):
            raise FileNotFoundError("`ptxas` is not on PATH: `make setup` puts it in .venv/bin")
        outcomes = [passes(*test) for test in collect(options, oven)]
    except FileNotFoundError as error:
        print(error)
    if not outcomes:
        print("nothing ran")
    mode = f"same bits on cpu and {options.on}" if options.same_bits else options.on
    print(f"conformance, {mode}: {time.monotonic() - started:.1f} s")
    print(f"{sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
