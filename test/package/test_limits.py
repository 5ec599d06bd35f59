"""Past a limit, the command and the package name it, and real use stays within all of them."""

import os
import re
import subprocess

import numpy as np
import oven
import oven.language as ol
import pytest

from execution.toolchain import ToolError, find, run

from .importing import imported

HEAD = "import oven.language as ol\n"
KERNEL = HEAD + "@ol.kernel\ndef k(p: ol.ptr, n: int):\n"
STEPS, OPERATORS, DEEP = r"10\d{5} steps", "10000 operators", "20000 deep"


def numbered(line, count):
    return "".join(line.format(i=i, next=i + 1, indent=" " * i) + "\n" for i in range(count))


def function(body):
    signature = "func.func @k(%p: !llvm.ptr, %n: i32, %c: i1) attributes {oven.kernel}"
    return f"{signature} {{\n{body}\nreturn\n}}\n"


def doubling_calls(last):
    levels = numbered("def f{i}(p): f{next}(p); f{next}(p)", 40)
    return f"{KERNEL} f0(p)\n{levels}def f40(p): {last}\n"


def repeated(statement):
    return f"{KERNEL} for i in ol.static_range(100_000): {statement}\n"


# Each source, and the limit that it is over.
TOO_MUCH = {
    "bytes.py": (lambda: KERNEL + "#" * 2**24, "16 MiB"),
    "tokens.py": (lambda: KERNEL + " n;" * 2**20, "2000000 tokens"),
    "brackets.py": (lambda: KERNEL + " p[0] = " + "(" * 10**6, "200 deep"),
    "blocks.py": (lambda: KERNEL + numbered(" {indent}if n:", 101), "100 deep"),
    "sum.py": (lambda: KERNEL + " p[0] = n" + "+n" * 10**5, OPERATORS),
    "signs.py": (lambda: KERNEL + " p[0] = " + "-" * 10**6 + "n", OPERATORS),
    "calls.py": (lambda: KERNEL + " n" + "(n, n)" * 10**5, OPERATORS),
    "lambdas.py": (lambda: KERNEL + " n = " + "lambda a, b: " * 10**5 + "n", OPERATORS),
    "sums_in_sums.py": (lambda: KERNEL + " " + "(" * 99 + "n" + ("+n" * 999 + ")") * 99, OPERATORS),
    "quoted.py": (lambda: f"def k(n: '{'-' * 10**6}int'): pass", OPERATORS),
    "constants.py": (
        lambda: "c0 = 1\n" + numbered("c{next} = c{i} + 1", 20_000) + KERNEL + " p[0] = c20000",
        "30000 deep",
    ),
    "conditions.py": (
        lambda: (
            KERNEL
            + " f0(n)\n"
            + numbered("def f{i}(n): return " + "n and " * 999 + "f{next}(n)", 40)
        ),
        "30000 deep",
    ),
    "parameters.py": (lambda: f"def k({numbered('a{i},', 513)}): pass", "512 parameters"),
    "power.py": (lambda: KERNEL + " p[0] = 2**10**9", "4096 bits"),
    "long_statement.py": (lambda: repeated("p[0] = n" + " * n" * 100), STEPS),
    "tuples.py": (lambda: repeated("t = (i,) * 100_000"), STEPS),
    "hint.py": (
        lambda: KERNEL + " for i in ol.range(n, unroll=1024):\n" + "  n += 1\n" * 999,
        STEPS,
    ),
    "inlining.py": (lambda: doubling_calls("p[0] += 1; ol.barrier()"), "1000000 ops"),
    "padded.py": (
        lambda: KERNEL + f" '{'-' * 10**6}'\n for i in ol.static_range(100_000): p[i] += n * n + i",
        "1000000 steps",
    ),
    "tiles.py": (
        lambda: (
            HEAD + "@ol.kernel(block=32)\ndef k(p: ol.ptr):\n"
            " t = ol.load_tile((128, 128), p, 0, 128)\n"
            " for i in ol.static_range(2000): t = t * t + 1\n"
            " ol.store_tile(t, p, 0, 128)\n"
        ),
        "1000000 ops",
    ),
    "bytes.mlir": (lambda: "//" * 2**25 + "\n", "64 MiB"),
    "regions.mlir": (lambda: function("scf.if %c {" * 10**6), DEEP),
    "attributes.mlir": (lambda: "module attributes {a.b = " + "[" * 10**6, DEEP),
    "signs.mlir": (lambda: "//\n#map = affine_map<(d) -> (" + "-" * 10**6 + "d)>", DEEP),
    "digits.mlir": (lambda: function(f"%a = arith.constant {'9' * 10**6} : i32"), "2000 digits"),
    "result.mlir": (lambda: function("%b = arith.addi %a#2000000000, %n : i32"), "99999"),
    "aliases.mlir": (
        lambda: (
            "!t0 = i32\n"
            + numbered("!t{next} = !llvm.struct<(!t{i}, !t{i})>", 60)
            + function("%zero = llvm.mlir.zero : !t60")
        ),
        "100000 parts",
    ),
    "locations.mlir": (
        lambda: (
            '#l0 = loc("k.py":1:1)\n'
            + numbered("#l{next} = loc(callsite(#l{i} at #l{i}))", 60)
            + function("oven.barrier loc(#l60)")
        ),
        "100000 parts",
    ),
    "deep_aliases.mlir": (
        lambda: (
            "#a0 = 1\n"
            + numbered("#a{next} = [#a{i}]", 30_000)
            + "module attributes {a.b = #a30000} {}"
        ),
        DEEP,
    ),
    "lanes.mlir": (
        lambda: function("%a = arith.constant dense<1.0> : vector<1000000xf32>"),
        "100000 parts",
    ),
    "elements.mlir": (
        lambda: function("%v = vector.from_elements %n : vector<2147483647xi32>"),
        "4000000 elements",
    ),
    "spaced.mlir": (
        lambda: function("%v = vector.from_elements %n : vector <\n\t2147483647 x i32>"),
        "4000000 elements",
    ),
    "element_type.mlir": (
        lambda: "//\nfunc.func private @f(memref<4xvector<2147483647xi32>>)",
        "4000000 elements",
    ),
    "shape.mlir": (
        lambda: f"//\nfunc.func private @f(tensor<?{'x1' * 10**6}xf32>)",
        "2000 digits",
    ),
    "array.mlir": (
        lambda: function("%a = llvm.mlir.zero : !llvm.array<1000000000 x f32>"),
        "100000 parts",
    ),
    "global.mlir": (
        lambda: "//\nmemref.global constant @g : memref<1000000000xi32> = dense<1>",
        "4000000 elements",
    ),
    "hint.mlir": (
        lambda: function(
            "scf.for %i = %n to %n step %n : i32 {} "
            "{loop_annotation = #llvm.loop_annotation<unroll = <count = 1025 : i32>>}"
        ),
        "1024 copies",
    ),
}


