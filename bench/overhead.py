"""What building an operation costs from Python, beside a whole 10-element add in NumPy."""

import timeit

import numpy as np
import tensorcl

CALLS, ROUNDS = 100_000, 15
STATEMENTS = {
    "NumPy a + b": "a + b",
    "x + y": "x + y",
    "x * 2.0": "x * 2.0",
    "x + 1": "x + 1",
    "exp(x)": "exp(x)",
    "maximum(x, y)": "maximum(x, y)",
}


def main() -> None:
    a, b = np.ones(10, np.float32), np.ones(10, np.float32)
    names = {**vars(tensorcl), "a": a, "b": b, "x": tensorcl.asarray(a), "y": tensorcl.asarray(b)}
    timers = {name: timeit.Timer(code, globals=names) for name, code in STATEMENTS.items()}
    rounds = [[timer.timeit(CALLS) for timer in timers.values()] for _ in range(ROUNDS)]
    times = np.median(rounds, axis=0) / CALLS * 1e9
    print("| Built and released | ns | Against NumPy |\n|---|--:|--:|")
    for name, time in zip(timers, times, strict=True):
        print(f"| `{name}` | {time:.0f} | {time / times[0]:.1f}x |")


if __name__ == "__main__":
    main()
