"""Which launches of a tuned kernel share a winner. A key holds only numbers and text."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import layout_of, torch_type_name
from ._constexprs import description
from ._kernel import Slot

Key = tuple[Any, ...]
"""The device, and then a value for each parameter that counts."""

PLAIN = int, float, np.integer, np.floating, np.bool_, type, np.dtype
"""The classes of the usual values that are not arrays."""


class Keys:
    def __init__(self, slots: Sequence[Slot], names: Sequence[str]) -> None:
        """`slots` are the parameters that are not tuned."""
        by_name = {slot.name: slot for slot in slots}
        # A winner for `f16` says nothing about `f64`.
        self.names = list(dict.fromkeys([*names, *(it.name for it in slots if it.is_constexpr)]))
        self._open = [it for it in slots if it.is_open and not it.is_constexpr]
        self._slots = [by_name[name] for name in self.names]
        self._arrays: Sequence[str] = ()
        self._deciding = ""
        """The parameter whose array told the device last time."""
        self._devices: dict[object, str] = {}
        """What each library's name for a device has turned out to mean."""

    def at_a_glance(self, given: Mapping[str, Any]) -> Key | None:
        """The key, if the arguments are of kinds that the launcher need not look at first."""
        device = self._devices.get(_device_label(_leaf(given, self._deciding)))
        return self._key(device, given, is_accepted=False) if device else None

    def of_accepted(
        self, given: Mapping[str, Any], device: str, deciding: str | None, arrays: Sequence[str]
    ) -> Key:
        """The rest is what the launcher has found."""
        self._arrays, self._deciding = arrays, deciding or self._deciding
        device = "cpu" if device == "the CPU" else device
        if (deciding or not arrays) and (label := _device_label(_leaf(given, deciding or ""))):
            self._devices[label] = device
        return self._key(device, given, is_accepted=True) or ()

    def _key(self, device: str, given: Mapping[str, Any], is_accepted: bool) -> Key | None:
        key: list[Any] = [device]
        for slot in self._slots:
            value = given.get(slot.name, slot.default)
            if type(value) is int:
                key.append(value)
            elif not slot.is_constexpr and (slot.is_open or (value is None and slot.takes_none)):
                key.append(_extent(value, slot.name))
            elif slot.name in self._arrays:
                key.append(_shape(value, slot.name))
            elif slot.is_constexpr and slot.name not in given and not isinstance(value, PLAIN):
                key.append(None)  # The default is part of the kernel.
            elif not (is_accepted or isinstance(value, PLAIN)):
                return None
            else:
                key.append(description(slot.name, value) if slot.is_constexpr else _number(value))
        return (*key, *(_type(given.get(it.name, it.default)) for it in self._open))


def _extent(value: Any, name: str) -> object:
    """What stands in a key for an argument of any kind: a number itself, and an array's shape."""
    if isinstance(value, tuple):
        return tuple(_extent(item, name) for item in value)
    if value is None:
        return None
    return _number(value) if isinstance(value, PLAIN) else _shape(value, name)


def _type(value: Any) -> object:
    """What tells the instances of a kernel apart, where an annotation leaves the type open."""
    if isinstance(value, tuple):
        return tuple(map(_type, value))
    if hasattr(value, "dtype"):
        return f"{torch_type_name(value.dtype)}[{getattr(value, 'ndim', '')}]"
    return None if value is None else type(value).__name__


def _leaf(given: Mapping[str, Any], name: str) -> object:
    """The argument of a compiled kernel's parameter, such as `x` or `pair[1]`."""
    root, *positions = name.replace("]", "").split("[")
    value: Any = given.get(root)
    for position in map(int, positions):
        value = value[position] if isinstance(value, tuple) and position < len(value) else ()
    # `None` in the place of an array says nothing of the device.
    return () if value is None and name else value


def _device_label(array: object) -> object:
    if array is None or (isinstance(array, np.ndarray) and array.size):
        return "cpu"
    device = getattr(array, "device", None)
    return None if device is None or callable(device) else (type(array), str(device))


def _shape(array: Any, name: str) -> tuple[int, ...]:
    if (shape := getattr(array, "shape", None)) is not None:
        return tuple(shape)
    # A protocol that raises must not hide the next.
    with contextlib.suppress(Exception):
        return tuple(array.__cuda_array_interface__["shape"])
    with contextlib.suppress(TypeError, ValueError):
        return memoryview(array).shape or ()
    return (layout_of(array, name).length,)


def _number(value: Any) -> object:
    """A parameter has one type, so 1, 1.0, True and NumPy's 1 are all the same to it."""
    if isinstance(value, type | np.dtype):
        return None  # The launcher will refuse it.
    number = value.item() if hasattr(value, "item") else value
    if isinstance(number, int) or hasattr(number, "__index__"):
        return int(number)
    return int(number) if float(number).is_integer() else repr(float(number))
