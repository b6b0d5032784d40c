"""Evaluating, measuring, and files."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from ._array import Array, handle_of, wrap
from ._calls import check, last_failure, own_text, text
from ._device import Device, pointer_to
from ._native import ffi, lib

__all__ = [
    "eval", "explain", "fusion", "graphviz", "load_npy", "load_safetensors", "profile", "save_npy",
    "save_safetensors", "stats", "synchronize",
]  # fmt: skip


def eval(*arrays: Array) -> None:
    """Starts computing the arrays, together so that they can share kernels. It does not wait."""
    check(lib.tn_eval([handle_of(x) for x in arrays], len(arrays)))


def synchronize(device: Device | str | None = None) -> None:
    """Waits for what has been started on a device, or on all."""
    if device is not None:
        check(lib.tn_synchronize(pointer_to(device)))
    for index in range(lib.tn_device_count() if device is None else 0):
        check(lib.tn_synchronize(lib.tn_device_get(index)))


@contextmanager
def fusion(enabled: bool) -> Iterator[None]:
    """Inside `with fusion(False):`, what this thread evaluates gets a kernel for each operation."""
    before = lib.tn_set_fusion(enabled)
    try:
        yield
    finally:
        lib.tn_set_fusion(before)


def stats(device: Device | str | None = None) -> dict[str, int]:
    """The counters of a device, or of the default one: launches, compiles, peak_bytes and more."""
    counters = lib.tn_device_stats(pointer_to(device))
    return {name: getattr(counters, name) for name, _ in ffi.typeof(counters).fields}


def explain(*arrays: Array, source: bool = False) -> str:
    """The kernels that evaluating would run, and why each fusion stopped."""
    return own_text(lib.tn_explain([handle_of(x) for x in arrays], len(arrays), source))


def graphviz(*arrays: Array) -> str:
    """The same as a graph, with a box for each kernel."""
    return own_text(lib.tn_graphviz([handle_of(x) for x in arrays], len(arrays)))


def _path(path: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("a path or a name cannot hold a null character")
    return encoded


@dataclass
class Profile:
    table: str = ""  # by kernel, once the block has ended


@contextmanager
def profile(trace: str | os.PathLike[str] | None = None) -> Iterator[Profile]:
    """Times what is evaluated inside `with profile() as p:`, and writes a trace for Perfetto."""
    check(lib.tn_profile_start(ffi.NULL if trace is None else _path(trace)))
    result = Profile()
    try:
        yield result
    finally:
        result.table = own_text(lib.tn_profile_stop())


def load_npy(path: str | os.PathLike[str], *, device: Device | str | None = None) -> Array:
    return wrap(lib.tn_load_npy(pointer_to(device), _path(path)))


def save_npy(x: Array, path: str | os.PathLike[str]) -> None:
    check(lib.tn_save_npy(handle_of(x), _path(path)))


def load_safetensors(
    path: str | os.PathLike[str], *, device: Device | str | None = None
) -> dict[str, Array]:
    file = lib.tn_safetensors_open(_path(path))
    if not file:
        raise last_failure()
    try:
        arrays: dict[str, Array] = {}
        while name := lib.tn_safetensors_name(file, len(arrays)):
            arrays[text(name)] = wrap(lib.tn_safetensors_load(file, pointer_to(device), name))
        return arrays
    finally:
        lib.tn_safetensors_close(file)


def save_safetensors(arrays: Mapping[str, Array], path: str | os.PathLike[str]) -> None:
    names = [ffi.new("char[]", _path(name.encode())) for name in arrays]
    handles = [handle_of(x) for x in arrays.values()]
    check(lib.tn_save_safetensors(handles, names, len(names), _path(path)))
