"""What only a thread of a kernel can do."""

# mypy: disable-error-code=empty-body
from typing import Any, Literal

from ._marks import only_on_device
from ._types import f32

Order = Literal["relaxed", "acquire", "release", "acq_rel"]


@only_on_device
def get_tid_x() -> int:
    """The thread's place in its block, along x."""


@only_on_device
def get_tid_y() -> int:
    """The thread's place in its block, along y."""


@only_on_device
def get_tid_z() -> int:
    """The thread's place in its block, along z."""


@only_on_device
def get_bid_x() -> int:
    """The block's place in the grid, along x."""


@only_on_device
def get_bid_y() -> int:
    """The block's place in the grid, along y."""


@only_on_device
def get_bid_z() -> int:
    """The block's place in the grid, along z."""


@only_on_device
def get_bdim_x() -> int:
    """The threads in a block, along x."""


@only_on_device
def get_bdim_y() -> int:
    """The threads in a block, along y."""


@only_on_device
def get_bdim_z() -> int:
    """The threads in a block, along z."""


@only_on_device
def get_gdim_x() -> int:
    """The blocks in the grid, along x."""


@only_on_device
def get_gdim_y() -> int:
    """The blocks in the grid, along y."""


@only_on_device
def get_gdim_z() -> int:
    """The blocks in the grid, along z."""


@only_on_device
def position(n: int) -> tuple[int, ...]:
    """The thread's `n` coordinates in the launch's shape or grid, with the last one along x."""


@only_on_device
def lane_id() -> int:
    """The thread's place in its warp of 32."""


@only_on_device
def warp_id() -> int:
    """The warp's place in its block."""


@only_on_device
def smem(shape: Any = None, dtype: Any = f32) -> Any:
    """An array that the block shares, as yet unset. Without a shape, the launch sizes it."""


@only_on_device
def barrier() -> None:
    """Waits for the block's threads that have not returned, and then sees what they wrote."""


@only_on_device
def warp_barrier() -> None:
    """What `barrier` is to a block, for a warp."""


@only_on_device
def fence() -> None:
    """Orders the thread's accesses for the whole device."""


@only_on_device
def atomic_add(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Adds `v` to `p[i]` in one step, and gives what it was."""


@only_on_device
def atomic_sub(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Subtracts `v` from `p[i]` in one step, and gives what it was."""


@only_on_device
def atomic_min(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Lowers `p[i]` to `v` in one step, and gives what it was."""


@only_on_device
def atomic_max(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Raises `p[i]` to `v` in one step, and gives what it was."""


@only_on_device
def atomic_and(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Does `p[i] &= v` in one step, and gives what it was."""


@only_on_device
def atomic_or(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Does `p[i] |= v` in one step, and gives what it was."""


@only_on_device
def atomic_xor(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Does `p[i] ^= v` in one step, and gives what it was."""


@only_on_device
def atomic_exchange(p: Any, i: Any, v: Any, order: Order = "relaxed", mask: Any = None) -> Any:
    """Sets `p[i]` to `v` in one step, and gives what it was."""


@only_on_device
def atomic_cas(p: Any, i: Any, expected: Any, v: Any, order: Order = "relaxed") -> Any:
    """Sets `p[i]` to `v` if it has the bits of `expected`, and gives what it was."""


@only_on_device
def atomic_load(p: Any, i: Any, order: Order = "relaxed") -> Any:
    """Reads `p[i]`, which other threads may be changing."""


@only_on_device
def atomic_store(p: Any, i: Any, v: Any, order: Order = "relaxed") -> None:
    """Writes `p[i]`, which other threads may be accessing."""


@only_on_device
def shuffle(v: Any, lane: Any) -> Any:
    """The `v` of lane `lane`, or the thread's own if that is not live."""


@only_on_device
def shuffle_xor(v: Any, mask: Any) -> Any:
    """The `v` of lane `lane_id() ^ mask`, or the thread's own if that is not live."""


@only_on_device
def shuffle_up(v: Any, n: Any) -> Any:
    """The `v` of lane `lane_id() - n`, or the thread's own if that is not live."""


@only_on_device
def shuffle_down(v: Any, n: Any) -> Any:
    """The `v` of lane `lane_id() + n`, or the thread's own if that is not live."""


@only_on_device
def ballot(c: Any) -> Any:
    """A `u32` with a bit for each lane of the warp where `c` holds."""


@only_on_device
def warp_any(c: Any) -> bool:
    """Whether `c` holds in some live thread of the warp."""


@only_on_device
def warp_all(c: Any) -> bool:
    """Whether `c` holds in every live thread of the warp."""


@only_on_device
def warp_sum(v: Any) -> Any:
    """The sum of `v` over the warp's live threads."""


@only_on_device
def warp_min(v: Any) -> Any:
    """The least of `v` over the warp's live threads."""


@only_on_device
def warp_max(v: Any) -> Any:
    """The greatest of `v` over the warp's live threads."""


@only_on_device
def warp_scan(v: Any) -> Any:
    """The sum of `v` over the warp's live threads, up to and with this one."""


@only_on_device
def block_any(c: Any) -> bool:
    """Whether `c` holds in some live thread of the block."""


@only_on_device
def block_all(c: Any) -> bool:
    """Whether `c` holds in every live thread of the block."""


@only_on_device
def block_sum(v: Any) -> Any:
    """The sum of `v` over the block's live threads."""


@only_on_device
def block_min(v: Any) -> Any:
    """The least of `v` over the block's live threads."""


@only_on_device
def block_max(v: Any) -> Any:
    """The greatest of `v` over the block's live threads."""


@only_on_device
def block_scan(v: Any) -> Any:
    """The sum of `v` over the block's live threads, up to and with this one."""


@only_on_device
def intrinsic(name: str, T: Any, *args: Any) -> Any:
    """Calls an LLVM intrinsic whose result has the type `T`, or is `None`."""
