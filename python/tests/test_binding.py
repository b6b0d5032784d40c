"""What the binding adds: conversions, exceptions, ownership and the calls outside the standard."""

import array
import copy
import inspect
import pickle
import threading
import time

import numpy as np
import pytest
import tensorcl as tc
from samples import assert_same


@pytest.mark.parametrize(
    ("given", "dtype", "values"),
    [
        (1.5, tc.float32, 1.5),
        ([True, False], tc.bool, [True, False]),
        ([[1, 2]], tc.int64, [[1, 2]]),
        ([1, 0.5], tc.float32, [1, 0.5]),
        ([], tc.float32, []),
        (np.float64(0.1), tc.float64, 0.1),
        ([np.ones(1)], tc.float64, [[1]]),
        (np.arange(6, dtype=">i2").reshape(2, 3).T[::-1], tc.int16, [[2, 5], [1, 4], [0, 3]]),
        (array.array("B", [7]), tc.uint8, [7]),
    ],
)
def test_asarray(given, dtype, values):
    x = tc.asarray(given)
    assert (x.dtype, x.tolist()) == (dtype, values)


def test_asarray_with_a_dtype_loses_nothing():
    assert tc.asarray([2**64 - 1], dtype=tc.uint64).tolist() == [2**64 - 1]
    assert float(tc.asarray(0.1, dtype=tc.float64)) == 0.1
    assert float(tc.asarray(10**30, dtype=tc.float64)) == 1e30
    assert tc.asarray([1.001, 3], dtype=tc.bfloat16).tolist() == [1, 3]
    assert float(tc.ones((), dtype=tc.float64) * 10**30) == 1e30


@pytest.mark.parametrize(
    ("call", "exception", "message"),
    [
        (lambda x: x + x.T, ValueError, r"add: the shapes \[2, 3\] and \[3, 2\]"),
        (lambda x: x & x, TypeError, "not defined for f32"),
        (lambda x: x + "1", TypeError, "unsupported operand"),
        (lambda x: tc.add(x, None), TypeError, "NoneType"),
        (lambda x: tc.exp([1.0]), TypeError, "not list"),
        (lambda x: tc.sum(x, axis=2), np.exceptions.AxisError, "has no axis 2"),
        (lambda x: x[2], IndexError, "index 2 is out of range"),
        (lambda x: x[0, 0, 0], IndexError, "too many indices"),
        (lambda x: x[0.5], IndexError, "float is not an index"),
        (lambda x: x[[5]].tolist(), IndexError, "out of range"),
        (lambda x: tc.astype(x, tc.int8) + 300, OverflowError, "300 does not fit in i8"),
        (lambda x: tc.asarray([300], dtype=tc.int8), OverflowError, "300"),
        (lambda x: tc.asarray([1j]), TypeError, "complex"),
        (lambda x: tc.asarray([[1], []]), ValueError, "inhomogeneous"),
        (lambda x: tc.zeros((1,) * 9), ValueError, "0 to 8, not 9"),
        (lambda x: tc.zeros(1, dtype="float32"), TypeError, "expected a dtype"),
        (lambda x: tc.zeros(1, device="no such"), RuntimeError, "no device matches"),
        (lambda x: tc.eval(tc.zeros(2**50)), MemoryError, "past the limit"),
        (lambda x: tc.load_npy("absent.npy"), OSError, "absent.npy"),
        (lambda x: tc.chunk(x, 0), ValueError, "at least 1"),
        (lambda x: tc.topk(x), TypeError, "'k'"),
        (lambda x: bool(x), ValueError, "not one number"),
        (lambda x: x.__iadd__(tc.astype(x, tc.float64)), TypeError, "float32 cannot become"),
        (lambda x: x[0].__iadd__(x), ValueError, "cannot become"),
        (lambda x: np.asarray(x, copy=False), ValueError, "without a copy"),
    ],
)
def test_errors(call, exception, message):
    with pytest.raises(exception, match=message):
        call(tc.ones((2, 3)))


HOST = np.arange(120).reshape(2, 3, 4, 5)
MASK = HOST[0, :, :, 0] % 3 == 0


@pytest.mark.parametrize(
    "key",
    [
        (),
        np.s_[1, None, ..., ::-2],
        np.s_[-(10**30) : 10**30],
        np.s_[:, [2, 0], [[1], [-1]]],
        np.s_[[1, 0], :, [3, 3]],
        np.s_[0, :, [1, 2]],
        np.s_[:, 1, [1, 2], None],
        np.s_[:, [0], ..., [1], :],
        np.s_[:, MASK],
        np.s_[1, MASK, 2:4],
        np.s_[..., True],
        np.s_[False, 0],
        np.s_[[]],
    ],
)
def test_numpy_indexing(key):
    x = tc.asarray(HOST)
    assert_same(x[key], HOST[key])
    wanted = HOST.copy()
    wanted[key] = x[key] = -1 - np.arange(HOST[key].size).reshape(HOST[key].shape)
    assert_same(x, wanted)


