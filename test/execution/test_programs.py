"""Whole programs: `oven run`, `oven check`, and `--lower-oven-to-cpu` for `mlir-runner`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from .toolchain import _LLVM_BIN, attempt, build_stand_ins, find, run

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.mlir"))
LIBRARIES = [_LLVM_BIN.parent / f"lib/libmlir_{c}runner_utils.so" for c in ("", "c_")]
RUNNER = ["mlir-runner", *(f"--shared-libs={library}" for library in LIBRARIES)]

each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)


def launch(body: str, threads: str = "%c4", blocks: str = "%c1") -> str:
    return f"""gpu.launch blocks(%bx, %by, %bz) in (%gx = {blocks}, %gy = %c1, %gz = %c1)
    threads(%tx, %ty, %tz) in (%sx = {threads}, %sy = %c1, %sz = %c1) {{
    {body}
    gpu.terminator
  }}"""


def main(body: str, outside: str = "") -> str:
    return f"""func.func @main() {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %data = memref.alloc() : memref<4xindex>
  {body}
  return
}}
{outside}
"""


def place(text: str, words: str) -> str:
    """Where the words first stand, when the text is standard input."""
    *before, line = text[: text.index(words)].split("\n")
    return f"<stdin>:{len(before) + 1}:{len(line) + 1}"


def in_runner(text: str, result: str = "void") -> subprocess.CompletedProcess[str]:
    lowered = run("oven-opt", "--lower-oven-to-cpu", stdin=text)
    return attempt(*RUNNER, f"--entry-point-result={result}", stdin=lowered)


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    return {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path_factory.mktemp("drivers")))}


@each_program
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_it_prints_what_it_should(program, device, drivers):
    printed = run("oven", "run", program, f"--device={device}", env=drivers)
    run("FileCheck", "--match-full-lines", program, stdin=printed)


@each_program
def test_it_passes_the_checker(program):
    *printed, summary = run("oven", "check", program).splitlines()
    # The checker skips a kernel's prints.
    assert printed == re.findall(r"// CHECK.*?: (?!device)(.*)", program.read_text())
    assert re.fullmatch(r"main: no faults in \d launch(es)?", summary)


@each_program
def test_it_runs_in_the_stock_runner(program):
    run("FileCheck", "--match-full-lines", program, stdin=in_runner(program.read_text()).stdout)


@pytest.mark.parametrize(("length", "fails"), [(4, False), (3, True)])
def test_the_stock_runner_checks_the_bounds_of_views(length, fails):
    body = f"""%i = arith.index_cast %tx : index to i64
    %length = arith.constant {length} : i64
    %is_first = arith.cmpi eq, %bx, %c0 : index
    oven.assume %is_first : (i1)
    oven.check_bounds %i, %length {{message = "past the end"}} : (i64, i64)"""
    done = in_runner(main(launch(body)))
    assert (done.returncode != 0, "past the end" in done.stderr) == (fails, fails)


def test_hip_takes_the_code_and_the_arguments(drivers):
    # Its stand-in runs no kernel.
    program = PROGRAMS[0].with_name("modules.mlir")
    assert run("oven", "run", program, "--device=hip", env=drivers) == "( 7, 7, 7 )\n"


def test_its_kernels_compile_without_it():
    ptx = run("oven", PROGRAMS[0].with_name("modules.mlir"), "--target=sm_90", "-o", "-")
    assert len(set(re.findall(r"\.entry (kernel\w*)", ptx))) == 2
    one = ["--target=sm_90", "--kernel=main_kernel", "-o", "-"]
    ptx = run("oven", PROGRAMS[0].with_name("launches.mlir"), *one)
    assert re.findall(r"\.entry (\w*)", ptx) == ["main_kernel"]
    assert ".reqntid 70" in ptx


def test_the_library_prints_as_mlirs_does():
    floats = "[[0.1, -0.0, 1.0e4], [1.5e-5, 3.0, 1234.5]]"
    integers = "[[65, 66, 67], [97, 98, 99]]"
    pairs = "[[(1.0, -2.5), (0.1, 3.0e9), (0.0, 0.0)], [(4.0, 5.0), (6.0, 7.0), (8.0, 9.0)]]"
    kinds = {f"F{bits}": (f"f{bits}", floats) for bits in (16, 32, 64)}
    kinds |= {f"I{bits}": (f"i{bits}", integers) for bits in (8, 16, 32, 64)}
    kinds |= {f"C{bits}": (f"complex<f{bits}>", pairs) for bits in (32, 64)}
    kinds |= {"BF16": ("bf16", floats), "Ind": ("index", integers.replace("99", "-1"))}
    wrapped, calls, outside = "attributes {llvm.emit_c_interface}", [], []

    def show(name: str, memref: str, values: str, element: str, is_wrapped: bool = False) -> None:
        n, passed = len(calls), memref if name[0].isdigit() else f"memref<*x{element}>"
        outside.append(f'memref.global "private" @g{n} : {memref} = dense<{values}>')
        outside.append(f"func.func private @printMemref{name}({passed}) {wrapped * is_wrapped}")
        calls.append(f"""%m{n} = memref.get_global @g{n} : {memref}
          %p{n} = memref.cast %m{n} : {memref} to {passed}
          call @printMemref{name}(%p{n}) : ({passed}) -> ()""")

    for name, (element, values) in kinds.items():
        is_wrapped = name in ("F16", "BF16", "I8", "I16", "C64")
        show(name, f"memref<2x3x{element}>", values, element, is_wrapped)
    show("F32", "memref<f32>", "0xFFC00000", "f32")
    show("F32", "memref<2x1x2x2xf32>", "0x7F800000", "f32")
    show("2dF32", "memref<2x3xf32>", floats, "f32", is_wrapped=True)
    show("ShapeI32", "memref<2x3xi32>", integers, "i32", is_wrapped=True)
    calls.append("""%turned = memref.transpose %m1 (i, j) -> (j, i)
        : memref<2x3xf32> to memref<3x2xf32, strided<[1, 3]>>
      %copy = memref.alloc() : memref<3x2xf32>
      memref.copy %turned, %copy : memref<3x2xf32, strided<[1, 3]>> to memref<3x2xf32>
      %part = memref.subview %copy[1, 1] [2, 1] [1, 1]
        : memref<3x2xf32> to memref<2x1xf32, strided<[2, 1], offset: 3>>
      %any = memref.cast %part : memref<2x1xf32, strided<[2, 1], offset: 3>> to memref<*xf32>
      call @printMemrefF32(%any) : (memref<*xf32>) -> ()""")
    numbers = {"i1": "1", "i8": "-5", "index": "-1", "f16": "0.1", "bf16": "0.1", "f64": "1.0e100"}
    for ty, value in numbers.items():
        calls.append(f"%{ty} = arith.constant {value} : {ty}\nvector.print %{ty} : {ty}")
    text = main("\n".join(calls), "\n".join(dict.fromkeys(outside)))
    ours, theirs = run("oven", "run", "-", stdin=text), in_runner(text).stdout
    assert theirs.count("base@") == 16
    assert re.sub("0x[0-9a-f]+", "", ours) == re.sub("0x[0-9a-f]+", "", theirs)


@pytest.mark.parametrize(("ty", "value"), [("i32", "-7"), ("f32", "0.1")])
def test_a_result_is_printed_as_the_runner_does(ty, value):
    text = f"func.func @main() -> {ty} {{\n%0 = arith.constant {value} : {ty}\nreturn %0 : {ty}\n}}"
    printed = run("oven", "run", "-", "--entry=start", stdin=text.replace("@main", "@start"))
    assert printed == in_runner(text, ty).stdout != ""


def test_the_c_library_and_the_clock_are_there():
    body = """%now = call @rtclock() : () -> f64
      %logarithm = call @log10(%now) : (f64) -> f64
      %digits = arith.fptosi %logarithm : f64 to i32
      call @printI32(%digits) : (i32) -> ()
      call @exit(%digits) : (i32) -> ()"""
    declared = ["rtclock() -> f64", "log10(f64) -> f64", "printI32(i32)", "exit(i32)", "unused()"]
    text = main(body, "\n".join(f"func.func private @{it}" for it in declared))
    done = attempt("oven", "run", "-", stdin=text)
    assert (done.returncode, done.stdout) == (9, "9")


def test_a_tail_call_of_the_host_takes_no_stack():
    counting = """func.func private @count(%left: i32, %state: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %is_over = arith.cmpi eq, %left, %zero : i32
      cf.cond_br %is_over, ^end, ^again
    ^end:
      return %state : i32
    ^again:
      %fewer = arith.subi %left, %one : i32
      %next = arith.xori %state, %left : i32
      %last = func.call @count(%fewer, %next) : (i32, i32) -> i32
      return %last : i32
    }"""
    body = """%depth = arith.constant 100000002 : i32
      %state = call @count(%depth, %depth) : (i32, i32) -> i32
      vector.print %state : i32"""
    assert run("oven", "run", "-", stdin=main(body, counting)) == "1\n"


STORE = "memref.store %tx, %data[%tx] : memref<4xindex>"
FREE = "memref.dealloc %data : memref<4xindex>\n"
SCHEDULE = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}"""
FIRST = 'vector.print str "first\\n"\n'


