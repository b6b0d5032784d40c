"""Times every operation of sweep.txt through C and Python beside NumPy, and lists the worst first.

Start it in a build folder. It needs the binding and SciPy.
"""

import argparse
import functools
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorcl as tc
from numpy.typing import NDArray
from peers import Row, enter_environment, function_of
from scipy import special

SHAPES = {"small": (10, 10), "medium": (250, 400), "large": (5000, 6000)}
MATRICES = "xyijpq"


class Result(NamedTuple):
    case: str
    expression: str
    c: float  # milliseconds
    python: float
    numpy: float


def read_operations() -> Iterator[tuple[str, str, str]]:
    for line in Path(__file__).with_name("sweep.txt").read_text().splitlines():
        if not line.startswith("#"):
            ours, *others = line.split(" | ")
            yield ours, (others or [ours])[0], (others[1:] or [ours])[0]


def draw_inputs(rows: int, columns: int, step: int) -> dict[str, NDArray[Any]]:
    """A strided case takes every other column of these."""
    rng = np.random.default_rng(0)
    shape = rows, columns * step
    return {
        **{name: 0.1 + 0.8 * rng.random(shape, np.float32) for name in "xy"},
        **{name: rng.integers(1, 10, shape, np.int32) for name in "ij"},
        **{name: rng.integers(0, 2, shape, np.bool_) for name in "pq"},
        "v": rng.random(columns, np.float32),
        "n": rng.integers(0, columns, columns, np.int32),
    }


def median_ms(run: Callable[[], object]) -> float:
    """After a warm-up. A run of over a quarter of a second is not repeated."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < 0.01 or len(times) < 4) and times[-1] < 0.25:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])


def flattened(results: tuple[Any, ...]) -> list[Any]:
    return [x for r in results for x in (r if isinstance(r, tuple | list) else [r])]


def bound(expression: str, names: dict[str, Any]) -> Callable[[], tuple[Any, ...]]:
    function = function_of(Row("", expression, dict.fromkeys(MATRICES, "")), names)
    return functools.partial(function, *(names[name] for name in MATRICES))


def time_python(expression: str, names: dict[str, Any]) -> float:
    function = bound(expression, names)

    def run() -> None:
        tc.eval(*flattened(function()))
        tc.synchronize()

    return median_ms(run)


def time_numpy(expression: str, names: dict[str, Any]) -> float:
    function = bound(expression, names)
    return median_ms(lambda: [np.asarray(x, order="C") for x in flattened(function())])


def sweep(size: str, step: int, pattern: str, folder: Path) -> Iterator[Result]:
    rows, columns = SHAPES[size]
    inputs = draw_inputs(rows, columns, step)
    for name, values in inputs.items():
        np.save(folder / name, values)
    theirs = {**vars(np), "f16": np.float16, "f32": np.float32, "i32": np.int32, "special": special}
    theirs |= {"rng": np.random.default_rng(), "windows": np.lib.stride_tricks.sliding_window_view}
    ours = {**vars(tc), "f16": tc.float16, "f32": tc.float32, "i32": tc.int32, "s_": np.s_}
    ours |= {"rng": tc.Generator(0), "to_device": lambda x: x.to_device(x.device)}
    for names, upload in (theirs, np.asarray), (ours, tc.asarray):
        names |= {name: upload(values) for name, values in inputs.items()}
        names |= {"R": rows, "C": columns}
    command = ["bench/timer", *(f"{name}={folder / name}.npy" for name in inputs)]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, bufsize=1) as timer:
        assert timer.stdin and timer.stdout
        for in_c, in_numpy, in_python in read_operations():
            used = [name for name in MATRICES if re.search(rf"\b{name}\b", in_c)]
            if not re.search(pattern, in_c) or (step > 1 and not used):
                continue
            # Made anew in each run, since a view that has once been stored is contiguous.
            views = "".join(f"{name} = {name}[:, ::{step}]; " for name in used if step > 1)
            sized = re.sub(r"\b[RC]\b", lambda name: str(ours[name[0]]), in_c)
            print(views + sized, file=timer.stdin)
            c = float(timer.stdout.readline())
            case = f"{size}, {'strided' if step > 1 else 'contiguous'}"
            yield Result(
                case,
                in_c,
                c,
                time_python(views + in_python, ours),
                time_numpy(views + in_numpy, theirs),
            )


def report(results: list[Result], shown: int) -> None:
    print("| Case | Operations | Mean speed-up, C | Python | Under 0.5x, C |\n|--|--:|--:|--:|--:|")
    for case in dict.fromkeys(r.case for r in results):
        own = [r for r in results if r.case == case]
        c = statistics.geometric_mean(r.numpy / r.c for r in own)
        python = statistics.geometric_mean(r.numpy / r.python for r in own)
        slow = sum(r.c > 2 * r.numpy for r in own)
        print(f"| {case} | {len(own)} | {c:.2f}x | {python:.2f}x | {slow} |")
    for size in reversed(SHAPES):
        own = sorted((r for r in results if r.case.startswith(size)), key=lambda r: r.numpy / r.c)
        print("\n| Case | Operation | C, ms | Python | NumPy | Speed-up |\n|--|--|--:|--:|--:|--:|")
        for r in own[:shown]:
            print(
                f"| {r.case} | `{r.expression}` | {r.c:.3f} | {r.python:.3f} | {r.numpy:.3f} | {r.numpy / r.c:.2f}x |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the operations that match")
    parser.add_argument("--sizes", default=",".join(SHAPES), help="%(default)s")
    parser.add_argument("--shown", type=int, default=20, help="of the worst of each size")
    options = parser.parse_args()
    enter_environment()
    np.seterr(all="ignore")
    with tempfile.TemporaryDirectory() as folder:
        cases = [(size, step) for size in options.sizes.split(",") for step in (1, 2)]
        results = [r for case in cases for r in sweep(*case, options.pattern, Path(folder))]
    report(results, options.shown)


if __name__ == "__main__":
    main()
