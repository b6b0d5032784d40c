"""The array API's questions about dtypes and about the namespace."""

from functools import reduce
from typing import NamedTuple

from . import _device, _dtypes
from ._array import Array
from ._calls import last_failure
from ._device import Device
from ._dtypes import DType, code_of
from ._native import lib

__all__ = ["__array_namespace_info__", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]

_KINDS = {
    "bool": ["bool"],
    "signed integer": ["signed integer"],
    "unsigned integer": ["unsigned integer"],
    "integral": ["signed integer", "unsigned integer"],
    "real floating": ["real floating"],
    "complex floating": [],
    "numeric": ["signed integer", "unsigned integer", "real floating"],
}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(subject: DType | Array) -> DType:
    return subject.dtype if isinstance(subject, Array) else _dtypes.BY_CODE[code_of(subject)]


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return code_of(dtype) == code_of(kind)
    if kind not in _KINDS:
        raise ValueError(f"{kind!r} is not a kind of dtype; there are {', '.join(_KINDS)}")
    return _dtype_of(dtype).kind in _KINDS[kind]


def finfo(type: DType | Array, /) -> FloatInfo:
    dtype = _dtype_of(type)
    if not isdtype(dtype, "real floating"):
        raise TypeError(f"{dtype.name} is not a float")
    limits = lib.tn_dtype_limits(dtype.code)
    return FloatInfo(
        8 * dtype.itemsize,
        limits.epsilon,
        limits.largest,
        -limits.largest,
        limits.smallest_normal,
        dtype,
    )


def iinfo(type: DType | Array, /) -> IntegerInfo:
    dtype = _dtype_of(type)
    if not isdtype(dtype, "integral"):
        raise TypeError(f"{dtype.name} is not an integer")
    limits = lib.tn_dtype_limits(dtype.code)
    return IntegerInfo(8 * dtype.itemsize, limits.highest, limits.lowest, dtype)


def can_cast(from_: DType | Array, to: DType, /) -> bool:
    """Whether promotion leads there without changing between bool, integer and float."""
    source = _dtype_of(from_)
    same_kind = source.kind == _dtype_of(to).kind or all(
        isdtype(d, "integral") for d in (source, to)
    )
    return same_kind and lib.tn_promote(source.code, to.code) == to.code


def result_type(*arrays_and_dtypes: Array | DType | bool | float) -> DType:
    weak = [_dtypes.default_for(x).code for x in arrays_and_dtypes if isinstance(x, int | float)]
    typed = [_dtype_of(x).code for x in arrays_and_dtypes if not isinstance(x, int | float)]
    if not typed:
        raise ValueError("result_type needs an array or a dtype")
    code = reduce(lib.tn_promote_weak, weak, reduce(lib.tn_promote, typed))
    if code == lib.TN_DTYPE_COUNT:
        raise last_failure()
    return _dtypes.BY_CODE[code]


class __array_namespace_info__:
    def capabilities(self) -> dict[str, int]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": lib.TN_MAX_RANK,
        }

    def default_device(self) -> Device:
        return _device.describe(_device.pointer_to(None))

    def devices(self) -> list[Device]:
        return _device.devices()

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        return {
            "real floating": _dtypes.float32,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's own, so float16 and bfloat16 are left out."""
        absent = [_dtypes.float16, _dtypes.bfloat16]
        if not (device or self.default_device()).has_float64:
            absent.append(_dtypes.float64)
        return {
            name: dtype
            for name, dtype in _dtypes.BY_NAME.items()
            if dtype not in absent and (kind is None or isdtype(dtype, kind))
        }
