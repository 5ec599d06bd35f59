"""What each mode demands of one case or file. A judge returns, or raises `Failure`."""

from collections import Counter
from pathlib import Path

from oven import errors, launcher

from .backends import BACKENDS, Result
from .buffers import prepare, verify, verify_same_bits
from .loader import Case, Failure, load, require_marked
from .tool import Oven, expect_status, lines_named


def runs_correctly(backend: str, oven: Oven, case: Case, work: Path) -> Result:
    result = BACKENDS[backend](oven, case, prepare(case.launch), work)
    if result.trapped != case.launch.fails_assert:
        raise Failure("the kernel trapped" if result.trapped else "the assert did not fail")
    if result.trap_lines is not None:
        require_marked(case.path, "fails", result.trap_lines)
    if not result.trapped:
        verify(case.launch, result.buffers)
        printed = Counter(result.printed)
        for line, times in Counter(case.launch.prints).items():
            if printed[line] != times:
                raise Failure(f"{line!r} was printed {printed[line]} times, not {times}")
    return result


def same_bits(backends: list[str], oven: Oven, case: Case, work: Path) -> None:
    first, second = (runs_correctly(name, oven, case, work) for name in backends)
    if not first.trapped:
        try:
            verify_same_bits(case.launch, first.buffers, second.buffers)
        except Failure as failure:
            raise Failure(f"{backends[1]} differs from {backends[0]}: {failure}") from None


def checks_clean(oven: Oven, case: Case, work: Path) -> None:
    flagged = case.launch.divides_by_zero or case.launch.fails_assert
    expect_status(oven.launch("check", case, prepare(case.launch), work), int(flagged))


def is_flagged(oven: Oven, case: Case, work: Path) -> None:
    oven.build(case, "cpu")  # so that a refusal cannot pass for a finding
    done = oven.launch("check", case, prepare(case.launch), work)
    expect_status(done, 1)
    require_marked(case.path, "hazard", lines_named(done, case.path))


def is_refused(oven: Oven, path: Path, work: Path) -> None:
    done = oven(path, "--target", "sm_90", "-o", work / "kernel.ptx")
    expect_status(done, 1)
    require_marked(path, "error", lines_named(done, path))


def reference_flags(oven: None, case: Case, work: Path) -> None:
    try:
        BACKENDS["reference"](oven, case, prepare(case.launch), work)
    except errors.Hazard as hazard:
        return require_marked(case.path, "hazard", {hazard.line})
    raise Failure("no hazard was found")


def reference_refuses(oven: None, path: Path, work: Path) -> None:
    try:
        launcher.infer(load(path).refused, {})
    except errors.Refusal as refusal:
        return require_marked(path, "error", {refusal.line})
    except SyntaxError as error:
        return require_marked(path, "error", {error.lineno})
    raise Failure("the program was accepted")
