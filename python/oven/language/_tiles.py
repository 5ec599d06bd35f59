"""Asynchronous copies, and the tiles that a whole block handles together."""

# mypy: disable-error-code=empty-body
from typing import Any

from ._marks import only_on_device

Shape = int | tuple[int, ...]


@only_on_device
def copy_async(dst: Any, i: Any, src: Any, j: Any, count: int) -> None:
    """Starts to copy 4, 8 or 16 aligned bytes from global to shared memory, at flat offsets."""


@only_on_device
def copy_tile(
    dst: Any,
    p: Any,
    i: Any = None,
    row_stride: Any = None,
    rows: Any = None,
    cols: Any = None,
    *,
    fill: Any = 0,
) -> None:
    """The block starts to fill a 2-D shared array from a window, as `load_tile` reads it."""


@only_on_device
def commit_copies() -> None:
    """Makes a group of the copies that this thread has started since its last."""


@only_on_device
def wait_copies(pending: int = 0) -> None:
    """Waits for this thread's groups, except the latest `pending`. A barrier then shares them."""


@only_on_device
def accumulator(shape: Shape, dtype: Any = float) -> Any:
    """A tile of zeros."""


@only_on_device
def mma(
    acc: Any, a: Any, b: Any, trans_a: bool = False, trans_b: bool = False, tf32: bool = False
) -> None:
    """Adds the product of two tiles or 2-D shared arrays to the variable `acc`."""


@only_on_device
def load_tile(
    shape: Shape,
    p: Any,
    i: Any = None,
    row_stride: Any = None,
    rows: Any = None,
    cols: Any = None,
    *,
    fill: Any = 0,
) -> Any:
    """Reads a tile from an array at the coordinates `i`, or from a pointer at the offset `i`.

    What lies outside the array, or past `rows` and `cols`, is `fill`.
    """


@only_on_device
def store_tile(
    acc: Any, p: Any, i: Any = None, row_stride: Any = None, rows: Any = None, cols: Any = None
) -> None:
    """Writes as much of a tile as lies within a window, which is given as for `load_tile`."""


@only_on_device
def atomic_add_tile(
    acc: Any, p: Any, i: Any = None, row_stride: Any = None, rows: Any = None, cols: Any = None
) -> Any:
    """Adds a tile where `store_tile` would write it, each element in one step."""


@only_on_device
def row_sum(acc: Any) -> Any:
    """Each row's sum, as a tile of one column."""


@only_on_device
def row_min(acc: Any) -> Any:
    """Each row's least element, as a tile of one column."""


@only_on_device
def row_max(acc: Any) -> Any:
    """Each row's greatest element, as a tile of one column."""


@only_on_device
def row_index(acc: Any) -> Any:
    """A tile of each element's row."""


@only_on_device
def col_index(acc: Any) -> Any:
    """A tile of each element's column."""
