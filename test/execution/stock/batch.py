"""Runs a table of stock ops. Its rows become helpers of one kernel, so that it compiles once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..assemblers import assemble_amdgcn, assemble_ptx
from ..case import Case, Output, poison
from ..check import Executor, LaunchArgument, check
from ..cpu import on_cpu
from ..routes import lower_oven_to_nvvm, lower_oven_to_rocdl, oven, oven_opt
from ..simulator import simulate
from ..toolchain import run

_ALIGNMENT = 32


@dataclass(frozen=True, eq=False)
class Row:
    """`body` has the thread's number `%t`, and the memrefs `%in0`, `%in1`, ... and `%out`.

    In it, `$in0` and `$out` stand for their types.
    """

    op: str
    body: str
    inputs: Sequence[np.ndarray]
    expected: np.ndarray
    ulps: int = 0


def element(array: np.ndarray) -> str:
    special = {"bool": "i1", "bfloat16": "bf16"}.get(array.dtype.name)
    return special or f"{'f' if array.dtype.kind == 'f' else 'i'}{8 * array.itemsize}"


def memref(array: np.ndarray) -> str:
    return f"memref<{''.join(f'{size}x' for size in array.shape)}{element(array)}>"


def per_thread(op: str, code: str, inputs: Sequence[np.ndarray], expected: np.ndarray) -> Row:
    """`code` computes the thread's `%r` from its `%x0`, `%x1` and so on. `$T` is `%x0`'s type."""
    loads = [f"%x{n} = memref.load %in{n}[%t] : $in{n}" for n in range(len(inputs))]
    code = code.replace("$T", element([*inputs, expected][0]))
    return Row(op, "\n".join([*loads, code, "memref.store %r, %out[%t] : $out"]), inputs, expected)


def _packed(arrays: Iterable[np.ndarray]) -> tuple[np.ndarray, list[int]]:
    data, offsets = b"", []
    for array in arrays:
        offsets.append(len(data))
        data += array.tobytes() + poison(_ALIGNMENT - array.nbytes % _ALIGNMENT, "u1").tobytes()
    return np.frombuffer(data or bytes(1), np.uint8), offsets


def _deliver(found: np.ndarray, _: Case, arguments: list[LaunchArgument]) -> None:
    np.asarray(arguments[0]).flat = found


class Batch:
    """A kernel that runs each row in one block."""

    def __init__(self, source: Path, rows: Sequence[Row], block: tuple[int, int, int]) -> None:
        self.rows, self.source = rows, source
        inputs, starts = _packed(array for row in rows for array in row.inputs)
        outputs, self.offsets = _packed(row.expected for row in rows)
        arguments = inputs, Output(outputs)
        self.case = Case(
            source=source, kernel="table", grid=(1, 1, 1), block=block, arguments=arguments
        )
        parameters = f"%inputs: {memref(inputs)}, %outputs: {memref(outputs)}"
        signature = f"(index, {memref(inputs)}, {memref(outputs)}) -> ()"
        helpers, calls = [], []
        for number, (row, offset) in enumerate(zip(rows, self.offsets, strict=True)):
            views = [(f"in{n}", it, "inputs", starts.pop(0)) for n, it in enumerate(row.inputs)]
            body = row.body
            for name, array, buffer, start in [*views, ("out", row.expected, "outputs", offset)]:
                whole = memref(inputs if buffer == "inputs" else outputs)
                body = f"""%{name}_start = arith.constant {start} : index
                    %{name} = memref.view %{buffer}[%{name}_start][] : {whole} to ${name}
                    {body}""".replace(f"${name}", memref(array))
            helpers.append(
                f"func.func private @row{number}(%t: index, {parameters}) {{\n{body}\nreturn\n}}\n"
            )
            calls.append(f"func.call @row{number}(%t, %inputs, %outputs) : {signature}\n")
        source.write_text(f"""{"".join(helpers)}
            func.func @table({parameters}) attributes {{oven.kernel}} {{
              %warp = oven.warp_id : i32
              %lane = oven.lane_id : i32
              %lanes = arith.constant 32 : i32
              %first = arith.muli %warp, %lanes : i32
              %number = arith.addi %first, %lane : i32
              %t = arith.index_cast %number : i32 to index
              {"".join(calls)}
              return
            }}""")

    def execute(self, executor: Executor) -> None:
        inputs, outputs = self._buffers()
        executor(self.case, [inputs, outputs])
        faults = []
        for number, (row, start) in enumerate(zip(self.rows, self.offsets, strict=True)):
            found = outputs[start:][: row.expected.nbytes].view(row.expected.dtype)
            own = replace(
                self.case,
                arguments=(Output(row.expected),),
                ulps=row.ulps,
                variant=f"row{number}.{row.op}",
            )
            try:
                check(own, partial(_deliver, found))
            except AssertionError as fault:
                faults.append(str(fault))
        assert not faults, "\n".join([str(self.source), *faults])

    def _buffers(self) -> tuple[np.ndarray, np.ndarray]:
        inputs, outputs = self.case.arguments
        assert isinstance(inputs, np.ndarray) and isinstance(outputs, Output)
        return inputs.copy(), poison(outputs.expected.size, np.uint8)

    def take(self, route: str) -> None:
        """Takes one of `ROUTES`, as far as this machine can."""
        how, _, target = route.partition(":")
        if how == "run":
            self.execute(on_cpu(target))
        elif how == "check":
            arguments = []
            for number, buffer in enumerate(self._buffers()):
                np.save(file := self.source.with_suffix(f".{number}.npy"), buffer.view(np.int8))
                arguments.append(f"arg{number}={file}")
            block = ",".join(map(str, self.case.block))
            run("oven", "check", self.source, "--grid=1", f"--block={block}", *arguments)
        elif target.startswith("sm_"):
            ptx = (oven if how == "oven" else lower_oven_to_nvvm)(self.source, target)
            assert assemble_ptx(ptx, target, "-O0") == {"table"}
            self.execute(simulate(ptx))
        elif target.startswith("gfx"):
            assembly = (oven if how == "oven" else lower_oven_to_rocdl)(self.source, target)
            assembled = assemble_amdgcn(assembly, target)
            assert (assembled.kernels, assembled.undefined_symbols) == ({"table"}, set())
        else:
            module = oven_opt(self.source, "--lower-oven-to-cpu")
            assert "table" in run("mlir-translate", "--mlir-to-llvmir", stdin=module)


ROUTES = (
    *("run:cpu", "oven:sm_90", "check", "oven:gfx942"),
    *("run:cpu-portable", "oven:sm_75", "oven:gfx1100"),
    *("oven-opt:sm_80", "oven-opt:gfx1100", "oven-opt:cpu"),
)
