"""Each rule against central differences in f64, along random directions."""

import threading

import numpy as np
import pytest
import tensorcl as tc

pytestmark = pytest.mark.skipif(not tc.asarray(0).device.has_float64, reason="no f64")

STEP = 1e-6
AT = [2, 0, 2, 1, 2]


def at(*shape):
    return tc.asarray(np.resize(AT, shape))


def second_device():
    default = tc.asarray(0).device
    return tc.partition(default, 2)[1] if default.type == "cpu" else default


def elementwise(names):
    """Several to a kernel, each with a weight of its own."""
    return lambda *xs: sum((i + 1) * getattr(tc, name)(*xs) for i, name in enumerate(names.split()))


def with_zeros(x):
    """Exactly 0 at the start, in one place of a row and in two of the next, and yet variable."""
    zeros = np.zeros(x.shape, bool)
    zeros[0, 1] = zeros[1, 1] = zeros[1, 3] = True
    return x - tc.asarray(np.where(zeros, sample(x.shape, 0), 0))


def sample(shape, seed):
    return np.random.default_rng(seed).uniform(0.1, 0.9, shape)


M, CUBE, IMAGE = (3, 5), (2, 3, 5), (2, 4, 7, 6)
CASES = {
    "algebra": (elementwise("copy negative square sqrt rsqrt reciprocal"), M),
    "exponentials": (elementwise("exp expm1 log log1p log2 log10 sigmoid erf"), M),
    "circular": (elementwise("sin cos tan asin acos atan"), M),
    "hyperbolic": (lambda x: elementwise("sinh cosh tanh asinh atanh")(x) + tc.acosh(x + 1), M),
    "kinks": (lambda x: elementwise("abs relu sign floor ceil round trunc")(4 * x - 2), M),
    "binary": (elementwise("add subtract multiply divide pow atan2 hypot logaddexp"), M, (5,)),
    "binary_kinks": (
        lambda x, y: elementwise("maximum minimum fmod remainder floor_divide copysign")(
            3 * x - 1, y - 1
        ),
        M,
        (3, 1),
    ),
    "choices": (
        lambda x, y: tc.where(x > y, x**3, tc.clip(y, 0.3, 0.6)) + tc.nextafter(x, y),
        M,
        M,
    ),
    "slices": (lambda x: x[::-1, 1:, ::2] * x[1, :2, None, 3] + tc.flip(x)[..., :2, :3], CUBE),
    "permutations": (lambda x: tc.reshape(tc.permute_dims(x, (2, 0, 1)), (10, 3)) ** 2, CUBE),
    "overlapping_windows": (lambda x: tc.unfold(tc.unfold(x, 2, 3, 2), 3, 5, 1) ** 2, IMAGE),
    "separate_windows": (lambda x: tc.unfold(tc.unfold(x, 2, 2, 2), 3, 2, 3) ** 2, IMAGE),
    "joins": (lambda x, y: tc.concat([x, y * x, x[:, :0], x], axis=1) ** 2, M, M),
    "many_pieces": (lambda x: tc.stack([x * i for i in range(6)], axis=1) ** 2, M),
    "pads": (
        lambda x, v: tc.pad(x, (1, 0), (0, 2), (0, 1), v) * tc.pad(x, (2, -1), (-1, 7)),
        M,
        (),
    ),
    "rolls": (
        lambda x: tc.tile(tc.roll(tc.tril(x), 2, axis=1), (2, 1)) * tc.repeat(x, 2, axis=0),
        M,
    ),
    "slice_assign": (lambda x, y: tc.slice_assign(x, np.s_[1:, ::-2], y) ** 2, M, (3,)),
    "takes": (lambda x: tc.take(x, at(5), axis=0) * tc.take_along_axis(x, at(5, 5), axis=0), M),
    "masks": (lambda x: x[x > 0.5] ** 2, M),
    **{
        f"scatter_{mode}": (
            lambda x, v, mode=mode: tc.scatter(with_zeros(x), at(3, 4), v, 1, mode) ** 2 + x,
            M,
            (3, 4),
        )
        for mode in ("assign", "add", "mul", "min", "max")
    },
    "long_scatter": (
        lambda x, v: tc.select_assign(x, at(140000), v - 0.5, 0, "add"),
        (3,),
        (140000,),
    ),
    "reductions": (lambda x: tc.sum(x, axis=1) * tc.max(x, axis=1) + tc.min(x) * tc.mean(x), CUBE),
    "statistics": (lambda x: tc.var(x, axis=0) + tc.std(x) * tc.logsumexp(x, axis=0), M),
    "prod": (lambda x: tc.prod(with_zeros(x), axis=1), M),
    "cumsum": (lambda x: tc.cumsum(x, 1) * tc.cumsum(x, 0, True, True), M),
    "cumprod": (lambda x: tc.cumprod(with_zeros(x), 1) + tc.cumprod(with_zeros(x), 1, True), M),
    "cummax": (lambda x: tc.cummax(x, 1) + tc.minimum(tc.cummin(x, 1, True, True), 2), M),
    "sorts": (lambda x: tc.sort(x, axis=1)[:, :2] * tc.topk(x, 2), M),
    "matmul": (lambda x, w: tc.tanh(x @ w), (2, 9, 5), (5, 11)),
    "batched_matmul": (lambda w, x: w @ x, (2, 1, 9, 10), (1, 3, 10, 2)),
    "wide_matmul": (lambda w, x: w @ x, (3, 4), (2, 4, 20)),
    "vectors": (lambda x, v: (x @ v) * (v @ v) + tc.vecdot(x, v), M, (5,)),
    "transfers": (lambda x: tc.sin(x.to_device(second_device())).to_device(x.device) * x, M),
    "activations": (lambda x: tc.gelu(x) + tc.gelu(-x, True) * tc.silu(x), M),
    "softmax": (lambda x: tc.softmax(x) + tc.log_softmax(x, 0), M),
    "norms": (lambda x, w, b: tc.layer_norm(x, w, b) * tc.rms_norm(x, w), M, (5,), (5,)),
    "cross_entropy": (lambda x: tc.cross_entropy(x, at(2, 3)), CUBE),
    "attention": (lambda q, k, v: tc.attention(q, k, v, causal=True), (2, 2, 5), CUBE, CUBE),
    "conv": (lambda x, w, b: tc.conv(x, w, b, (2, 1), 1, (1, 2), 2), IMAGE, (6, 2, 3, 2), (6,)),
    "pools": (lambda x: tc.max_pool(x, 2) + tc.avg_pool(x, 3, 2, (0, 1)), IMAGE),
    "second_order": (lambda x: tc.value_and_grad(lambda y: tc.sum(tc.sin(y * x) @ y.T))(x)[1], M),
}


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    function, *shapes = CASES[name]

    def loss(inputs):
        result = function(*inputs)
        return tc.sum(result * tc.asarray(sample(result.shape, 99)))

    inputs = [sample(shape, seed) for seed, shape in enumerate(shapes)]
    _, gradients = tc.value_and_grad(loss)([tc.asarray(x) for x in inputs])
    tc.eval(*gradients)
    for i, gradient in enumerate(gradients):
        assert (gradient.shape, gradient.dtype) == (shapes[i], tc.float64)
        for seed in (50, 51):
            change = STEP * (sample(shapes[i], seed) - 0.5)
            above, below = (
                float(
                    loss(
                        [
                            tc.asarray(x + sign * change if k == i else x)
                            for k, x in enumerate(inputs)
                        ]
                    )
                )
                for sign in (1, -1)
            )
            slope = np.sum(np.asarray(gradient) * change) / STEP
            assert slope == pytest.approx((above - below) / 2 / STEP, rel=1e-5, abs=1e-6)


