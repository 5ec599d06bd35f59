"""Each op of the `gpu` dialect runs rightly in a kernel on every route, or gets a located error."""

import ctypes

import numpy as np
import pytest

import ptxsim

from ..assemblers import assemble_amdgcn
from ..routes import lower_oven_to_nvvm, oven, stock_nvvm
from ..toolchain import attempt, build_stand_ins, run
from ..twin import build_twin
from . import launches
from .batch import ROUTES, Batch
from .gpu_rows import batches

BATCHES = batches()
CLUSTERS = "cluster_id", "cluster_dim", "cluster_dim_blocks", "cluster_block_id"
# These hold kernels or their memory, and have tests of their own.
STRUCTURE = "module func return launch launch_func terminator binary dynamic_shared_memory"
FOR_THE_HOST = """
    alloc dealloc memcpy memset wait host_register host_unregister set_default_device
    create_dn_tensor destroy_dn_tensor create_coo create_coo_aos create_csr create_csc create_bsr
    create_2to4_spmat destroy_sp_mat spmv_buffer_size spmv spmm_buffer_size spmm sddmm_buffer_size
    sddmm spgemm_create_descr spgemm_destroy_descr spgemm_work_estimation_or_compute spgemm_copy
    spmat_get_size set_csr_pointers"""

QUICK = {"sample": ROUTES[:4], "thirteen": ["oven:sm_90"], "reductions": ["oven:sm_90"]}


def refusal(folder, line, target, parameters=""):
    """The error for a kernel of one line, which must name that line."""
    source = folder / "refused.mlir"
    source.write_text(
        f"func.func @k({parameters}) attributes {{oven.kernel}} {{\n{line}\nreturn\n}}"
    )
    named, message = launches.refusal(source, target)
    assert named == line
    return message


def test_the_table_has_every_op():
    rows = {row.op for rows, _ in BATCHES.values() for row in rows}
    listed = rows | {"printf", *CLUSTERS, *STRUCTURE.split(), *FOR_THE_HOST.split()}
    assert {f"gpu.{op}" for op in listed} == launches.ops_of("GPU/IR/GPUOps")


@pytest.mark.parametrize(
    ("name", "route"),
    [
        pytest.param(name, route, marks=[pytest.mark.slow] * (route not in QUICK.get(name, ())))
        for name in BATCHES
        for route in ROUTES
    ],
)
def test_rows(name, route, tmp_path):
    Batch(tmp_path / f"{name}.mlir", *BATCHES[name]).take(route)


@pytest.mark.parametrize(
    ("chip", "forms"),
    [
        ("sm_75", ["m16n8k8.row.col.f32.f16.f16", "m8n8k16.row.col.s32.s8.u8"]),
        ("sm_80", ["m16n8k16.row.col.f32.f16", "s32.s8.u8", "f32.tf32.tf32", "m8n8k4.row.col.f64"]),
    ],
)
def test_products_use_tensor_cores(chip, forms, tmp_path):
    rows, block = BATCHES["matrices"]
    ptx = oven(Batch(tmp_path / "products.mlir", rows[:5], block).source, chip)
    assert [form for form in forms if form not in ptx] == []


@pytest.mark.parametrize(
    "between",
    [
        "%y = gpu.all_reduce xor %x {} : (i32) -> i32",
        "%y, %valid = gpu.shuffle up %x, %x, %x : i32",
    ],
)
def test_a_collective_does_not_hide_a_race(between, tmp_path):
    (source := tmp_path / "race.mlir").write_text(f"""
        func.func @race(%data: memref<64xi32>) attributes {{oven.kernel}} {{
          %t = gpu.thread_id x
          %x = arith.constant 13 : i32
          memref.store %x, %data[%t] : memref<64xi32>
          {between}
          %first = arith.constant 0 : index
          %seen = memref.load %data[%first] : memref<64xi32>
          memref.store %seen, %data[%t] : memref<64xi32>
          return
        }}""")
    done = attempt("oven", "check", source, "--grid=1", "--block=64", "arg0=zeros:64")
    assert done.returncode == 1 and "race.mlir:8:" in done.stderr, done.stderr


def test_ids_of_a_grid(tmp_path):
    source = tmp_path / "ids.mlir"
    source.write_text("""
        func.func @ids() attributes {oven.kernel, gpu.known_block_size = array<i32: 1, 2, 1>} {
          %block = gpu.block_id y
          %blocks = gpu.grid_dim y
          %global = gpu.global_id y
          gpu.printf "%ld/%ld:%ld\\n", %block, %blocks, %global : index, index, index
          return
        }""")
    lines = run("oven", "run", source, "--grid=1,3").split()
    assert sorted(lines) == [f"{thread // 2}/3:{thread}" for thread in range(6)]


