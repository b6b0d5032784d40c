"""Arrays to test with, and comparing results."""

import numpy as np
from hypothesis import strategies as st

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float32", "float64"]
NUMBERS = FLOATS + INTEGERS
BITS = [*INTEGERS, "bool"]
ALL = [*NUMBERS, "bool"]

SIZES = st.sampled_from([3, 2, 5, 1, 4, 16, 17, 33])
SEEDS = st.integers(0, 2**32)


def special_values(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        wanted = [0, 1, -1, 2, -7, 7, 63, 64, limits.min, limits.max, limits.max - 1]
        return np.array([value for value in wanted if limits.min <= value <= limits.max], dtype)
    limits = np.finfo(dtype)
    positive = [0, 0.5, 1, 1.5, 2, 2.5, 7, 1e4, limits.smallest_normal, limits.max, np.inf]
    return np.array([*positive, *(-float(value) for value in positive), np.nan], dtype)


def sample(seed, shape, dtype, special=False):
    """Small numbers, whose sums are exact; with `special`, a quarter are replaced."""
    random = np.random.default_rng(seed)
    low = 0 if dtype in UNSIGNED else -9
    values = random.integers(0, 2, shape) if dtype == "bool" else random.integers(low, 10, shape)
    values = np.asarray(values / 4 if "float" in dtype else values).astype(dtype)
    if special:
        replaced = random.random(shape) < 0.25
        values = np.where(replaced, random.choice(special_values(dtype), shape), values)
    return values


def assert_same(got, wanted, ulps=0, signed_zeros=True):
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    if ulps and got.dtype.kind == "f":
        limits = np.finfo(got.dtype)
        tolerance = {
            "rtol": ulps * float(limits.eps),
            "atol": ulps * float(limits.smallest_subnormal),
        }
        np.testing.assert_allclose(got, wanted, **tolerance)
    else:
        np.testing.assert_array_equal(got, wanted)
    if signed_zeros and got.dtype.kind == "f":
        zeros = (wanted == 0) & (got == 0)
        np.testing.assert_array_equal(np.signbit(got[zeros]), np.signbit(wanted[zeros]))
