"""What only a real NVIDIA GPU and its libraries can show."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import oven
import oven.language as ol
import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

LONG_WAIT = 200_000_000  # cycles


@ol.kernel
def add(source: ol.array, target: ol.array):
    at = ol.position(target.ndim)
    target[at] += source[at]


@ol.kernel
def chain(x: ol.ptr, turns: int):
    """Takes long enough for a reader that does not wait to see the old value."""
    total = x[ol.get_tid_x()]
    for _ in range(turns):
        total = ol.sqrt(total * total)
    x[ol.get_tid_x()] = total + 1


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def in_process(program):
    """A failed assertion ends a process's use of its GPU."""
    command = [sys.executable, "-c", f"from frameworks.test_on_gpu import *\n{program}"]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i8", "c8", "c16"])
def test_cupys_views(cupy, dtype):
    views = [np.s_[:, :], np.s_[::-1, ::2], np.s_[1:, 3:], np.s_[2, ::-3], np.s_[:0]]
    for view in views:
        numbers = np.arange(128) * (1 + 2j if dtype[0] == "c" else 1)
        source, target = numbers.astype(dtype).reshape(2, 8, 8)
        there = cupy.asarray(target)
        add.over(target[view].shape)(cupy.asarray(source).T[view], there[view])
        target[view] += source.T[view]
        np.testing.assert_array_equal(there.get(), target)


def test_a_launch_goes_to_cupys_current_stream(cupy):
    x = cupy.ones(32, "f4")
    chain[1, 32](x, 1)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        chain[1, 32](x, 3_000_000)
        assert not stream.done
        assert (x == 3).all()


def test_two_libraries_streams_wait_for_each_other(cupy):
    x, y = torch.zeros(32, device="cuda"), cupy.zeros(32, "f4")
    add.over(32)(x, y)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(LONG_WAIT)
        x.fill_(5)
        add.over(32)(x, y)
        assert (y == 5).all()


@pytest.mark.filterwarnings("ignore")
def test_numbas_arrays():
    cuda = pytest.importorskip("numba.cuda")
    x = cuda.to_device(np.arange(32, dtype="f4"))
    chain[1, 32](x, 100_000)
    assert x.copy_to_host().tolist() == list(range(1, 33))


def test_a_jax_array_is_read_once_it_is_ready():
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")
    count = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, x: x + 1, x))
    out = torch.zeros(2**22, device="cuda")
    for _ in range(2):
        add.over(out.shape)(count(jax.numpy.zeros(out.shape)), out)
    assert (out == 4000).all()


def test_managed_and_pinned_memory(cupy):
    managed = cupy.ndarray(32, "f4", cupy.cuda.malloc_managed(128))
    managed[:] = 1
    chain[1, 32](managed, 1)
    assert (managed == 2).all()
    pinned = torch.ones(32).pin_memory()
    chain[1, 32](pinned, 1)
    assert (pinned == 2).all()


def test_offsets_past_32_bits():
    if torch.cuda.mem_get_info()[0] < 12e9:
        pytest.skip("the GPU is too small")
    big = torch.zeros(70_000, 70_000, dtype=torch.uint8, device="cuda")
    one = torch.ones((), dtype=torch.uint8, device="cuda")
    for view in big, big.view(-1), big.T:
        add.over(view.shape)(one.expand(view.shape), view)
    assert big.min() == big.max() == 3


def test_threads_without_a_context_launch():
    rows = torch.zeros(8, 32, device="cuda")
    threads = [threading.Thread(target=chain[1, 32], args=(row, 1)) for row in rows]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (rows == 1).all()


def test_tuning_finds_the_quicker_block_and_launches_once():
    tuned = oven.autotune([oven.Config(block=1), oven.Config(block=256)])(add)
    source, target = torch.ones(2, 2**22, device="cuda")
    tuned.over(target.shape)(source, target)
    assert (target == 2).all()
    assert [best.block for best in tuned.best.values()] == [256]


def test_the_checker_copies_from_the_gpu():
    x = torch.ones(32, device="cuda")
    chain.check[1, 32](x, 1)
    with pytest.raises(oven.KernelError, match="race"):
        chain.check[2, 32](x, 1)


@ol.kernel
def say(x: ol.array):
    print(f"{x[0]:.2f} of {len(x)} é", x[1] > 0, ol.u64(2**63))


def test_print():
    done = in_process("say.over(1)(torch.ones(3, device='cuda')); torch.cuda.synchronize()")
    assert done.stdout == f"1.00 of 3 é True {2**63}\n", done.stderr


def test_an_index_outside_an_array_names_its_line():
    launch = "add.over(4)(torch.ones(3, device='cuda'), torch.ones(4, device='cuda'))"
    done = in_process(f"{launch}; torch.cuda.synchronize()")
    assert done.returncode == 1
    assert f"test_on_gpu.py:{add.__wrapped__.__code__.co_firstlineno + 3}" in done.stderr
    assert "thread: [3,0,0]" in done.stderr