# A format, and its values with the C types that they are promoted to.
INT, LONG, DOUBLE = ctypes.c_int, ctypes.c_longlong, ctypes.c_double
PRINTS = [
    ("plain, 100%%", []),
    ("%d %i %d %d", [(-3, "i8", INT), (-300, "i16", INT), (-7, "i32", INT), (1, "i1", INT)]),
    ("%ld %lld %zu", [(-(2**40), "i64", LONG), (2**50, "index", LONG), (-1, "i64", LONG)]),
    ("%d %lld %hhd %hu", [(5, "index", INT), (-5, "i32", LONG), *[(-200, "i32", INT)] * 2]),
    ("%u %x %#X %o %x", [*[(-2, "i32", INT)] * 4, (200, "i8", INT)]),
    ("%c%c|%3c|%-3c|%d", [(72, "i8", INT), (105, "i64", INT), *[(33, "i32", INT)] * 3]),
    ("%5d|%-5d|%05d|%+d|% d|%.4d", [(42, "i32", INT)] * 6),
    ("%f %g %lf %10.2e", [(1.5, it, DOUBLE) for it in ("f16", "bf16", "f32", "f64")]),
    ("%d", [(1, "i32", INT), (2, "i32", INT)]),
]


@pytest.fixture(scope="module")
def prints(tmp_path_factory):
    """A kernel, and what the C library prints."""
    code, expected = "", ""
    for line, (text, values) in enumerate(PRINTS):
        names = [f"%v{line}_{at}" for at in range(len(values))]
        for name, (value, ty, _) in zip(names, values, strict=True):
            code += f"{name} = arith.constant {value} : {ty}\n"
        types = " : " + ", ".join(ty for _, ty, _ in values) if values else ""
        code += "gpu.printf " + ", ".join([f'"{text}\\n"', *names]) + f"{types}\n"
        buffer = ctypes.create_string_buffer(99)
        ctypes.CDLL(None).sprintf(buffer, text.encode(), *(c(value) for value, _, c in values))
        expected += buffer.value.decode() + "\n"
    source = tmp_path_factory.mktemp("printf") / "prints.mlir"
    source.write_text(f"func.func @prints() attributes {{oven.kernel}} {{\n{code}return\n}}")
    return source, expected


def test_printf_on_the_cpu(prints):
    source, expected = prints
    assert run("oven", "run", source, "--grid=1", "--block=1") == expected
    run("oven", "check", source, "--grid=1", "--block=1")


@pytest.mark.parametrize("route", [oven, lower_oven_to_nvvm])
def test_printf_in_the_simulator(prints, route, capsys):
    source, expected = prints
    ptxsim.launch(route(source, "sm_90"), "prints", 1, 1, [])
    assert capsys.readouterr().out == expected


def test_printf_on_amd_needs_no_library(prints):
    assert assemble_amdgcn(oven(prints[0], "gfx942"), "gfx942").undefined_symbols == set()


@pytest.mark.slow
def test_printf_on_the_hip_stand_in(prints, tmp_path):
    source, expected = prints
    llvm = run("oven", source, "--target=gfx942", "--emit=llvm", "-o-")
    twin = build_twin(llvm, tmp_path / "twin.so")
    environment = {"LD_LIBRARY_PATH": str(build_stand_ins(tmp_path)), "STAND_IN_TWIN": twin}
    launch = "--grid=1", "--block=1", "--device=hip"
    assert run("oven", "run", source, *launch, env=environment) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *((f"%id = gpu.{op} x", "needs clusters") for op in CLUSTERS),
        ('gpu.printf "%p", %n : i64', "cannot print '%p'"),
    ],
)
def test_only_the_nvvm_conversion_takes(line, message, tmp_path):
    for target in "cpu", "gfx942":
        assert message in refusal(tmp_path, line, target, "%n: i64")
    assert attempt("oven", tmp_path / "refused.mlir", "--target=sm_90", "-o-").returncode == 0


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
def test_an_op_of_the_host_is_refused(target, tmp_path):
    assert "is for host code" in refusal(tmp_path, "%m = gpu.alloc() : memref<4xf32>", target)


@pytest.mark.parametrize("uniform", ["uniform", ""])
def test_all_reduce_without_a_chip(uniform, tmp_path):
    source = tmp_path / "sum.mlir"
    source.write_text(f"""
        func.func private @helper(%x: i32) -> i32 {{
          %all = gpu.all_reduce xor %x uniform {{}} : (i32) -> i32
          return %all : i32
        }}
        func.func @sum(%out: !llvm.ptr) attributes {{oven.kernel}} {{
          %t = oven.thread_id x : i32
          %sum = gpu.all_reduce add %t {uniform} {{}} : (i32) -> i32
          oven.store %sum, %out, %t : (i32, !llvm.ptr, i32)
          return
        }}
        func.func @parity(%out: !llvm.ptr) attributes {{oven.kernel}} {{
          %t = oven.thread_id x : i32
          %parity = func.call @helper(%t) : (i32) -> i32
          oven.store %parity, %out, %t : (i32, !llvm.ptr, i32)
          return
        }}""")
    pipeline = (
        "--gpu-lower-to-nvvm-pipeline=cubin-format=isa cubin-chip=sm_90 cubin-features=+ptx80"
    )
    assert "gpu.binary" in run("oven-opt", source, "--lower-oven", pipeline)
    ptx = stock_nvvm(source, "sm_90")
    for kernel, function in ("sum", np.add), ("parity", np.bitwise_xor):
        out = np.zeros(67, np.int32)
        ptxsim.launch(ptx, kernel, 1, out.size, [out])
        assert (out == function.reduce(np.arange(out.size))).all()
