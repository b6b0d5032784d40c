"""The rows of bench/suite.c in PyTorch, eager and compiled, on a CUDA GPU if there is one.

Usage: torch_peer.py [ROW...]. Times run from the call to the device's finishing, as the suite's do.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor

GPU = torch.cuda.is_available()
DEVICE = "cuda" if GPU else "cpu"
SIDE = 4 if GPU else 1
N = 2**24 * SIDE**2
RUNS = 21

Function = Callable[..., Tensor | tuple[Tensor, ...]]


def gelu(x: Tensor) -> Tensor:
    return 0.5 * x * (1 + torch.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def compare_chain(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return torch.where((a > b) & (c <= 0.5), a * b + c, (a - c).abs())


def int_chain(a: Tensor, b: Tensor) -> Tensor:
    return torch.where((a * 3 + b) % 7 < 3, (a - b).clamp(-100, 100), a ^ b)


def adam(p: Tensor, g: Tensor, m: Tensor, v: Tensor) -> tuple[Tensor, ...]:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return m, v, p - 0.001 * m / (v.sqrt() + 1e-8)


def softmax(a: Tensor) -> Tensor:
    powers = (a - a.amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True)


def layernorm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    d = x - x.mean(-1, keepdim=True)
    return d / ((d * d).mean(-1, keepdim=True) + 1e-5).sqrt() * scale + shift


def mlp(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
    return gelu(x @ w1 + b1) @ w2 + b2


SQUARE = (4096 * SIDE, 4096 * SIDE)
WIDTH, HIDDEN = 768 * SIDE, 3072 * SIDE
ROWS: dict[str, tuple[Function, list[tuple[int, ...]]]] = {
    "gelu": (gelu, [(N,)]),
    "compare_chain": (compare_chain, [(N,)] * 3),
    "int_chain": (int_chain, [(N,)] * 2),
    "adam": (adam, [(N // 4,)] * 4),
    "transpose_add": (lambda a, b: b + a.T, [SQUARE] * 2),  # in this order the result is row-major
    "mse": (lambda a, b: ((a - b) * (a - b)).mean(), [(N,)] * 2),
    "column_sum": (lambda a: a.sum(0), [SQUARE]),
    "argmax_rows": (lambda a: a.argmax(1), [SQUARE]),
    "cumsum_rows": (lambda a: a.cumsum(1), [SQUARE]),
    "softmax": (softmax, [SQUARE]),
    "layernorm": (layernorm, [(16384 * SIDE**2, 768), (768,), (768,)]),
    "sort_rows": (lambda a: a.sort(1).values, [(1024 * SIDE**2, 1024)]),
    "matmul": (lambda a, b: a @ b, [(1024 * SIDE, 1024 * SIDE)] * 2),
    "mlp": (mlp, [(512 * SIDE, WIDTH), (WIDTH, HIDDEN), (HIDDEN,), (HIDDEN, WIDTH), (WIDTH,)]),
    "attention": (
        lambda q, k, v: torch.softmax(q @ k.mT * 0.125, -1) @ v,
        [(12, 512 * SIDE, 64 * SIDE)] * 3,
    ),
    "small_chain": (compare_chain, [(1000,)] * 3),
}


def draw(row: str, shape: tuple[int, ...]) -> Tensor:
    if row == "int_chain":
        return torch.randint(-100, 100, shape, dtype=torch.int32, device=DEVICE)
    return torch.empty(shape, device=DEVICE).uniform_(0 if row == "adam" else -1, 1)


def median_ms(function: Function, inputs: list[Tensor]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        function(*inputs)
        if GPU:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def main() -> None:
    torch.set_float32_matmul_precision("highest")  # no TF32
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name() if GPU else 'the CPU'}\n")
    print("| Row           | Eager ms | Compiled ms |\n|---------------|---------:|------------:|")
    for row in sys.argv[1:] or ROWS:
        eager, shapes = ROWS[row]
        compiled = torch.compile(eager, dynamic=False)
        inputs = [draw(row, shape) for shape in shapes]
        torch.testing.assert_close(compiled(*inputs), eager(*inputs), rtol=1e-3, atol=0.05)
        times = median_ms(eager, inputs), median_ms(compiled, inputs)
        print(f"| {row:13} | {times[0]:8.3f} | {times[1]:11.3f} |", flush=True)


if __name__ == "__main__":
    main()
