"""The array API's functions that rearrange, pick and multiply."""

from collections.abc import Sequence

from ._array import Array, handle_of, operand, wrap, wrap_list
from ._calls import Integers, dims
from ._native import lib

__all__ = [
    "broadcast_arrays", "broadcast_to", "concat", "expand_dims", "flip", "moveaxis", "permute_dims",
    "repeat", "reshape", "roll", "squeeze", "stack", "take", "take_along_axis", "tensordot", "tile",
    "unstack", "vecdot",
]  # fmt: skip


def only_axis(x: Array, axis: int | None) -> int:
    if axis is None and x.ndim != 1:
        raise ValueError(f"an array of shape {x.shape} needs an axis")
    return axis or 0


def broadcast_arrays(*arrays: Array) -> list[Array]:
    return list(wrap_list(lib.tn_broadcast_arrays, list(map(handle_of, arrays)), len(arrays)))


def broadcast_to(x: Array, /, shape: Integers) -> Array:
    return wrap(lib.tn_broadcast_to(handle_of(x), dims(shape)))


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    handles = [handle_of(reshape(x, -1) if axis is None else x) for x in arrays]
    return wrap(lib.tn_concat(handles, len(handles), axis or 0))


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    return wrap(lib.tn_stack(list(map(handle_of, arrays)), len(arrays), axis))


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    return wrap_list(lib.tn_unstack, handle_of(x), axis)


def expand_dims(x: Array, /, axis: Integers = 0) -> Array:
    return wrap(lib.tn_expand_dims(handle_of(x), dims(axis)))


def squeeze(x: Array, /, axis: Integers | None) -> Array:
    return wrap(lib.tn_squeeze(handle_of(x), dims(axis)))


def flip(x: Array, /, *, axis: Integers | None = None) -> Array:
    return wrap(lib.tn_flip(handle_of(x), dims(axis)))


def moveaxis(x: Array, source: Integers, destination: Integers, /) -> Array:
    return wrap(lib.tn_moveaxis(handle_of(x), dims(source), dims(destination)))


def permute_dims(x: Array, /, axes: Integers) -> Array:
    return wrap(lib.tn_permute(handle_of(x), dims(axes)))


def reshape(x: Array, /, shape: Integers, *, copy: bool | None = None) -> Array:
    """`copy` makes no difference: nothing is copied, and no write reaches another array."""
    return wrap(lib.tn_reshape(handle_of(x), dims(shape)))


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    source = handle_of(reshape(x, -1) if axis is None else x)
    return wrap(lib.tn_repeat(source, operand(repeats, x), axis or 0))


def roll(x: Array, /, shift: Integers, *, axis: Integers | None = None) -> Array:
    return wrap(lib.tn_roll(handle_of(x), dims(shift), dims(axis)))


def tile(x: Array, repetitions: Integers, /) -> Array:
    return wrap(lib.tn_tile(handle_of(x), dims(repetitions)))


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    return wrap(lib.tn_take(handle_of(x), operand(indices, x), only_axis(x, axis)))


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    return wrap(lib.tn_take_along_axis(handle_of(x), operand(indices, x), axis))


def tensordot(x1: Array, x2: Array, /, *, axes: int | Sequence[Integers] = 2) -> Array:
    if isinstance(axes, int) and axes < 0:
        raise ValueError(f"{axes} is not a number of axes")
    left, right = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    return wrap(
        lib.tn_dot(handle_of(x1), handle_of(x2), dims(left), dims(right), dims(()), dims(()))
    )


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    return wrap(lib.tn_vecdot(handle_of(x1), handle_of(x2), axis))
