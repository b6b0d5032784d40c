"""Devices."""

from dataclasses import dataclass, field
from typing import Any

from ._calls import last_failure, text
from ._native import ffi, lib


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    type: str  # "gpu", "cpu" or "other"
    platform: str = field(repr=False)
    has_float64: bool = field(repr=False)
    memory_bytes: int = field(repr=False)


def describe(pointer: Any) -> Device:
    info = lib.tn_device_describe(pointer)
    name, kind, platform = map(text, (info.name, info.type_name, info.platform))
    return Device(info.index, name, kind, platform, info.has_f64, info.memory_bytes)


def pointer_to(device: Device | str | None) -> Any:
    """A string picks a device as TENSORCL_DEVICE does."""
    if device is None:
        pointer = lib.tn_device_default()
    elif isinstance(device, Device):
        pointer = lib.tn_device_get(device.index)
    elif isinstance(device, str):
        pointer = lib.tn_device_find(device.encode())
    else:
        raise TypeError(f"expected one of tensorcl.devices(), or a name, not {device!r}")
    if pointer == ffi.NULL:
        raise last_failure()
    return pointer


def devices() -> list[Device]:
    """Every OpenCL device of every platform."""
    return [describe(lib.tn_device_get(index)) for index in range(lib.tn_device_count())]
