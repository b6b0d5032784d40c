"""The array: a handle, with Python's operators."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _dtypes
from ._calls import check, dims, last_failure, own_text, span
from ._device import Device, describe, pointer_to
from ._dtypes import DType
from ._handles import apply, own
from ._native import ffi, lib

if TYPE_CHECKING:
    from ._handles import Handle

Operand: TypeAlias = "Array | bool | int | float | np.generic | NDArray[Any]"

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
_DLPACK_CPU = (1, 0)

_new = object.__new__


def sharing(handle: Handle) -> Array:
    array = _new(Array)
    array._handle = handle
    return array


def wrap(tensor: Any) -> Array:
    """Takes over the result of a call, or raises its error."""
    handle = own(tensor.id)
    check(lib.tn_check(tensor))
    return sharing(handle)


def wrap_all(count: int, fill: Callable[[Any], int]) -> list[Array]:
    """Calls a function that writes that many handles and returns a status."""
    out = ffi.new("tn_tensor[]", count)
    status = fill(out)
    arrays = [sharing(own(tensor.id)) for tensor in out]
    check(status)
    return arrays


def wrap_list(function: Callable[..., int], *arguments: Any) -> tuple[Array, ...]:
    """Calls a function that has a list of results, and again if they did not fit."""
    capacity = 8
    while True:
        out = ffi.new("tn_tensor[]", capacity)
        count = function(*arguments, out, capacity)
        handles = [own(tensor.id) for tensor in out]
        if count < 0:
            raise last_failure()
        if count <= capacity:
            return tuple(map(sharing, handles[:count]))
        capacity = count


def handle_of(x: Array) -> Handle:
    if not isinstance(x, Array):
        raise TypeError(f"expected a tensorcl array, not {type(x).__name__}; see asarray")
    return x._handle


def upload(host: NDArray[Any], dtype: DType | None, device: Any) -> Array:
    own_dtype = _dtypes.BY_NAME.get(host.dtype.name)
    if own_dtype is None:
        raise TypeError(f"tensorcl has no dtype for {host.dtype}")
    host = np.asarray(host, host.dtype.newbyteorder("="), order="C")
    data = ffi.from_buffer(host.reshape(-1).view(np.uint8))
    code = _dtypes.code_of(dtype or own_dtype)
    return wrap(
        lib.tn_from_data_as(device, code, dims(host.shape), own_dtype.code, data, len(data))
    )


def scalar(value: object) -> Handle:
    """A weak scalar."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return own(lib.tn_float(value).id)
    if not isinstance(value, int):
        raise TypeError(f"expected an array or a real number, not {type(value).__name__}")
    make = lib.tn_bool if isinstance(value, bool) else lib.tn_int if value < 0 else lib.tn_uint
    return own(make(value).id)


def operand(value: Operand, beside: Array) -> Handle:
    """The other argument of an operation on `beside`."""
    if isinstance(value, Array):
        return value._handle
    if isinstance(value, np.ndarray):
        return upload(value, None, lib.tn_device_of(beside._handle))._handle
    if isinstance(value, int) and value.bit_length() > 63 and beside.dtype.kind == "real floating":
        return scalar(float(value))
    return scalar(value)


def _address_of(name: str) -> int:
    return int(ffi.cast("uintptr_t", ffi.addressof(lib, f"tn_{name}")))


def unary(name: str) -> Callable[[Array], Array]:
    function, address = getattr(lib, f"tn_{name}"), _address_of(name)

    def call(x: Array, /) -> Array:
        handle = apply(address, x._handle) if type(x) is Array else None
        if handle is None:
            return wrap(function(handle_of(x)))
        array = _new(Array)  # `sharing`, without the cost of calling it
        array._handle = handle
        return array

    return call


def binary(name: str, *, defers: bool = False) -> Callable[[Operand, Operand], Array]:
    """With `defers`, it returns NotImplemented for an unknown type, as an operator should."""
    function, address = getattr(lib, f"tn_{name}"), _address_of(name)

    def in_general(x1: Operand, x2: Operand) -> Any:
        beside = x1 if isinstance(x1, Array) else x2
        if not isinstance(beside, Array):
            raise TypeError("one operand must be a tensorcl array")
        if defers and not all(isinstance(x, _OPERAND_TYPES) for x in (x1, x2)):
            return NotImplemented
        return wrap(function(operand(x1, beside), operand(x2, beside)))

    def call(x1: Operand, x2: Operand, /) -> Array:
        if type(x1) is Array:
            handle = apply(address, x1._handle, x2._handle if type(x2) is Array else x2)
        else:
            handle = apply(address, x1, x2._handle) if type(x2) is Array else None
        if handle is None:
            return cast(Array, in_general(x1, x2))
        array = _new(Array)
        array._handle = handle
        return array

    return call


def _operators(name: str) -> tuple[Callable[[Array, Operand], Array], ...]:
    """The plain, the reflected and the in-place form."""
    plain, strict = binary(name, defers=True), binary(name)

    def in_place(self: Array, other: Operand, /) -> Array:
        result = strict(self, other)
        if result.dtype != self.dtype:
            raise TypeError(f"in place, {self.dtype.name} cannot become {result.dtype.name}")
        if result.shape != self.shape:
            raise ValueError(f"in place, the shape {self.shape} cannot become {result.shape}")
        self._handle = result._handle
        return self

    return plain, lambda self, other: plain(other, self), in_place


