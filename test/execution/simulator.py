"""Executes PTX in tools/ptxsim."""

import re

import numpy as np

import ptxsim

from .case import Case
from .check import Executor, LaunchArgument
from .memrefs import memref_types, place


def simulate(ptx: str) -> Executor:
    def execute(case: Case, arguments: list[LaunchArgument]) -> None:
        shared_bytes = case.shared_bytes + _extra_shared_bytes(ptx, case.kernel)
        fields: list[LaunchArgument] = []
        views = []
        for argument, ty in zip(arguments, memref_types(case), strict=True):
            if ty and isinstance(argument, np.ndarray):
                placed = place(argument, ty)
                fields += [np.uint64(0), placed.buffer, *placed.numbers]
                views.append((argument, placed.view))
            else:
                fields.append(argument)
        ptxsim.launch(ptx, case.kernel, case.grid, case.block, fields, shared_bytes)
        for array, view in views:
            array[...] = view

    return execute


def _extra_shared_bytes(ptx: str, kernel: str) -> int:
    """What a loader must add for static arrays past 48 KiB."""
    constant = re.search(rf"\s{re.escape(kernel)}_extra_shared_bytes = (\d+);", ptx)
    return int(constant[1]) if constant else 0
