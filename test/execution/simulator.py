"""Executes PTX in tools/ptxsim."""

import re

import ptxsim

from .case import Case
from .check import Executor, LaunchArgument


def simulate(ptx: str) -> Executor:
    def execute(case: Case, arguments: list[LaunchArgument]) -> None:
        shared_bytes = case.shared_bytes + _extra_shared_bytes(ptx, case.kernel)
        ptxsim.launch(ptx, case.kernel, case.grid, case.block, arguments, shared_bytes)

    return execute


def _extra_shared_bytes(ptx: str, kernel: str) -> int:
    """What a loader must add for static arrays past 48 KiB."""
    constant = re.search(rf"\s{re.escape(kernel)}_extra_shared_bytes = (\d+);", ptx)
    return int(constant[1]) if constant else 0
