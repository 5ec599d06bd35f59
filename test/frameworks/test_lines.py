"""Tiles of one row, which a launch on a GPU moves in runs of 16 bytes if the rows are aligned."""

import oven.language as ol
import pytest
import torch

from .gpu_variants import code_for, simulate


@ol.kernel(block=32)
def shares(x: ol.array, out: ol.array, copied: ol.array):
    row = ol.get_bid_x()
    tile = ol.load_tile((512,), x[row])
    ol.store_tile(tile, copied[row])
    ol.store_tile(ol.f32(tile) / (ol.f32(tile) * 0.1).sum() + ol.arange(512), out[row])


@pytest.mark.parametrize(
    "dtype, length",
    [
        (torch.bfloat16, 301),
        pytest.param(torch.bool, 512, marks=pytest.mark.slow),
        pytest.param(torch.uint8, 400, marks=pytest.mark.slow),
        pytest.param(torch.float64, 7, marks=pytest.mark.slow),
    ],
)
def test_runs_give_the_same_bits_as_the_cpu(dtype, length):
    x = torch.randint(1, 50, (2, 512)).sub(torch.arange(512) % 2).to(dtype)[:, :length]
    wanted, found = ((torch.zeros(2, 512), torch.zeros(2, 512, dtype=dtype)) for _ in range(2))
    on_cpu, on_gpu = ((x, *(it[:, :length] for it in outputs)) for outputs in (wanted, found))
    shares[2](*on_cpu)
    simulate(shares, 2, on_gpu)
    assert b"st.global.v4" in code_for("sm_90", shares, lambda it: it[2], on_gpu)
    assert torch.equal(found[1][:, :length], x)
    assert all(map(torch.equal, found, wanted))