def gradient_of(function, values, dtype=tc.float32):
    return tc.value_and_grad(function)(tc.asarray(values, dtype=dtype))[1].tolist()


def test_evaluating_in_the_middle_erases_nothing():
    def read_on_the_way(x):
        y = tc.exp(x) * x
        tc.eval(x, y)
        assert float(y[0]) == 0
        return tc.sum(y + y)

    def deep(x):
        for _ in range(3000):
            x = x * 1.0
        return tc.sum(x)

    assert gradient_of(read_on_the_way, [0]) == [2]
    assert gradient_of(deep, [5]) == [1]


def test_another_thread_may_help():
    def threaded(x):
        squares = []
        thread = threading.Thread(target=lambda: squares.append(x * x))
        thread.start()
        thread.join()
        return tc.sum(squares[0])

    assert gradient_of(threaded, [3]) == [6]


def test_constants_and_ties():
    same = tc.asarray([3.0])
    assert tc.value_and_grad(lambda x: tc.sum(x * same))(same)[1].tolist() == [3]
    assert gradient_of(lambda x: tc.sum(x * tc.stop_gradient(x)), [3]) == [3]
    assert gradient_of(lambda x: tc.sum(same), [3, 4]) == [0, 0]
    assert gradient_of(tc.max, [1, 7, 7], tc.float16) == [0, 0.5, 0.5]
    assert gradient_of(lambda x: tc.sum(tc.astype(x, tc.float64) ** 2), [3]) == [6]
    assert gradient_of(lambda x: tc.sum(x**0 + tc.relu(x)), [0]) == [0]


def test_structures_and_failures():
    one = tc.ones(1)
    value, gradients = tc.value_and_grad(lambda p, k: k * p["a"][0] * p["b"])(
        {"a": [one], "b": one}, 4
    )
    assert (value.tolist(), gradients["a"][0].tolist(), gradients["b"].tolist()) == ([4], [4], [4])
    with pytest.raises(ZeroDivisionError):
        tc.value_and_grad(lambda x: 1 // 0)(one)
    with pytest.raises(ValueError, match=r"one float, not f32\[2\]"):
        gradient_of(tc.exp, [1, 2])
    with pytest.raises(TypeError, match="parameter 0 has to be a tensor of floats"):
        gradient_of(tc.sum, [1], tc.int32)
    with pytest.raises(IndexError, match="cross_entropy"):
        gradient_of(lambda x: tc.cross_entropy(x, tc.asarray(2)), [1, 2])


def test_reading_the_value_first_repeats_no_product():
    x = tc.asarray(sample((20, 20), 0))
    before = tc.stats()["generated_products"]
    value, gradient = tc.value_and_grad(lambda w: tc.sum(tc.gelu(x @ w) @ x))(x)
    tc.eval(value)
    tc.eval(gradient)
    assert tc.stats()["generated_products"] - before == 4
