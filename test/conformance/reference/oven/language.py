"""`oven.language`: the kernel vocabulary, gathered from the modules that define it."""

# ruff: noqa: F401, I001
# fmt: off
from . import fast
from .atomics import (
    atomic_add, atomic_and, atomic_cas, atomic_exchange, atomic_load, atomic_max, atomic_min,
    atomic_or, atomic_store, atomic_sub, atomic_xor, fence,
)
from .collectives import (
    ballot, barrier, block_all, block_any, block_max, block_min, block_scan, block_sum, get_bdim_x,
    get_bdim_y, get_bdim_z, get_bid_x, get_bid_y, get_bid_z, get_gdim_x, get_gdim_y, get_gdim_z,
    get_tid_x, get_tid_y, get_tid_z, lane_id, shuffle, shuffle_down, shuffle_up, shuffle_xor,
    warp_all, warp_any, warp_barrier, warp_id, warp_max, warp_min, warp_scan, warp_sum,
)
from .copies import commit_copies, copy_async, copy_tile, wait_copies
from .dtypes import bf16, f8e4m3, f8e5m2, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from .dtypes import i64 as index
from .markers import constexpr, device, kernel, ptr, target
from .maths import absolute as abs
from .maths import (
    atan, atan2, ceil, clz, copysign, cos, ctz, erf, exp, exp2, expm1, floor, fma, fmax, fmin,
    isinf, isnan, log, log1p, log2, log10, mulhi, popcount, rint, rsqrt, sigmoid, sin, sqrt, tan,
    tanh, trunc,
)
from .maths import real_power as pow
from .memory import load, local, smem, store, vload, vstore
from .pythonic import Range as range
from .pythonic import static_range
from .randomness import rand, randn, threefry
from .tiles import accumulator, col_index, load_tile, mma, row_index, row_max, row_sum, store_tile
from .values import where
from .vectors import VectorType as vec
from .vectors import bitcast, dot4, vector
