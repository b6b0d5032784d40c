"""The array API's creation functions."""

from typing import Any, Literal, TypeAlias

import numpy as np

from ._array import Array, handle_of, scalar, upload, wrap, wrap_list
from ._calls import Integers, dims
from ._device import Device, pointer_to
from ._dtypes import DType, code_of, default_for, float32, int64
from ._inspection import isdtype
from ._native import lib

__all__ = [
    "arange", "asarray", "astype", "empty", "empty_like", "eye", "from_dlpack", "full", "full_like",
    "linspace", "meshgrid", "ones", "ones_like", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip

Place: TypeAlias = Device | str | None


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: Place = None) -> Array:
    result = wrap(lib.tn_cast(handle_of(x), code_of(dtype)))
    if device is not None:
        result = result.to_device(device)
    return x if not copy and dtype == x.dtype and result.device == x.device else result


def asarray(
    obj: Any, /, *, dtype: DType | None = None, device: Place = None, copy: bool | None = None
) -> Array:
    """Python's floats become float32. Anything with a dtype or a buffer of its own keeps that."""
    if isinstance(obj, Array):
        result = astype(obj, dtype or obj.dtype, copy=bool(copy), device=device)
        if copy is False and result is not obj:
            raise ValueError("another dtype or device needs a copy")
        return result
    if copy is False:
        raise ValueError("an upload is a copy")
    if not isinstance(obj, int | float | list | tuple | range) or isinstance(obj, np.generic):
        return upload(np.asarray(obj), dtype, pointer_to(device))
    # For an integer dtype, NumPy checks that the values fit, and keeps the largest ones exact.
    exact = dtype.name if dtype and isdtype(dtype, "integral") else "float64"
    host = np.asarray(obj, exact if dtype else None)
    if dtype is None and host.dtype == np.float64 and not _holds_arrays(obj):
        dtype = float32
    return upload(host.astype(np.float32) if dtype == float32 else host, dtype, pointer_to(device))


def _holds_arrays(nested: Any) -> bool:
    while isinstance(nested, list | tuple) and nested:
        nested = nested[0]
    return hasattr(nested, "dtype")


def from_dlpack(x: Any, /, *, device: Place = None, copy: bool | None = None) -> Array:
    if not isinstance(x, Array):
        if copy is False:
            raise BufferError("an upload is a copy")
        x = np.from_dlpack(x, device=None if x.__dlpack_device__()[0] == 1 else "cpu")
    return asarray(x, device=device, copy=copy)


def full(
    shape: Integers, fill_value: bool | float, *, dtype: DType | None = None, device: Place = None
) -> Array:
    if isinstance(fill_value, Array | np.generic):
        dtype, fill_value = dtype or asarray(fill_value).dtype, fill_value.item()
    code = code_of(dtype or default_for(fill_value))
    return wrap(lib.tn_full(pointer_to(device), code, dims(shape), scalar(fill_value)))


def zeros(shape: Integers, *, dtype: DType | None = None, device: Place = None) -> Array:
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: Integers, *, dtype: DType | None = None, device: Place = None) -> Array:
    return full(shape, 1.0, dtype=dtype, device=device)


def full_like(
    x: Array, /, fill_value: bool | float, *, dtype: DType | None = None, device: Place = None
) -> Array:
    handle_of(x)
    return full(x.shape, fill_value, dtype=dtype or x.dtype, device=device or x.device)


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: Place = None) -> Array:
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Array, /, *, dtype: DType | None = None, device: Place = None) -> Array:
    return full_like(x, 1, dtype=dtype, device=device)


empty, empty_like = zeros, zeros_like


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: Place = None,
) -> Array:
    bounds = (0, start, step) if stop is None else (start, stop, step)
    default = float32 if any(isinstance(bound, float | np.floating) for bound in bounds) else int64
    return wrap(lib.tn_arange(pointer_to(device), code_of(dtype or default), *map(scalar, bounds)))


def linspace(
    start: float,
    stop: float,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: Place = None,
    endpoint: bool = True,
) -> Array:
    return wrap(
        lib.tn_linspace(pointer_to(device), code_of(dtype or float32), start, stop, num, endpoint)
    )


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: Place = None,
) -> Array:
    columns = n_rows if n_cols is None else n_cols
    return wrap(lib.tn_eye(pointer_to(device), code_of(dtype or float32), n_rows, columns, k))


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> list[Array]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    return list(
        wrap_list(lib.tn_meshgrid, list(map(handle_of, arrays)), len(arrays), indexing == "xy")
    )


def tril(x: Array, /, *, k: int = 0) -> Array:
    return wrap(lib.tn_tril(handle_of(x), k))


def triu(x: Array, /, *, k: int = 0) -> Array:
    return wrap(lib.tn_triu(handle_of(x), k))