def _subscript(item: Any, indexed: Array) -> tuple[Any, ...]:
    if isinstance(item, slice):
        return lib.TN_SUBSCRIPT_RANGE, span(item)
    if item is None or item is Ellipsis:
        return (lib.TN_SUBSCRIPT_NEW_AXIS if item is None else lib.TN_SUBSCRIPT_REST,)
    if isinstance(item, Sequence) and not isinstance(item, str):
        item = np.asarray(item, None if item else np.int64)
    if isinstance(item, Array | np.ndarray | bool | np.bool):
        return lib.TN_SUBSCRIPT_TENSOR, (0, 0, 0), operand(item, indexed)
    if not hasattr(item, "__index__"):
        raise IndexError(f"a {type(item).__name__} is not an index")
    return lib.TN_SUBSCRIPT_INTEGER, span(slice(item, None))


class Array:
    """A lazy array on one device. Writing to one never changes another, not even a view of it."""

    __slots__ = ("_handle",)
    _handle: Handle
    __array_ufunc__ = None  # so that NumPy's operators defer to ours
    __hash__ = None  # type: ignore[assignment]

    def __init__(self) -> None:
        raise TypeError("make an array with tensorcl.asarray")

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("sub")
    __mul__, __rmul__, __imul__ = _operators("mul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("div")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_div")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("shift_left")
    __rshift__, __rrshift__, __irshift__ = _operators("shift_right")
    __eq__ = binary("equal", defers=True)  # type: ignore[assignment]
    __ne__ = binary("not_equal", defers=True)  # type: ignore[assignment]
    __lt__ = binary("less", defers=True)
    __le__ = binary("less_equal", defers=True)
    __gt__ = binary("greater", defers=True)
    __ge__ = binary("greater_equal", defers=True)

    __neg__, __abs__, __invert__ = unary("neg"), unary("abs"), unary("bitwise_not")

    def __pos__(self) -> Array:
        return sharing(self._handle)

    __copy__ = __pos__

    def __deepcopy__(self, memo: object) -> Array:
        return +self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (np.asarray(self), self.dtype)

    @property
    def dtype(self) -> DType:
        return _dtypes.BY_CODE[lib.tn_dtype_of(self._handle)]

    @property
    def device(self) -> Device:
        return describe(lib.tn_device_of(self._handle))

    @property
    def shape(self) -> tuple[int, ...]:
        shape = lib.tn_shape(self._handle)
        return tuple(ffi.unpack(shape.at, shape.count))

    @property
    def ndim(self) -> int:
        return int(lib.tn_shape(self._handle).count)

    @property
    def size(self) -> int:
        return int(lib.tn_size(self._handle))

    @property
    def T(self) -> Array:
        return wrap(lib.tn_permute(self._handle, dims(None)))

    @property
    def mT(self) -> Array:
        return wrap(lib.tn_transpose(self._handle))

    def to_device(self, device: Device | str, /, *, stream: None = None) -> Array:
        if stream is not None:
            raise ValueError("a device has one queue, so there is no stream to choose")
        return wrap(lib.tn_to_device(self._handle, pointer_to(device)))

    def _subscripts(self, key: Any) -> list[tuple[Any, ...]]:
        return [_subscript(item, self) for item in (key if isinstance(key, tuple) else (key,))]

    def __getitem__(self, key: Any) -> Array:
        items = self._subscripts(key)
        return wrap(lib.tn_index(self._handle, items, len(items)))

    def __setitem__(self, key: Any, value: Operand) -> None:
        items = self._subscripts(key)
        self._handle = wrap(
            lib.tn_index_assign(self._handle, items, len(items), operand(value, self))
        )._handle

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Evaluates and reads back. NumPy has no bfloat16, so that comes as float32."""
        if copy is False:
            raise ValueError("an array on a device cannot be read without a copy")
        source = self
        if self.dtype == _dtypes.bfloat16:
            source = wrap(lib.tn_cast(self._handle, lib.TN_F32))
        host = np.empty(source.shape, source.dtype.name)
        check(lib.tn_into_data(source._handle, ffi.from_buffer(host), host.nbytes))
        return np.asarray(host, dtype)

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy is False or self.dtype == _dtypes.bfloat16:
            raise BufferError("DLPack goes through a copy in NumPy, which has no bfloat16")
        host = np.asarray(self)
        return host.__dlpack__(stream=stream, max_version=max_version, dl_device=dl_device)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in (None, *API_VERSIONS):
            raise ValueError(f"version {api_version} of the array API is not supported")
        return sys.modules["tensorcl"]

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not one number")
        return np.asarray(self).item()

    def tolist(self) -> Any:
        return np.asarray(self).tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim > 0 or "integer" not in self.dtype.kind:
            raise TypeError("only an integer array of rank 0 is an index")
        return operator.index(self.item())

    def __str__(self) -> str:
        return own_text(lib.tn_format(self._handle))

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __repr__(self) -> str:
        return f"Array({self}, dtype={self.dtype.name})".replace("\n", "\n      ")


_OPERAND_TYPES = (Array, int, float, np.generic, np.ndarray)


def _unpickle(host: NDArray[Any], dtype: DType) -> Array:
    return upload(host, dtype, pointer_to(None))