@pytest.mark.parametrize(
    ("text", "culprit", "message", "printed"),
    [
        (
            main(FIRST + "call @absent() : () -> ()", "func.func private @absent()"),
            "func.func private",
            "'absent' is defined neither here nor",
            "",
        ),
        (
            main("call @printF32(%c0) : (index) -> ()", "func.func private @printF32(index)"),
            "func.func private",
            "'printF32' must be lowered to !llvm.func<void (f32)>",
            "",
        ),
        ("func.func @main(%x: i32) {\nreturn\n}", "func.func", "entry takes nothing", ""),
        (main('gpu.printf "host"'), "gpu.printf", "cannot be lowered in host code", ""),
        (
            main(FIRST + '%no = arith.constant false\ncf.assert %no, "too bad"\n' + FIRST),
            "cf.assert",
            "assertion failed: too bad",
            "first\n",
        ),
        (main(FIRST + launch(STORE, blocks="%c0")), "gpu.launch", "a grid is from", "first\n"),
        (main(FIRST + FREE + launch(STORE)), "gpu.launch", "'%data' has been freed", "first\n"),
        (main("", SCHEDULE), "transform.named", "--oven-erase-schedules", ""),
        (
            main(FIRST + "%c5 = arith.constant 5 : index\n" + launch(STORE, "%c5") + FIRST),
            "memref.store",
            "out of bounds in block [0, 0, 0], thread [4, 0, 0]: it writes",
            "first\n",
        ),
    ],
    ids=[
        "unknown",
        "mistyped",
        "entry",
        "host_op",
        "assertion",
        "grid",
        "freed",
        "schedule",
        "bounds",
    ],
)
def test_a_failure_is_located_and_ends_it(text, culprit, message, printed):
    done = attempt("oven", "run", "-", stdin=text)
    assert (done.returncode, done.stdout) == (1, printed)
    assert place(text, culprit) in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize(
    ("use", "message"),
    [(FREE, "frees memory twice"), ("gpu.memset %data, %c0 : memref<4xindex>, index", "is freed")],
)
def test_freed_memory_cannot_be_used(use, message):
    done = attempt("oven", "check", "-", stdin=main(FREE + use))
    assert (done.returncode, message in done.stderr) == (1, True)
    assert done.stdout == "main: no faults in 0 launches, and then it failed\n"


