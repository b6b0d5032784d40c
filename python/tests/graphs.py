"""Random programs. Each step is run at once, with fusion off, and checked against NumPy on the same
inputs. So no rounding builds up, and the fused program has to give those same bits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import tensorcl
from hypothesis import strategies as st
from samples import ALL, SEEDS, SIZES, assert_same, sample

DTYPES = ["float32", "float32", "int32", "float32", "float16", *ALL]
MAX_SIZE = 20_000


@dataclass
class Step:
    name: str
    call: Callable  # of a namespace and the inputs
    inputs: list
    ulps: int = 0
    value: np.ndarray = field(default=None, repr=False)


class Program:
    def __init__(self, draw):
        self.draw = draw
        self.steps = []

    def choose(self, choices):
        return self.draw(st.sampled_from(list(choices)))

    def number(self, low, high):
        return self.draw(st.integers(low, high))

    def __getitem__(self, index):
        return self.steps[index].value

    def add(self, name, call, *inputs, ulps=0):
        step = Step(name, call, list(inputs), ulps)
        hosts = [self[i] for i in inputs]
        with tensorcl.fusion(False):
            step.value = np.asarray(call(tensorcl, *map(tensorcl.asarray, hosts)))
        self.steps.append(step)
        assert_same(step.value, call(np, *hosts), ulps, signed_zeros=False)
        return len(self.steps) - 1

    def upload(self, shape, dtype=None):
        host = sample(
            self.draw(SEEDS), shape, dtype or self.choose(DTYPES), self.draw(st.booleans())
        )
        return self.add(f"upload {host.dtype}{list(shape)}", lambda xp: xp.asarray(host))

    def pick(self, wanted=lambda x: True):
        """Mostly the latest value, which makes chains; sometimes any, which shares nodes."""
        suitable = [i for i in range(len(self.steps)) if wanted(self[i])]
        if not suitable:
            return self.upload((self.draw(SIZES), self.draw(SIZES)))
        return suitable[-1] if self.number(0, 2) < 2 else self.choose(suitable)

    def pick_with_axis(self):
        i = self.pick(lambda x: x.ndim > 0 and x.size > 0)
        return i, self.number(-self[i].ndim, self[i].ndim - 1)

    def cast(self, i, dtype):
        if self[i].dtype == dtype:
            return i
        if self[i].dtype.kind == "f" and np.dtype(dtype).kind in "iu":
            i = self.tamed(i, low=0)  # NumPy's cast is undefined out of range
        return self.add(f"astype {dtype}", lambda xp, x: xp.astype(x, getattr(xp, dtype)), i)

    def numeric(self, i):
        return self.cast(i, "int32") if self[i].dtype == bool else i

    def tamed(self, i, low=-4):
        """Whole and small, so that sums are exact in any order."""
        if self[i].dtype.kind != "f":
            return self.numeric(i)
        i = self.add("tame", lambda xp, x: xp.round(xp.where(x > low, xp.minimum(x, 4), low)), i)
        return self.cast(i, "float32") if self[i].dtype == np.float16 else i

    def partner(self, i):
        """A value of the same dtype that broadcasts to this one's shape."""
        shape = self[i].shape
        if self.number(0, 3) == 0:
            own = [self.choose([size, 1]) for size in shape][self.number(0, len(shape)) :]
            return self.upload(tuple(own), self[i].dtype.name)

        def fits(x):
            return x.ndim <= len(shape) and all(
                a in (1, b) for a, b in zip(x.shape[::-1], shape[::-1], strict=False)
            )

        return self.cast(
            self.choose(k for k in range(len(self.steps)) if fits(self[k])), self[i].dtype.name
        )


def unary(p):
    name = p.choose(["negative", "abs", "square", "floor", "sign", "isnan"])
    p.add(name, lambda xp, x: getattr(xp, name)(x), p.numeric(p.pick()))


def curve(p):
    name = p.choose(["exp", "tanh", "sqrt", "log", "sin"])
    i = p.pick()
    i = i if p[i].dtype.kind == "f" else p.cast(i, "float32")
    p.add(name, lambda xp, x: getattr(xp, name)(x), i, ulps=8)


def binary(p):
    i = p.numeric(p.pick())
    names = ["add", "multiply", "subtract", "maximum", "less", "equal", "remainder"]
    name = p.choose([*names, "divide" if p[i].dtype.kind == "f" else "bitwise_xor"])
    ulps = 3 if name == "divide" else 0
    if p.number(0, 2) == 0:
        number = p.number(1, 7)
        p.add(f"{name} {number}", lambda xp, x: getattr(xp, name)(x, number), i, ulps=ulps)
    else:
        p.add(name, lambda xp, x, y: getattr(xp, name)(x, y), i, p.partner(i), ulps=ulps)


def where(p):
    i = p.pick()
    p.add(
        "where",
        lambda xp, c, x, y: xp.where(c, x, y),
        p.cast(p.partner(i), "bool"),
        i,
        p.partner(i),
    )


def cast(p):
    p.cast(p.pick(), p.choose(DTYPES))


def slices_of(p, i):
    bounds = st.none() | st.integers(-3, 3)
    return tuple(
        slice(
            p.draw(st.none() | st.integers(0, 1)),
            p.draw(st.none() | st.just(-1)),
            p.choose([1, 1, 2]),
        )
        if p.number(0, 5) < 5
        else slice(p.draw(bounds), None, p.choose([-1, -2, 3]))
        for _ in p[i].shape
    )


