"""The array API's statistical, searching, sorting, set and utility functions."""

from typing import Any, Literal, NamedTuple, Protocol

from ._array import Array, handle_of, operand, wrap, wrap_list
from ._calls import NO_TENSOR, Integers, dims
from ._dtypes import DType, code_of
from ._manipulation import concat, moveaxis, only_axis, take
from ._native import lib

__all__ = [
    "all", "any", "argmax", "argmin", "argsort", "count_nonzero", "cumulative_prod",
    "cumulative_sum", "diff", "max", "mean", "min", "nonzero", "prod", "searchsorted", "sort", "std",
    "sum", "unique_all", "unique_counts", "unique_inverse", "unique_values", "var",
]  # fmt: skip


class Reduction(Protocol):
    def __call__(
        self, x: Array, /, *, axis: Integers | None = None, keepdims: bool = False
    ) -> Array: ...


class Accumulation(Protocol):
    def __call__(
        self,
        x: Array,
        /,
        *,
        axis: Integers | None = None,
        dtype: DType | None = None,
        keepdims: bool = False,
    ) -> Array: ...


def _reduction(function: Any) -> Reduction:
    def apply(x: Array, /, *, axis: Integers | None = None, keepdims: bool = False) -> Array:
        return wrap(function(handle_of(x), dims(axis), keepdims))

    return apply


def _in_dtype(name: str, x: Array, dtype: DType | None, *arguments: Any) -> Array:
    if dtype is None:
        return wrap(getattr(lib, f"tn_{name}")(handle_of(x), *arguments))
    return wrap(getattr(lib, f"tn_{name}_as")(handle_of(x), code_of(dtype), *arguments))


def _accumulation(name: str) -> Accumulation:
    def apply(
        x: Array,
        /,
        *,
        axis: Integers | None = None,
        dtype: DType | None = None,
        keepdims: bool = False,
    ) -> Array:
        return _in_dtype(name, x, dtype, dims(axis), keepdims)

    return apply


all, any = _reduction(lib.tn_all), _reduction(lib.tn_any)
max, min = _reduction(lib.tn_max), _reduction(lib.tn_min)
argmax, argmin = _reduction(lib.tn_argmax), _reduction(lib.tn_argmin)
count_nonzero = _reduction(lib.tn_count_nonzero)
sum, prod, mean = _accumulation("sum"), _accumulation("prod"), _accumulation("mean")


def var(
    x: Array, /, *, axis: Integers | None = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    return wrap(lib.tn_var(handle_of(x), dims(axis), keepdims, correction))


def std(
    x: Array, /, *, axis: Integers | None = None, correction: float = 0.0, keepdims: bool = False
) -> Array:
    return wrap(lib.tn_std(handle_of(x), dims(axis), keepdims, correction))


def _scan(name: str, x: Array, axis: int, dtype: DType | None, include_initial: bool) -> Array:
    if include_initial:  # an exclusive scan of one more element
        last = moveaxis(x, axis, -1)
        one_more = dims([0] * (x.ndim - 1) + [1])
        x = moveaxis(
            wrap(lib.tn_pad(last._handle, dims(()), one_more, dims(()), NO_TENSOR)), -1, axis
        )
    return _in_dtype(name, x, dtype, axis, include_initial, False)


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    return _scan("cumsum", x, only_axis(x, axis), dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Array:
    return _scan("cumprod", x, only_axis(x, axis), dtype, include_initial)


def diff(
    x: Array,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Array | None = None,
    append: Array | None = None,
) -> Array:
    whole = concat([part for part in (prepend, x, append) if part is not None], axis=axis)
    return wrap(lib.tn_diff(whole._handle, n, axis))


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """Always stable."""
    return wrap(lib.tn_sort(handle_of(x), axis, descending))


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    """Always stable."""
    return wrap(lib.tn_argsort(handle_of(x), axis, descending))


def searchsorted(
    x1: Array,
    x2: Array | float,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    table = handle_of(x1 if sorter is None else take(x1, sorter))
    return wrap(lib.tn_searchsorted(table, operand(x2, x1), side == "right"))


def nonzero(x: Array, /) -> tuple[Array, ...]:
    return wrap_list(lib.tn_nonzero, handle_of(x))


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: Array, /) -> UniqueAll:
    return UniqueAll(*wrap_list(lib.tn_unique_all, handle_of(x)))


def unique_counts(x: Array, /) -> UniqueCounts:
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: Array, /) -> UniqueInverse:
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: Array, /) -> Array:
    return wrap(lib.tn_unique(handle_of(x)))