def test_memory_that_has_left_the_quarantine_serves_again():
    large = "memref<1000000xindex>"
    store = launch(f"memref.store %round, %new[%tx] : {large}")
    body = f"""affine.for %round = 0 to 8 {{
        %new = memref.alloc() : {large}
        {store}
        %stored = memref.load %new[%c1] : {large}
        vector.print %stored : index
        memref.dealloc %new : {large}
      }}"""
    assert run("oven", "run", "-", stdin=main(body)).split() == list("01234567")


def test_a_schedule_is_erased():
    text = main(launch(STORE) + FIRST, SCHEDULE)
    erased = run("oven-opt", "--transform-interpreter", "--oven-erase-schedules", stdin=text)
    assert run("oven", "run", "-", stdin=erased) == in_runner(text).stdout == "first\n"


def test_what_a_kernel_prints_before_it_fails_is_kept(drivers):
    body = '%no = arith.cmpi eq, %tx, %c1 : index\ngpu.printf "first\\n"\ncf.assert %no, "bad"'
    for device in "cpu", "cuda":
        text = main(launch(body, "%c1"))
        done = attempt("oven", "run", "-", f"--device={device}", stdin=text, env=drivers)
        assert (done.returncode, done.stdout) == (1, "first\n")


def test_the_host_has_the_math_that_libm_lacks():
    body = """%floats = memref.alloc(%c4) : memref<?xf32>
      %three = arith.constant 3.0 : f32
      %two = arith.constant 2.0 : f32
      call @fillF32Buffer1D(%floats, %three) : (memref<?xf32>, f32) -> ()
      %x = memref.load %floats[%c1] : memref<?xf32>
      %clamped = math.clampf %x to [%two, %two] : f32
      %n = arith.fptosi %x : f32 to i32
      %power = math.ipowi %n, %n : i32
      vector.print %clamped : f32
      vector.print %power : i32"""
    text = main(body, "func.func private @fillF32Buffer1D(memref<?xf32>, f32)")
    assert run("oven", "run", "-", stdin=text) == in_runner(text).stdout == "2\n27\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%c5 = arith.constant 5 : index\n" + launch(STORE, "%c5"), "is out of bounds"),
        (launch('%ok = arith.cmpi ne, %tx, %c1 : index\ncf.assert %ok, "one"'), "failed: one"),
        (launch(STORE, blocks="%c0"), "a shape that is not allowed"),
    ],
    ids=["bounds", "assertion", "grid"],
)
def test_a_failed_launch_ends_the_stock_runner(body, message):
    done = in_runner(main(FIRST + body + FIRST))
    assert (done.returncode, done.stdout) == (1, "first\n")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--entry=other"], "no host function 'other'"), (["--block=4"], "with --grid")],
)
def test_a_wrong_command_line_is_refused(options, message):
    done = attempt("oven", "run", "-", *options, stdin=main(""))
    assert (done.returncode, message in done.stderr) == (2, True)


