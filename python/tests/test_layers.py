"""The layers against their definitions, and safetensors against its own package."""

import itertools

import numpy as np
import pytest
import safetensors.numpy
import scipy.special
import tensorcl as tc


def sample(*shape):
    return np.random.default_rng(len(shape) + shape[-1]).normal(size=shape).astype("f4")


def assert_close(got, wanted):
    assert (got.shape, got.dtype) == (wanted.shape, tc.float32)
    np.testing.assert_allclose(np.asarray(got), wanted, rtol=1e-4, atol=1e-5)


def test_activations_and_norms():
    x, w, b = sample(3, 40), sample(40), sample(1, 40)[0]
    tx, tw, tb = map(tc.asarray, (x, w, b))
    assert_close(tc.gelu(tx), x * scipy.special.ndtr(x))
    inner = np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)
    assert_close(tc.gelu(tx, approximate=True), x / 2 * (1 + np.tanh(inner)))
    assert_close(tc.silu(tx), x * scipy.special.expit(x))
    mean, variance = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    assert_close(tc.layer_norm(tx, tw, tb), (x - mean) / np.sqrt(variance + 1e-5) * w + b)
    assert_close(tc.rms_norm(tx, epsilon=0.5), x / np.sqrt(variance + mean**2 + 0.5))


def test_cross_entropy_and_attention():
    logits, labels = 1000 * sample(4, 9), np.array([0, 8, 3, 3], "u1")
    logits[0, 1] = -np.inf
    wanted = -scipy.special.log_softmax(logits, -1)[range(4), labels]
    assert_close(tc.cross_entropy(tc.asarray(logits), tc.asarray(labels)), wanted)
    q, k, v = sample(2, 3, 8), sample(2, 5, 8)[::-1], sample(2, 5, 6)
    seen = np.tri(3, 5, 2, dtype=bool)
    wanted = scipy.special.softmax(np.where(seen, q @ k.mT / np.sqrt(8), -np.inf), -1) @ v
    q, k, v = map(tc.asarray, (q, k, v))
    assert_close(tc.attention(q, k, v, causal=True), wanted)
    assert_close(tc.attention(q, k, v, tc.asarray(seen)), wanted)


def taps(x, window, stride, padding, dilation, filling):
    """For each place in the window, the elements that it meets."""
    x = np.pad(x, [(0, 0), (0, 0), *((p, p) for p in padding)], constant_values=filling)
    for place in itertools.product(*map(range, window)):
        spans = zip(place, window, stride, dilation, x.shape[2:], strict=True)
        yield (
            (..., *place),
            x[(..., *(slice(i * d, n - (w - 1 - i) * d, s) for i, w, s, d, n in spans))],
        )


@pytest.mark.parametrize(
    ("size", "window", "stride", "padding", "dilation", "groups"),
    [
        ((37,), (5,), (2,), (3,), (2,), 1),
        ((9, 20), (3, 3), (1, 1), (1, 1), (1, 1), 1),
        ((9, 8), (2, 3), (3, 2), (0, 1), (2, 1), 2),
        ((4, 5, 6), (2, 1, 3), (1, 2, 1), (0, 0, 0), (1, 1, 1), 4),
    ],
)
def test_conv(size, window, stride, padding, dilation, groups):
    x, w, b = sample(2, 4, *size), sample(8, 4 // groups, *window), sample(8)
    dense = np.zeros((8, 4, *window))
    for o in range(8):
        first = o // (8 // groups) * w.shape[1]
        dense[o, first : first + w.shape[1]] = w[o]
    wanted = b.reshape(-1, *[1] * len(size)) + sum(
        np.einsum("oc,bc...->bo...", dense[place], met)
        for place, met in taps(x, window, stride, padding, dilation, 0)
    )
    assert_close(tc.conv(*map(tc.asarray, (x, w, b)), stride, padding, dilation, groups), wanted)


@pytest.mark.parametrize(("window", "stride", "padding"), [(2, 2, 0), (3, 2, 1)])
def test_pools(window, stride, padding):
    x = sample(2, 3, 9, 40) - 3
    for pool, combine, filling in (tc.max_pool, np.max, -np.inf), (tc.avg_pool, np.mean, 0):
        met = dict(taps(x, [window] * 2, [stride] * 2, [padding] * 2, [1, 1], filling)).values()
        assert_close(pool(tc.asarray(x), window, stride, padding), combine(list(met), axis=0))


def test_layers_name_what_does_not_fit():
    x = tc.ones((1, 4, 3, 3))
    with pytest.raises(ValueError, match=r"weights of \[2, 3, 1, 1\] in 1 groups"):
        tc.conv(x, tc.ones((2, 3, 1, 1)))
    with pytest.raises(ValueError, match=r"a window of \[4, 4\]"):
        tc.max_pool(x, 4)
    with pytest.raises(ValueError, match=r"labels of \[3\]"):
        tc.cross_entropy(x, tc.ones(3, dtype=tc.int32))


def test_safetensors_round_trip(tmp_path):
    path = tmp_path / "x.safetensors"
    arrays = {
        name: np.arange(6).reshape(2, 3).astype(name)
        for name in ["?", "i1", "u2", "f2", "f4", "i8"]
    }
    arrays |= {'a "name" \\ é\n': np.array(7, "f4"), "empty": np.zeros((0, 3), "u4")}
    safetensors.numpy.save_file(arrays, path, metadata={"format": "np"})
    tc.save_safetensors(tc.load_safetensors(path), path)
    loaded = safetensors.numpy.load_file(path)
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)