def refusal(path, stdin=None):
    """What `oven` says, having used under 1 GB."""
    command = [find("oven"), path, "--target", "cpu", "-o", os.devnull]
    with subprocess.Popen(command, stdin=stdin, stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1
    assert usage.ru_maxrss * 1024 < 10**9
    return message


@pytest.mark.parametrize("name", TOO_MUCH)
def test_the_refusal_names_the_limit(name, tmp_path):
    source, limit = TOO_MUCH[name]
    (tmp_path / name).write_text(source())
    assert re.match(f"error: .* over the limit of {limit}", refusal(tmp_path / name))
    with pytest.raises(oven.CompilationError, match=f"over the limit of {limit}"):
        oven.compile(tmp_path / name, "cpu")


def test_a_long_chain_of_calls_is_shown_by_its_ends():
    with pytest.raises(oven.CompilationError, match="through 21 more calls") as caught:
        oven.compile(f"{KERNEL} f0(p)\n{numbered('def f{i}(p): f{next}(p)', 31)}")
    assert str(caught.value).count("called from here") == 10


def test_the_last_error_says_that_there_may_be_more():
    with pytest.raises(oven.CompilationError, match="no more than 20 errors") as caught:
        oven.compile(KERNEL + numbered(" p[0] = missing{i}", 30))
    assert str(caught.value).count("error: ") == 20


def test_too_much_shared_memory_names_the_target():
    with pytest.raises(oven.CompilationError, match="the CPU has 232448"):
        oven.compile(KERNEL + " p[0] = ol.smem(65536)[n]", "cpu")


def test_an_endless_input_is_refused():
    with open("/dev/zero") as endless:
        assert "over the limit of 16 MiB" in refusal("-", endless)


def test_bytecode_has_the_limits_of_text(tmp_path):
    run("mlir-opt", "--emit-bytecode", "-o", tmp_path / "k", stdin=TOO_MUCH["lanes.mlir"][0]())
    assert "over the limit of 100000 parts" in refusal(tmp_path / "k")
    with pytest.raises(ToolError, match="over the limit of 100000 parts"):
        run("oven-opt", tmp_path / "k")


@pytest.mark.parametrize("name", [name for name in TOO_MUCH if name.endswith(".mlir")])
def test_oven_opt_has_the_limits(name):
    source, limit = TOO_MUCH[name]
    with pytest.raises(ToolError, match=rf"<stdin>:\d+:\d+: error: .* over the limit of {limit}"):
        run("oven-opt", stdin=source())


def test_oven_opt_names_the_place_of_an_excess():
    with pytest.raises(ToolError, match=f"<stdin>:2:220000: error: .* over the limit of {DEEP}"):
        run("oven-opt", stdin=TOO_MUCH["regions.mlir"][0]())


def test_oven_opt_measures_each_part_of_a_split_file():
    parts = [function(""), "not MLIR\n", TOO_MUCH["hint.mlir"][0]()]
    with pytest.raises(ToolError, match="over the limit of 1024 copies"):
        run("oven-opt", "--split-input-file", stdin="// -----\n".join(parts))


@pytest.mark.parametrize(
    "array", ["array<index: 64>", "array < // Empty.\n index>", "array<!b: 1>"]
)
def test_a_dense_array_of_indices_does_not_reach_the_parser_that_it_crashes(array, tmp_path):
    text = f"!a-1 = index\n!b = !a-1\nmodule attributes {{a.b = {array}}} {{}}"
    (tmp_path / "k.mlir").write_text(text)
    assert "a dense array cannot hold 'index'" in refusal(tmp_path / "k.mlir")
    with pytest.raises(ToolError, match="a dense array cannot hold 'index'"):
        run("oven-opt", stdin=text)
    run("oven-opt", stdin=text.replace("index", "i32"))


def test_a_deep_expression_is_refused_at_its_line():
    with pytest.raises(oven.CompilationError, match="<string>:6:1"):
        oven.compile(f"{KERNEL} '''Two\n lines'''\n n = {'-' * 10_001}n\n n += 1\n")


def test_the_older_interface_has_the_limits():
    with pytest.raises(oven.CompilationError, match=OPERATORS):
        oven.compiler.compile_python_string(TOO_MUCH["signs.py"][0]())


def endless_list():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: 1 << 10**8, "4096 bits"),
        (lambda: (((0,) * 1000,) * 1000,) * 1000, "100000 items"),
        (endless_list, "64 deep"),
    ],
)
def test_a_live_value_has_the_limits(make, limit):
    value = make()

    @ol.kernel
    def kernel(p: ol.ptr):
        p[0] = value

    with pytest.raises(oven.CompilationError, match=f"over the limit of {limit}"):
        oven.compile(kernel)


