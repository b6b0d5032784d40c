"""Several devices at once, and their memory."""

from collections.abc import Sequence
from typing import Literal

from ._array import Array, handle_of, wrap, wrap_all
from ._calls import check
from ._device import Device, describe, pointer_to
from ._native import ffi, lib

__all__ = ["all_reduce", "partition", "replicate", "set_memory_cap", "shard", "trim", "unshard"]

_REDUCTIONS = {"sum": lib.TN_REDUCE_SUM, "mean": lib.TN_REDUCE_MEAN, "max": lib.TN_REDUCE_MAX}


def shard(
    x: Array,
    devices: Sequence[Device | str],
    *,
    axis: int = 0,
    weights: Sequence[float] | None = None,
) -> list[Array]:
    """A piece of x on each device, with lengths in proportion to the weights."""
    if weights is not None and len(weights) != len(devices):
        raise ValueError(f"shard: there are {len(weights)} weights for {len(devices)} devices")
    places = [pointer_to(device) for device in devices]
    shares = ffi.NULL if weights is None else list(weights)
    count = len(places)
    return wrap_all(count, lambda out: lib.tn_shard(handle_of(x), axis, places, shares, count, out))


def replicate(x: Array, devices: Sequence[Device | str]) -> list[Array]:
    places = [pointer_to(device) for device in devices]
    return wrap_all(len(places), lambda out: lib.tn_replicate(handle_of(x), places, len(out), out))


def unshard(shards: Sequence[Array], *, axis: int = 0, device: Device | str | None = None) -> Array:
    """Joins pieces from any devices, on the given one or else on the first piece's."""
    place = pointer_to(shards[0].device if device is None and shards else device)
    return wrap(lib.tn_unshard([handle_of(x) for x in shards], len(shards), axis, place))


def all_reduce(
    shards: Sequence[Array], reduction: Literal["sum", "mean", "max"] = "sum"
) -> list[Array]:
    """The arrays combined in order, on each one's device."""
    if reduction not in _REDUCTIONS:
        raise ValueError(f"all_reduce: {reduction!r} is not one of {', '.join(_REDUCTIONS)}")
    handles, code = [handle_of(x) for x in shards], _REDUCTIONS[reduction]
    return wrap_all(len(handles), lambda out: lib.tn_all_reduce(handles, len(out), code, out))


def partition(device: Device | str | None, count: int) -> list[Device]:
    """Devices that share this one's compute units."""
    whole = pointer_to(device)
    out = ffi.new("tn_device *[]", lib.tn_device_describe(whole).compute_units)
    check(lib.tn_device_partition(whole, count, out))
    return [describe(out[i]) for i in range(count)]


def set_memory_cap(limit: int | None, device: Device | str | None = None) -> None:
    """Makes allocations past that many bytes in all raise MemoryError. None lifts the cap."""
    check(lib.tn_device_set_memory_cap(pointer_to(device), limit or 0))


def trim(device: Device | str | None = None) -> None:
    """Gives pooled memory back to the driver."""
    check(lib.tn_device_trim(pointer_to(device)))
