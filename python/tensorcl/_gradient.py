"""Reverse-mode gradients."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from ._array import Array, handle_of, sharing, wrap, wrap_all
from ._calls import NO_TENSOR
from ._handles import own
from ._native import ffi, lib

__all__ = ["value_and_grad"]


def _leaves(tree: Any) -> Iterator[Array]:
    if isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _leaves(branch)
    else:
        yield tree


def _rebuilt(tree: Any, leaves: Iterator[Array]) -> Any:
    if isinstance(tree, dict):
        return {key: _rebuilt(branch, leaves) for key, branch in tree.items()}
    if isinstance(tree, list | tuple):
        make = getattr(tree, "_make", type(tree))  # a named tuple has its own
        return make([_rebuilt(branch, leaves) for branch in tree])
    return next(leaves)


def _objective(stand_ins: Any, count: int, context: Any) -> Any:
    return ffi.from_handle(context)([wrap(lib.tn_keep(stand_ins[i])) for i in range(count)])


_OBJECTIVE = ffi.callback("tn_objective", _objective)


def value_and_grad(function: Callable[..., Array]) -> Callable[..., tuple[Array, Any]]:
    """Turns a function that returns one float into one that also returns its gradient.

    That is taken for the first argument, which is an array or lists, tuples and dicts of arrays,
    and it has the same structure.
    """

    @functools.wraps(function)
    def differentiated(parameters: Any, /, *args: Any, **kwargs: Any) -> tuple[Array, Any]:
        values: list[Array] = []
        raised: list[BaseException] = []

        def run(stand_ins: list[Array]) -> Any:
            try:
                value = function(_rebuilt(parameters, iter(stand_ins)), *args, **kwargs)
                return lib.tn_keep(handle_of(value))
            except BaseException as error:  # noqa: BLE001 - it cannot pass through C
                raised.append(error)
                return NO_TENSOR

        def fill(out: Any) -> int:
            value = lib.tn_value_and_grad(_OBJECTIVE, handles, len(out), ffi.new_handle(run), out)
            values.append(sharing(own(value.id)))
            return lib.TN_OK if raised else lib.tn_check(value)  # type: ignore[no-any-return]

        handles = [handle_of(leaf) for leaf in _leaves(parameters)]
        gradients = wrap_all(len(handles), fill)
        if raised:
            raise raised.pop()
        return values[0], _rebuilt(parameters, iter(gradients))

    return differentiated
