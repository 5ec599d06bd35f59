"""Lets a Python test play another GPU library, such as PyTorch, on a stand-in driver."""

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_uint64
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "allocate": (c_uint64, [c_int, c_size_t]),
    "host": (c_uint64, [c_uint64]),
    "stream": (c_size_t, [c_int]),
    "finish": (c_int, [c_int, c_size_t]),
    "begin_capture": (None, [c_size_t]),
    "end_capture": (c_int, [c_size_t]),
    "replay": (None, [c_size_t]),
    "launch": (c_char_p, [c_int]),
}


@dataclass(frozen=True)
class Launch:
    kernel: str
    device: int
    stream: int
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    arguments: tuple[int, ...]  # The bits of each.


class StandIn:
    """Loads a library of build.py's. If the runtime has no driver yet, it will use this one."""

    def __init__(self, folder: Path, library: str = "libcuda.so.1") -> None:
        self._library = ctypes.CDLL(str(folder / library))
        for name, (result, parameters) in _SIGNATURES.items():
            function = getattr(self._library, f"stand_in_{name}")
            function.restype, function.argtypes = result, parameters

    def upload(self, array: np.ndarray, device: int = 0) -> int:
        """The address of a copy on the device, which is never freed."""
        address: int = self._library.stand_in_allocate(device, array.nbytes)
        ctypes.memmove(self._library.stand_in_host(address), array.tobytes(), array.nbytes)
        return address

    def peek(self, address: int, like: np.ndarray) -> np.ndarray:
        """What the device holds now. This waits for nothing."""
        content = ctypes.string_at(self._library.stand_in_host(address), like.nbytes)
        return np.frombuffer(content, like.dtype).reshape(like.shape)

    def stream(self, device: int = 0) -> int:
        """The handle of a new non-blocking stream."""
        return self._library.stand_in_stream(device)

    def finish(self, stream: int = 0, device: int = 0) -> None:
        """Runs a stream's work, and that of others only as far as it waits for them."""
        if status := self._library.stand_in_finish(device, stream):
            raise RuntimeError(f"the stream failed with status {status}")

    def begin_capture(self, stream: int) -> None:
        """Captures a stream that `stream()` made, in the global mode, as PyTorch does."""
        self._library.stand_in_begin_capture(stream)

    def end_capture(self, stream: int) -> int:
        """The number of nodes in the graph."""
        nodes: int = self._library.stand_in_end_capture(stream)
        if nodes < 0:
            raise RuntimeError("a forbidden call ruined the capture")
        return nodes

    def replay(self, stream: int) -> None:
        """Puts the graph that was last captured from a stream on that stream."""
        self._library.stand_in_replay(stream)

    def launches(self) -> list[Launch]:
        """Every launch that the driver has accepted, whether or not it has run."""
        count = self._library.stand_in_launch_count()
        return [_parse(self._library.stand_in_launch(number).decode()) for number in range(count)]


def _parse(line: str) -> Launch:
    kernel, device, stream, *words = line.split()
    grid, block = (tuple(map(int, word.split(","))) for word in words[:2])
    shared_bytes, *arguments = map(int, words[2:])
    return Launch(kernel, int(device), int(stream), grid, block, shared_bytes, tuple(arguments))
