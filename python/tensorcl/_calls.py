"""Python values as the C API takes them, and its failures as exceptions."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

from numpy.exceptions import AxisError

from ._native import ffi, lib

Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

NO_TENSOR = (0,)

_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.TN_ERROR_ARGUMENT: ValueError,
    lib.TN_ERROR_SHAPE: ValueError,
    lib.TN_ERROR_AXIS: AxisError,
    lib.TN_ERROR_DTYPE: TypeError,
    lib.TN_ERROR_OVERFLOW: OverflowError,
    lib.TN_ERROR_INDEX: IndexError,
    lib.TN_ERROR_MEMORY: MemoryError,
    lib.TN_ERROR_FILE: OSError,
}


def text(characters: Any) -> str:
    return str(ffi.string(characters), errors="replace")


def last_failure() -> Exception:
    return _EXCEPTIONS.get(lib.tn_last_status(), RuntimeError)(text(lib.tn_last_error()))


def check(status: int) -> None:
    if status != lib.TN_OK:
        raise last_failure()


def own_text(characters: Any) -> str:
    if not characters:
        raise last_failure()
    return text(ffi.gc(characters, lib.tn_free))


def integers(values: Integers) -> list[int]:
    if isinstance(values, Iterable) and getattr(values, "ndim", 1) > 0:
        return [operator.index(value) for value in values]
    return [operator.index(values)]  # type: ignore[arg-type]


def dims(values: Integers | None) -> tuple[int, list[int]]:
    """A tn_dims, with None as all axes. The library refuses a count that is too large."""
    if values is None:
        return -1, []
    listed = integers(values)
    return len(listed), listed[: lib.TN_MAX_RANK]


def span(part: slice) -> tuple[int, int, int]:
    """A tn_range."""

    def bound(value: SupportsIndex | None, absent: int) -> int:
        limit = 2**63 - 1
        return absent if value is None else max(-limit, min(operator.index(value), limit))

    return bound(part.start, lib.TN_OPEN), bound(part.stop, lib.TN_OPEN), bound(part.step, 1)
