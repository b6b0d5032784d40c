"""Matrix products of random shapes, views and epilogues. Small whole numbers make them exact."""

import numpy as np
import tensorcl as tc
from hypothesis import given, settings
from hypothesis import strategies as st

SIDES = st.one_of(st.integers(1, 20), st.integers(1, 200), st.sampled_from([64, 256, 900, 2100]))
EPILOGUES = [
    lambda xp, y, r: y,
    lambda xp, y, r: xp.maximum(y + r[..., :1, :], 0) * 2 + r,
    lambda xp, y, r: xp.astype(y * r[..., :1], xp.int16),
    lambda xp, y, r: xp.reshape(y, (-1,)) - xp.reshape(xp.matrix_transpose(r), (-1,)),
    lambda xp, y, r: y - xp.max(y, axis=-1, keepdims=True),
    lambda xp, y, r: y + y[..., ::-1, :],
]


def operand(draw, shape, dtype):
    """The same view of the same values, in NumPy and on the device."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 1, -1, 2, 0])) for _ in shape]
    margin = draw(st.sampled_from([0, 3]))
    stored = [shape[i] * abs(steps[i]) + margin * (i > 1) or 1 for i in order]
    values = np.random.default_rng(len(stored)).integers(-2, 3, stored).astype(dtype)
    cut = tuple(slice(None, None, step or 1) for step in steps)
    trim = tuple(slice(-n if step else -1, None) for n, step in zip(shape, steps, strict=True))
    back = tuple(map(int, np.argsort(order)))
    return [
        xp.broadcast_to(xp.permute_dims(xp.asarray(values), back)[cut][trim], shape)
        for xp in (np, tc)
    ]


@settings(max_examples=max(settings.default.max_examples, 12))
@given(st.data())
def test_random_product(data):
    draw = data.draw
    m, k, n = draw(st.tuples(SIDES, SIDES, SIDES).filter(lambda sides: np.prod(sides) < 1e8))
    batch = draw(st.sampled_from([(1, 1), (1, 1), (1, 3), (2, 3)]))
    dtype = draw(st.sampled_from(["f4", "f4", "f4", "f8", "i4"]))
    a = operand(draw, (*batch, m, k), dtype)
    b = operand(
        draw,
        (*draw(st.sampled_from([batch, (1, 1), (batch[0], 1)])), k, n),
        draw(st.sampled_from([dtype, "f2"])) if dtype == "f4" else dtype,
    )
    r = operand(draw, (*batch, m, n), dtype)
    epilogue = draw(st.sampled_from(EPILOGUES))
    exact = (a[0].astype("f8") @ b[0].astype("f8")).astype(dtype)
    assert np.array_equal(epilogue(tc, a[1] @ b[1], r[1]), epilogue(np, exact, r[0]))