def test_a_write_changes_one_array_and_is_made_in_place():
    x = tc.asarray([1, 2, 3])
    others = [x[:], tc.asarray(x, copy=True), copy.copy(x), copy.deepcopy(x)]
    alias = tc.asarray(x)
    x[0] = 9
    x += 1
    assert alias.tolist() == [10, 3, 4]
    assert all(other.tolist() == [1, 2, 3] for other in others)
    copies = tc.stats()["forced_copies"]
    x[1:] = 0
    assert x.tolist() == [10, 0, 0]
    assert tc.stats()["forced_copies"] == copies


def test_memory_goes_with_the_last_reference():
    before = tc.stats()["bytes_in_use"]
    pieces = tc.unstack(tc.asarray(np.ones((20, 1000))))
    assert len(pieces) == 20
    assert tc.stats()["bytes_in_use"] > before
    del pieces
    assert tc.stats()["bytes_in_use"] == before


def test_fusion_and_counters():
    def launches():
        before = tc.stats()["launches"]
        tc.eval(tc.exp(x) * 2 + 1)
        tc.synchronize()
        return tc.stats()["launches"] - before

    x = tc.asarray([1.0, 2.0])
    with tc.fusion(False):
        assert launches() == 3
    assert launches() == 1
    assert {"launches", "compiles", "peak_bytes"} <= tc.stats().keys()
    assert "1 kernel" in tc.explain(x + 1)
    assert tc.graphviz(x + 1).startswith("digraph")


def test_other_threads_run_during_a_wait():
    def read():
        order.append("reading")
        np.asarray(slow)
        order.append("read")

    order = []
    slow = tc.sum(tc.sin(tc.arange(2.0**29)))
    thread = threading.Thread(target=read)
    thread.start()
    while not order:
        time.sleep(0)
    for _ in range(20):
        time.sleep(0)  # gives the reader every chance to take the GIL and keep it
    order.append("ran")
    thread.join()
    assert order == ["reading", "ran", "read"]


def test_the_other_operations():
    x = tc.asarray([3.0, 1.0, 2.0])
    values, places = tc.topk_with_indices(x, 2)
    assert (values.tolist(), places.tolist()) == ([3, 2], [0, 2])
    assert tc.scatter(x, tc.asarray([1, 1]), 5, axis=0, mode="add").tolist() == [3, 11, 2]
    assert tc.pad(x, 1, 0, value=7).tolist() == [7, 3, 1, 2]
    assert tc.slice_assign(x, slice(1, None), 0).tolist() == [3, 0, 0]
    assert [part.size for part in tc.split(x, [1, 2])] == [1, 2]
    assert tc.add_n([x, x]).tolist() == [6, 2, 4]
    assert tc.imag(x).tolist() == [0, 0, 0]
    assert str(inspect.signature(tc.softmax)) == "(x, axis=None)"
    generator = tc.Generator(1)
    saved = pickle.loads(pickle.dumps(generator))
    draws = [
        tc.random_uniform(4, 0, 99, generator=g, dtype=tc.int8)
        for g in (generator, generator, saved)
    ]
    assert draws[0].tolist() == draws[2].tolist() != draws[1].tolist()


def test_python_and_numpy_protocols(tmp_path):
    x = tc.asarray([[1, 2], [3, 4]], dtype=tc.float16)
    assert repr(x) == "Array([[1, 2],\n       [3, 4]], dtype=float16)"
    assert f"{x[0, 1]:.1f}" == "2.0"
    assert [len(x), *(row.tolist() for row in x)] == [2, [1, 2], [3, 4]]
    assert "abc"[tc.asarray(1)] == "b"
    assert isinstance(np.ones(2, np.float16) + x, tc.Array)
    tc.save_npy(x, tmp_path / "x.npy")
    np.save(tmp_path / "y.npy", np.asfortranarray(np.load(tmp_path / "x.npy")))
    for same in (
        np.from_dlpack(x),
        tc.from_dlpack(np.asarray(x)),
        pickle.loads(pickle.dumps(x)),
        tc.load_npy(tmp_path / "y.npy"),
    ):
        assert_same(same, x)


def test_devices_and_inspection():
    info = tc.__array_namespace_info__()
    x = tc.ones(1)
    assert x.__array_namespace__(api_version="2024.12") is tc
    assert x.device == info.default_device()
    assert info.devices() == tc.devices()
    for device in tc.devices():
        assert x.to_device(device).device == tc.zeros(1, device=device).device == device
    assert info.capabilities()["max dimensions"] == 8
    assert info.dtypes(kind="bool") == {"bool": tc.bool}
    assert info.default_dtypes()["real floating"] == x.dtype
