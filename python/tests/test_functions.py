"""Every other function of the standard against array-api-strict, on drawn arrays and arguments."""

import inspect
from types import SimpleNamespace

import array_api_strict as strict
import numpy as np
import pytest
import tensorcl
from hypothesis import given
from hypothesis import strategies as st
from samples import ALL, FLOATS, INTEGERS, NUMBERS, SEEDS, SIZES, assert_same, sample
from test_elementwise import NAMES


def flat(xp, x):
    return xp.reshape(x, (-1,))


def reduction(name, **more):
    return lambda xp, x, a: getattr(xp, name)(x, axis=a.axes, keepdims=a.flag, **more)


def along(name):
    return lambda xp, x, a: getattr(xp, name)(x, axis=a.axis, keepdims=a.flag)


def created(name, *args, **kwargs):
    return lambda xp, x, a: getattr(xp, name)(*args, dtype=x.dtype, **kwargs)


def wrapped(xp, x, a):
    """Indices along the axis, negative ones too."""
    size = x.shape[a.axis]
    return xp.astype(xp.argsort(x, axis=a.axis), xp.int32) * 3 % (2 * size) - size


def assigned(xp, x, key, value):
    x = xp.asarray(x, copy=True)
    x[key] = value
    return x


def distinct(name):
    """array-api-strict may give the values in any order, and either zero."""

    def call(xp, x, a):
        found = getattr(xp, name)(x)
        values = getattr(found, "values", found)
        order = xp.argsort(values)
        fields = getattr(found, "_asdict", dict)()
        if "inverse_indices" in fields:
            assert found.inverse_indices.shape == x.shape
            return xp.take(values, flat(xp, found.inverse_indices))
        return [xp.take(part, order) for part in fields.values() or [values]]

    return call


MOVES = {
    "asarray": lambda xp, x, a: xp.asarray(x, copy=True),
    "from_dlpack": lambda xp, x, a: xp.from_dlpack(x),
    "broadcast_to": lambda xp, x, a: xp.broadcast_to(x, (2, *x.shape)),
    "broadcast_arrays": lambda xp, x, a: xp.broadcast_arrays(x[:, None, ...], x[None, ...]),
    "concat": lambda xp, x, a: xp.concat([x] * a.count + [xp.flip(x)], axis=a.optional_axis),
    "stack": lambda xp, x, a: xp.stack([x, xp.flip(x)], axis=a.axis),
    "unstack": lambda xp, x, a: xp.unstack(x, axis=a.axis)[-2:],
    "expand_dims": lambda xp, x, a: xp.expand_dims(x, axis=a.axis),
    "squeeze": lambda xp, x, a: xp.squeeze(x[None, ..., None], axis=(0, -1)),
    "flip": lambda xp, x, a: xp.flip(x, axis=a.axes),
    "moveaxis": lambda xp, x, a: xp.moveaxis(x, a.axis, 0),
    "permute_dims": lambda xp, x, a: xp.permute_dims(x, a.order),
    "matrix_transpose": lambda xp, x, a: (xp.matrix_transpose(x), x.mT),
    "reshape": lambda xp, x, a: xp.reshape(x, x.shape[::-1]),
    "repeat": lambda xp, x, a: xp.repeat(x, a.count, axis=a.optional_axis),
    "repeat each": lambda xp, x, a: xp.repeat(x, xp.arange(x.shape[a.axis]) % 3, axis=a.axis),
    "roll": lambda xp, x, a: xp.roll(x, a.offset, axis=a.axes),
    "tile": lambda xp, x, a: xp.tile(x, (a.count, 1, 2)),
    "tril": lambda xp, x, a: xp.tril(x, k=a.offset),
    "triu": lambda xp, x, a: xp.triu(x, k=a.offset),
    "meshgrid": lambda xp, x, a: xp.meshgrid(
        xp.ones(2, dtype=x.dtype), flat(xp, x), indexing="xy" if a.flag else "ij"
    ),
    "where": lambda xp, x, a: xp.where(x == xp.flip(x), x, xp.zeros_like(x)),
    "nonzero": lambda xp, x, a: xp.nonzero(x),
    "count_nonzero": reduction("count_nonzero"),
    "any": reduction("any"),
    "all": reduction("all"),
    "zeros_like": lambda xp, x, a: xp.zeros_like(x),
    "ones_like": lambda xp, x, a: xp.ones_like(x, dtype=xp.int8),
    "full_like": lambda xp, x, a: xp.full_like(x, True),
    "empty_like": lambda xp, x, a: xp.zeros_like(xp.empty_like(x)),
    "zeros": created("zeros", (2, 3)),
    "ones": created("ones", 4),
    "full": created("full", (), True),
    "empty": created("empty", (0, 2)),
    "eye": created("eye", 3, 5, k=-1),
    "slices": lambda xp, x, a: x[(*a.slices, None)],
    "assign slices": lambda xp, x, a: assigned(xp, x, a.slices, xp.flip(x[a.slices])),
    "mask": lambda xp, x, a: x[x != xp.flip(x)],
    "assign mask": lambda xp, x, a: assigned(xp, x, x != xp.flip(x), xp.ones((), dtype=x.dtype)),
}
ORDERED = {
    "sort": lambda xp, x, a: xp.sort(x, axis=a.axis, descending=a.flag),
    "argsort": lambda xp, x, a: xp.argsort(x, axis=a.axis, descending=a.flag),
    "searchsorted": lambda xp, x, a: xp.searchsorted(
        flat(xp, x), xp.flip(x), side="left" if a.flag else "right", sorter=xp.argsort(flat(xp, x))
    ),
    "clip": lambda xp, x, a: xp.clip(x, 1, xp.maximum(xp.flip(x), 1) if a.flag else None),
    "diff": lambda xp, x, a: xp.diff(x, axis=a.axis, n=a.count + 1, prepend=x if a.flag else None),
    "unique_values": distinct("unique_values"),
    "unique_counts": distinct("unique_counts"),
    "unique_inverse": distinct("unique_inverse"),
    "unique_all": distinct("unique_all"),
}
NOT_EMPTY = {
    "max": reduction("max"),
    "min": reduction("min"),
    "argmax": along("argmax"),
    "argmin": along("argmin"),
    "take": lambda xp, x, a: xp.take(x, flat(xp, wrapped(xp, x, a))[::7], axis=a.axis),
    "take_along_axis": lambda xp, x, a: xp.take_along_axis(x, wrapped(xp, x, a), axis=a.axis),
    "integers": lambda xp, x, a: x[-1, ..., 0],
    "integer arrays": lambda xp, x, a: x[tuple(xp.arange(5) % n - 1 for n in x.shape)],
}
SUMS = {
    "sum": reduction("sum"),
    "sum as": lambda xp, x, a: xp.sum(x, axis=a.axes, dtype=xp.float64),
    "prod": lambda xp, x, a: xp.prod(xp.sign(x), axis=a.axes, keepdims=a.flag),
    "cumulative_sum": lambda xp, x, a: xp.cumulative_sum(x, axis=a.axis, include_initial=a.flag),
    "cumulative_prod": lambda xp, x, a: xp.cumulative_prod(
        xp.sign(x), axis=a.axis, include_initial=a.flag
    ),
    "astype": lambda xp, x, a: [xp.astype(x, to) for to in (xp.bool, xp.int8, xp.float32)],
    "vecdot": lambda xp, x, a: xp.vecdot(x, xp.flip(x), axis=-1),
    "arange": created("arange", 9, 2, -3),
}
PRODUCTS = {
    "matmul": lambda xp, x, a: (xp.matmul(x, x.mT), x.mT @ x),
    "tensordot": lambda xp, x, a: xp.tensordot(x, x, axes=((a.axis,), (a.axis,))),
}
ROUNDED = {
    "mean": reduction("mean"),
    "var": reduction("var"),
    "std": reduction("std", correction=0.5),
    "linspace": lambda xp, x, a: xp.linspace(1, 3, x.size, dtype=x.dtype, endpoint=a.flag),
}
# The functions, their dtypes, whether they get special values, whether empty arrays, and ulps.
CASES = {
    name: (call, *settings)
    for calls, *settings in [
        (MOVES, ALL, True, True, 0),
        (ORDERED, NUMBERS, True, True, 0),
        (NOT_EMPTY, NUMBERS, True, False, 0),
        (SUMS, NUMBERS, False, True, 0),
        (PRODUCTS, [*INTEGERS, "float32"], False, True, 0),
        (ROUNDED, FLOATS, False, False, 64),
    ]
    for name, call in calls.items()
}


