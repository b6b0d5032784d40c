"""Each elementwise function and operator against array-api-strict, at every pair of special values."""

import operator

import array_api_strict as strict
import numpy as np
import pytest
import tensorcl
from samples import ALL, BITS, FLOATS, INTEGERS, NUMBERS, assert_same, special_values

# Ours are within OpenCL's limits, and NumPy's have a few ulps of their own.
FUNCTIONS = [
    ("abs negative positive square sign floor ceil round trunc conj real", 1, NUMBERS, 0),
    ("isfinite isinf isnan", 1, NUMBERS, 0),
    ("signbit", 1, FLOATS, 0),
    ("bitwise_invert", 1, BITS, 0),
    ("logical_not", 1, ["bool"], 0),
    ("acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh", 1, FLOATS, 8),
    ("exp expm1 log log1p log2 log10 sqrt reciprocal", 1, FLOATS, 6),
    ("add subtract multiply remainder maximum minimum", 2, NUMBERS, 0),
    ("greater greater_equal less less_equal", 2, NUMBERS, 0),
    ("equal not_equal", 2, ALL, 0),
    ("floor_divide", 2, NUMBERS, 3),
    ("bitwise_and bitwise_or bitwise_xor", 2, BITS, 0),
    ("bitwise_left_shift bitwise_right_shift", 2, INTEGERS, 0),
    ("logical_and logical_or logical_xor", 2, ["bool"], 0),
    ("copysign nextafter", 2, FLOATS, 0),
    ("divide atan2 hypot", 2, FLOATS, 8),
    ("logaddexp", 2, FLOATS, 16),
    ("pow", 2, NUMBERS, 16),
]
NAMES = [name for names, *_ in FUNCTIONS for name in names.split()]
FREE_ZEROS = ("maximum", "minimum", "sign")  # the standard leaves their sign open


def operands(name, arity, dtype):
    values = special_values(dtype)
    x, y = np.meshgrid(values, values)
    if dtype in INTEGERS and (name == "pow" or "shift" in name):
        y = np.maximum(y, 0)  # the standard has no answer for a negative one
    return (x, y)[:arity]


@pytest.mark.parametrize("dtype", ALL)
def test_functions(dtype):
    results = []
    for names, arity, dtypes, ulps in FUNCTIONS:
        for name in names.split() if dtype in dtypes else ():
            inputs = operands(name, arity, dtype)
            got = getattr(tensorcl, name)(*map(tensorcl.asarray, inputs))
            results.append((name, got, getattr(strict, name)(*map(strict.asarray, inputs)), ulps))
    tensorcl.eval(*(got for _, got, _, _ in results))
    for name, got, wanted, ulps in results:
        print(name)
        assert_same(got, np.from_dlpack(wanted), ulps, signed_zeros=name not in FREE_ZEROS)


@pytest.mark.parametrize(
    ("names", "dtype", "number"),
    [
        ("add sub mul truediv floordiv mod pow lt le gt ge eq ne", "float32", 2.0),
        ("add sub mul floordiv mod pow and_ or_ xor lshift rshift lt eq", "int16", 3),
        ("and_ or_ xor eq", "bool", True),
    ],
)
def test_operators(names, dtype, number):
    def forms(xp):
        x, y = (xp.asarray(np.array(values, dtype)) for values in ([1, 2, 4], [3, 0, 1]))
        for name in names.split():
            plain = getattr(operator, name)
            in_place = getattr(operator, f"i{name.rstrip('_')}", plain)
            yield from (plain(x, y), plain(x, number), plain(number, x))
            yield in_place(xp.asarray(x, copy=True), y)

    ours = list(forms(tensorcl))
    tensorcl.eval(*ours)
    for got, wanted in zip(ours, forms(strict), strict=True):
        assert_same(got, np.from_dlpack(wanted), ulps=16)


@pytest.mark.parametrize("left", ALL)
def test_dtype_questions(left):
    ours, theirs = getattr(tensorcl, left), getattr(strict, left)
    for kind in (
        "bool",
        "integral",
        "signed integer",
        "real floating",
        "complex floating",
        "numeric",
    ):
        assert tensorcl.isdtype(ours, kind) == strict.isdtype(theirs, kind)
    for right in ALL:
        other, their_other = getattr(tensorcl, right), getattr(strict, right)
        assert tensorcl.can_cast(ours, other) == strict.can_cast(theirs, their_other)
        try:
            wanted = strict.result_type(theirs, their_other)
        except TypeError:
            continue
        assert getattr(strict, tensorcl.result_type(ours, other).name) == wanted
        assert (
            tensorcl.ones(1, dtype=ours) * tensorcl.ones(1, dtype=other)
        ).dtype == tensorcl.result_type(ours, other)
    if left != "bool":
        info = "finfo" if left in FLOATS else "iinfo"
        got, wanted = getattr(tensorcl, info)(ours), getattr(strict, info)(theirs)
        assert all(getattr(got, field) == getattr(wanted, field) for field in got._fields[:-1])
        assert tensorcl.result_type(ours, 1) == ours
