"""Executes PTX in tools/ptxsim."""

import ptxsim

from .case import Case
from .check import Executor, LaunchArgument


def simulate(ptx: str) -> Executor:
    def execute(case: Case, arguments: list[LaunchArgument]) -> None:
        ptxsim.launch(ptx, case.kernel, case.grid, case.block, arguments, case.shared_bytes)

    return execute
