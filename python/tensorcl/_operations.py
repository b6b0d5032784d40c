"""Every other operation of the library, as a function made from its own table."""

import operator
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from itertools import count, takewhile
from typing import Any

from ._array import Array, handle_of, operand, scalar, wrap_list
from ._calls import dims, integers, span, text
from ._device import pointer_to
from ._dtypes import code_of
from ._native import ffi, lib

_MODES = [text(lib.tn_mode_name(mode)) for mode in range(lib.TN_MODE_COUNT)]


class Generator:
    """The state of a stream of random numbers. Each draw advances it."""

    def __init__(self, seed: int, counter: int = 0) -> None:
        self._state = ffi.new("tn_generator *", (seed, counter))

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._state.seed, self._state.counter)


def _list(field: str, c_type: str, items: list[Any]) -> dict[str, Any]:
    return {field: ffi.new(f"{c_type}[]", items), "count": len(items)}


def _mode(name: str) -> int:
    if name not in _MODES:
        raise ValueError(f"the mode must be one of {', '.join(_MODES)}, not {name!r}")
    return _MODES.index(name)


def _state_of(generator: Generator) -> Any:
    if not isinstance(generator, Generator):
        raise TypeError(f"expected a tensorcl.Generator, not {type(generator).__name__}")
    return generator._state


def _ranges(slices: slice | tuple[slice, ...]) -> dict[str, Any]:
    listed = [slices] if isinstance(slices, slice) else slices
    return _list("ranges", "tn_range", [span(part) for part in listed])


# The fields of a tn_argument, for each kind but a tensor.
_FIELDS: dict[int, Callable[[Any], dict[str, Any]]] = {
    lib.TN_ARGUMENT_TENSORS: lambda v: _list("tensors", "tn_tensor", [handle_of(x) for x in v]),
    lib.TN_ARGUMENT_INTEGER: lambda v: {"integer": operator.index(v)},
    lib.TN_ARGUMENT_INTEGERS: lambda v: _list("integers", "int64_t", integers(v)),
    lib.TN_ARGUMENT_REAL: lambda v: {"real": v},
    lib.TN_ARGUMENT_DIMS: lambda v: {"dims": dims(v)},
    lib.TN_ARGUMENT_RANGES: _ranges,
    lib.TN_ARGUMENT_DTYPE: lambda v: {"dtype": code_of(v)},
    lib.TN_ARGUMENT_MODE: lambda v: {"mode": _mode(v)},
    lib.TN_ARGUMENT_DEVICE: lambda v: {"device": pointer_to(v)},
    lib.TN_ARGUMENT_GENERATOR: lambda v: {"generator": _state_of(v)},
}


def _argument(kind: int, value: Any, beside: Array | None) -> dict[str, Any]:
    if value is None and kind != lib.TN_ARGUMENT_DEVICE:
        return {"kind": lib.TN_ARGUMENT_ABSENT}
    if kind == lib.TN_ARGUMENT_TENSOR:
        return {"kind": kind, "tensor": scalar(value) if beside is None else operand(value, beside)}
    return {"kind": kind, **_FIELDS[kind](value)}


def _parameter(declared: Any) -> Parameter:
    """What says where and how a new array is made is given by keyword. None is the default."""
    by_keyword = declared.kind in (lib.TN_ARGUMENT_DEVICE, lib.TN_ARGUMENT_GENERATOR) or (
        declared.kind == lib.TN_ARGUMENT_DTYPE and declared.optional
    )
    optional = declared.optional or declared.kind == lib.TN_ARGUMENT_DEVICE
    kind = Parameter.KEYWORD_ONLY if by_keyword else Parameter.POSITIONAL_OR_KEYWORD
    return Parameter(text(declared.name), kind, default=None if optional else Parameter.empty)


def _function(operation: Any) -> Callable[..., Any]:
    declared = [operation.parameters[i] for i in range(operation.parameter_count)]
    kinds = {text(parameter.name): parameter.kind for parameter in declared}
    signature = Signature(sorted(map(_parameter, declared), key=lambda parameter: parameter.kind))
    needs_array = lib.TN_ARGUMENT_TENSOR in kinds.values() and "device" not in kinds

    def apply(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        beside = next((value for value in given.values() if isinstance(value, Array)), None)
        if needs_array and beside is None:
            raise TypeError(f"{apply.__name__} needs a tensorcl array")
        arguments = [_argument(kind, given.get(name), beside) for name, kind in kinds.items()]
        results = wrap_list(lib.tn_apply_list, operation, arguments, len(arguments))
        return results if operation.gives_list else results[0]

    apply.__name__ = apply.__qualname__ = text(operation.name)
    apply.__doc__ = f"tn_{apply.__name__} of the C library."
    apply.__dict__["__signature__"] = signature
    return apply


def functions() -> Iterator[Callable[..., Any]]:
    return map(_function, takewhile(bool, map(lib.tn_operation_get, count())))
