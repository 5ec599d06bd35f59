"""Answers the stand-in driver's questions about PTX, and runs its launches in tools/ptxsim.

A request is a line: a verb, the offset of a module's text, and the verb's words. An answer is a
line that starts with a CUDA status.
"""

import io
import mmap
import re
import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import ptxsim
from ptxsim.parser import parse
from ptxsim.syntax import Address, Function, Name, Variable

INVALID_PTX, NOT_FOUND, ILLEGAL_ADDRESS, ASSERT, LAUNCH_FAILED = 218, 500, 700, 710, 719

memory = mmap.mmap(int(sys.argv[1]), 0)
parsed = cache(parse)


def load(ptx: str, chip: str) -> list[object]:
    try:
        parsed(ptx)
    except ptxsim.ParseError as error:
        return [INVALID_PTX, *str(error).split()]
    target = re.search(r"\.target sm_(\d+)", ptx)
    if target is None or int(target[1]) > int(chip):
        return [INVALID_PTX, f"the target does not suit sm_{chip}"]
    return [0]


def function(ptx: str, name: str) -> list[object]:
    """The bytes of the kernel's static shared arrays, its block, and its parameters' sizes."""
    kernel = parsed(ptx).find(name)
    if not isinstance(kernel, Function) or not kernel.is_kernel:
        return [NOT_FOUND]
    operands = [operand for line in kernel.body or [] for operand in line.operands]
    bases = [operand.base if isinstance(operand, Address) else operand for operand in operands]
    named = [base.resolve() for base in bases if isinstance(base, Name)]
    arrays = {item for item in named if isinstance(item, Variable) and item.space == "shared"}
    block = [*kernel.tuning.get("reqntid", [0]), 1, 1][:3]
    return [0, sum(array.size for array in arrays), *block, *(each.size for each in kernel.params)]


def launch(ptx: str, name: str, grid: str, block: str, shared: str, *words: str) -> list[object]:
    """What the kernel printed, in hexadecimal."""
    # Two failures that the simulator cannot have.
    if name == "hang":
        sys.stdin.read()
    if name in ("hang", "crash"):
        sys.exit()
    arguments = [argument(*numbers(word)) for word in words]
    status, printed = 0, io.StringIO()
    try:
        with redirect_stdout(printed):
            ptxsim.launch(ptx, name, numbers(grid), numbers(block), arguments, int(shared))
    except ptxsim.SimError as error:
        print(error)
        if "failed the assertion" not in str(error):
            return [ILLEGAL_ADDRESS if isinstance(error, ptxsim.MemoryFault) else LAUNCH_FAILED]
        status = ASSERT
    return [status, printed.getvalue().encode().hex()]


def argument(bits: int, size: int, start: int, allocated: int) -> ptxsim.Pointer | bytes:
    if allocated:
        return ptxsim.Pointer(np.frombuffer(memory, np.uint8, allocated, start), bits - start)
    return bits.to_bytes(size, "little")


def numbers(word: str) -> list[int]:
    return [int(number) for number in word.split(",")]


def serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    for request in sys.stdin:
        verb, address, *words = request.split()
        ptx = memory[int(address) : memory.find(b"\0", int(address))].decode()
        print(*globals()[verb](ptx, *words), file=answers, flush=True)


serve()