def view(p):
    i, axis = p.pick_with_axis()
    shape = p[i].shape
    key = slices_of(p, i)
    order = tuple(p.draw(st.permutations(range(len(shape)))))
    factor = p.choose(f for f in range(1, 34) if p[i].size % f == 0)
    choices = {
        f"slice {key}": lambda xp, x: x[key],
        f"permute {order}": lambda xp, x: xp.permute_dims(x, order),
        f"flip {axis}": lambda xp, x: xp.flip(x, axis=axis),
        f"reshape {factor}": lambda xp, x: xp.reshape(x, (-1, factor)),
        "last row": lambda xp, x: x[-1, ...],
    }
    if len(shape) < 4 and p[i].size * 3 < MAX_SIZE:
        choices["broadcast"] = lambda xp, x: xp.broadcast_to(
            x[..., None, :], (*shape[:-1], 3, shape[-1])
        )
    name = p.choose(choices)
    p.add(name, choices[name], i)


def assemble(p):
    i, axis = p.pick_with_axis()
    count = p.choose([2, 3, 5]) if p[i].size * 5 < MAX_SIZE else 1
    choices = {
        "concat": lambda xp, x: xp.concat([x, *[xp.flip(x)] * (count - 1)], axis=axis),
        "roll": lambda xp, x: xp.roll(x, count, axis=axis),
        "repeat": lambda xp, x: xp.repeat(x, count, axis=axis),
        "tile": lambda xp, x: xp.tile(x, (count,)),
    }
    name = p.choose(choices)
    p.add(f"{name} {count} along {axis}", choices[name], i)


def reduce(p):
    i, axis = p.pick_with_axis()
    name = p.choose(["sum", "max", "min", "argmax", "argmin", "any"])
    several = st.sets(st.integers(0, p[i].ndim - 1), min_size=1).map(tuple)
    axes = p.draw(st.just(axis) | st.none() if "arg" in name else several)
    keep = p.draw(st.booleans())
    i = p.tamed(i) if name == "sum" else i
    # Adding 0 settles the sign of a zero, which depends on the order.
    settle = (
        (lambda x: x + 0) if p[i].dtype.kind == "f" and name in ("max", "min") else (lambda x: x)
    )
    p.add(
        f"{name} {axes} {keep}",
        lambda xp, x: settle(getattr(xp, name)(x, axis=axes, keepdims=keep)),
        i,
    )


def scan(p):
    i, axis = p.pick_with_axis()
    initial = p.draw(st.booleans())
    p.add(
        f"cumsum {axis} {initial}",
        lambda xp, x: xp.cumulative_sum(x, axis=axis, include_initial=initial) + 0,
        p.tamed(i),
    )


def sort(p):
    i, axis = p.pick_with_axis()
    name = p.choose(["sort", "argsort"])
    p.add(f"{name} {axis}", lambda xp, x: getattr(xp, name)(x, axis=axis, stable=True), i)


def assigned(xp, x, key, value):
    x = xp.asarray(x, copy=True)
    x[key] = value
    return x


def index(p):
    i, axis = p.pick_with_axis()
    size = p[i].shape[axis]
    k = p.pick(lambda x: x.ndim + p[i].ndim < 6 and x.size * p[i].size < MAX_SIZE * size)
    if p[k].size * p[i].size > 8 * MAX_SIZE * size:
        return
    at = p.add(f"indices into {size}", lambda xp, x: x % (2 * size) - size, p.cast(k, "int64"))
    before = (slice(None),) * (axis % p[i].ndim)
    taken = p.add(f"take {axis}", lambda xp, x, at: x[(*before, at)], i, at)
    if p.draw(st.booleans()):
        p.add(
            f"put {axis}",
            lambda xp, x, at, v: assigned(xp, x, (*before, at), v),
            i,
            at,
            p.partner(taken),
        )


def write(p):
    i, _ = p.pick_with_axis()
    key = slices_of(p, i)
    part = p.add(f"slice {key}", lambda xp, x: x[key], i)
    p.add("assign to it", lambda xp, x, v: assigned(xp, x, key, v), i, p.partner(part))


def product(p):
    i = p.tamed(
        p.pick(lambda x: x.ndim > 0 and x.shape[-1] < 200 and math.prod(x.shape[:-1]) < 500)
    )
    if p[i].ndim > 1 and p[i].shape[-2] < 50 and p.draw(st.booleans()):
        p.add("x @ x.mT", lambda xp, x: x @ x.mT + 0, i)
    else:
        right = p.tamed(p.upload((p[i].shape[-1], p.draw(SIZES)), p[i].dtype.name))
        p.add("matmul", lambda xp, x, y: x @ y + 0, i, right)


KINDS = [binary, binary, binary, view, view, view, unary, curve, where, cast, reduce, reduce]
KINDS += [assemble, scan, sort, index, write, product]


def draw_program(draw):
    p = Program(draw)
    p.upload(tuple(draw(st.lists(SIZES, min_size=1, max_size=3))))
    length = p.choose([*range(8, 41), 5, 6, 7])
    while len(p.steps) < length:
        p.choose(KINDS)(p)
    return p.steps[:40]


def run_fused(steps, draw):
    """Builds it lazily, reading and releasing on the way, and then evaluates several roots at once."""
    last_use = {i: n for n, step in enumerate(steps) for i in step.inputs}
    live = {}
    for n, step in enumerate(steps):
        live[n] = step.call(tensorcl, *(live[i] for i in step.inputs))
        if draw(st.integers(0, 11)) == 11:
            read = draw(st.sampled_from(list(live)))
            assert_same(live[read], steps[read].value)
        for i in set(step.inputs):
            if last_use[i] == n and draw(st.integers(0, 7)) < 7:
                del live[i]
    tensorcl.eval(*(x for n, x in live.items() if n not in last_use))
    for n, x in live.items():
        assert_same(x, steps[n].value)