def test_an_output_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        command = [find("oven"), "run", "-"]
        done = subprocess.run(
            command, input=main(FIRST), stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, "cannot print: No space left" in done.stderr) == (1, True)


RACE = launch("memref.store %tx, %data[%c1] : memref<4xindex>")
RACY = main(f"scf.for %round = %c0 to %c4 step %c1 {{\n{RACE}\n}}\n{launch(STORE)}\n{FIRST}")


def test_a_repeated_race_is_reported_once():
    done = attempt("oven", "check", "-", stdin=RACY)
    assert (done.returncode, done.stdout) == (1, "first\nmain: 1 fault in 5 launches\n")
    assert done.stderr.count("error: race") == 1
    assert place(RACY, "memref.store") in done.stderr
    assert run("oven", "check", "-", "--allow=race", stdin=RACY).endswith(
        "no faults in 5 launches\n"
    )


def test_json_has_standard_output_to_itself():
    done = attempt("oven", "check", "-", "--format=json", stdin=RACY)
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (1, "first\n")
    assert (report["version"], report["kernel"], report["launches"]) == (1, "main", 5)
    [finding] = report["findings"]
    assert (finding["kernel"], finding["array"], finding["index"]) == ("main_kernel", "%data", [1])
    assert finding["count"] % 4 == 0


def test_a_race_between_two_views_of_one_buffer_is_found():
    view = "memref<3xindex, strided<[1], offset: 1>>"
    body = f"""%x = memref.load %later[%tx] : {view}
      memref.store %x, %data[%tx] : memref<4xindex>"""
    before = f"""%c3 = arith.constant 3 : index
      %later = memref.subview %data[1] [3] [1] : memref<4xindex> to {view}
      """
    done = attempt("oven", "check", "-", stdin=main(before + launch(body, "%c3")))
    assert (done.returncode, "error: race" in done.stderr) == (1, True)


def test_the_help_is_in_mlirs_words():
    done = attempt("oven", "check", "-", stdin=RACY)
    assert "`memref.atomic_rmw`" in done.stderr and "`ol." not in done.stderr


def test_an_index_outside_its_dimension_is_out_of_bounds():
    square = "memref<2x2xindex>"
    store = launch(f"memref.store %tx, %square[%c0, %tx] : {square}")
    text = main(f"%square = memref.alloc() : {square}\n{store}")
    [finding] = json.loads(attempt("oven", "check", "-", "--format=json", stdin=text).stdout)[
        "findings"
    ]
    assert (finding["kind"], finding["index"]) == ("out-of-bounds", [2])
    assert "uses index 2 in dimension 1 of `%square`, whose length is 2" in finding["message"]


@pytest.mark.parametrize(("size", "kinds"), [(4, []), (3, ["out-of-bounds"])])
def test_dynamic_shared_memory_has_the_launchs_size(size, kinds):
    shared = "memref<?xi8, #gpu.address_space<workgroup>>"
    body = f"""%bytes = gpu.dynamic_shared_memory : {shared}
      %byte = arith.index_cast %tx : index to i8
      memref.store %byte, %bytes[%tx] : {shared}"""
    sized = launch(body).replace(") {", ") dynamic_shared_memory_size %size {", 1)
    text = main(f"%size = arith.constant {size} : i32\n{sized}")
    report = json.loads(attempt("oven", "check", "-", "--format=json", stdin=text).stdout)
    assert [finding["kind"] for finding in report["findings"]] == kinds