@st.composite
def arguments(draw, shape):
    axes = st.integers(-len(shape), len(shape) - 1)
    several = st.lists(axes, unique_by=lambda axis: axis % len(shape), min_size=1).map(tuple)
    return SimpleNamespace(
        axis=draw(axes),
        optional_axis=draw(axes | st.none()),
        axes=draw(several | axes | st.none()),
        order=tuple(draw(st.permutations(range(len(shape))))),
        slices=tuple(draw(st.slices(size)) if size else slice(None) for size in shape),
        flag=draw(st.booleans()),
        count=draw(st.sampled_from([2, 1, 0, 5])),
        offset=draw(st.integers(-6, 6)),
    )


def parts(result):
    return list(result) if isinstance(result, list | tuple) else [result]


@pytest.mark.parametrize("name", CASES)
@given(data=st.data(), seed=SEEDS)
def test_function(name, data, seed):
    call, dtypes, special, may_be_empty, ulps = CASES[name]
    sizes = st.one_of(SIZES, SIZES, SIZES, st.just(0)) if may_be_empty else SIZES
    shape = tuple(data.draw(st.lists(sizes, min_size=2, max_size=3)))
    host = sample(seed, shape, data.draw(st.sampled_from(dtypes)), special)
    drawn = data.draw(arguments(shape))
    ours, theirs = (parts(call(xp, xp.asarray(host), drawn)) for xp in (tensorcl, strict))
    for got, wanted in zip(ours, theirs, strict=True):
        assert_same(got, np.from_dlpack(wanted), ulps, signed_zeros=name in MOVES)


def test_the_namespace_is_complete_and_all_of_it_is_tested():
    with strict.ArrayAPIStrictFlags(api_version="2024.12"):
        functions = {
            name: getattr(strict, name) for name in strict.__all__ if hasattr(strict, name)
        }
    later = {"broadcast_shapes", "isin"}
    elsewhere = {
        "can_cast",
        "finfo",
        "iinfo",
        "isdtype",
        "result_type",
        "imag",
        "__array_namespace_info__",
    }
    for name, theirs in functions.items():
        if inspect.isfunction(theirs) and "array_api_strict" not in name and name not in later:
            assert name in {*CASES, *NAMES, *elsewhere}
            ours = inspect.signature(getattr(tensorcl, name)).parameters
            for parameter in inspect.signature(theirs).parameters.values():
                if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
                    assert parameter.name in ours, name