def test_a_constexpr_has_the_limit_of_a_constant(tmp_path):
    (tmp_path / "k.py").write_text(HEAD + "def k(p: ol.ptr, N: ol.constexpr): p[0] = N")
    with pytest.raises(OverflowError, match="over the limit of 4096 bits"):
        oven.compile(tmp_path / "k.py", defines={"N": 1 << 10**8})
    with pytest.raises(ToolError, match="over the limit of 4096 bits"):
        run("oven", tmp_path / "k.py", "-D", "N=" + "9" * 1300)


LOOP = " for i in range(n):\n  for j in range(i):\n"
STATEMENT = "   p[i * n + j] += p[j * n + {i}] * 0.5 - n"


@pytest.mark.parametrize(
    "source",
    [
        KERNEL + LOOP + numbered(STATEMENT, 10_000),
        HEAD + numbered(f"def k{{i}}(p: ol.ptr, n):\n{LOOP}{numbered(STATEMENT, 10)}", 1000),
    ],
    ids=["10000_statements", "1000_kernels"],
)
def test_real_use_is_within_the_limits(source):
    assert oven.compile(oven.compile(source).mlir).mlir.count("oven.store") == 10_000


def test_many_jumps_do_not_multiply_the_memory(tmp_path):
    body = " for i in range(n):\n" + "  if p[i] > 0: continue\n" * 4000
    (tmp_path / "k.py").write_text(
        f"{KERNEL}{body}def wrong(): missing\n".replace("@ol.kernel", "")
    )
    assert "`missing` is not defined" in refusal(tmp_path / "k.py")


def test_a_live_kernel_may_be_deeper_than_python_recurses(tmp_path):
    path = tmp_path / "deep.py"
    path.write_text(KERNEL + " p[0] = n" + " + n" * 1499)
    out = np.zeros(1, np.float32)
    imported(path).k[1, 1](out, 2)
    assert out[0] == 3000
