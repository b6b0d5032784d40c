"""Times the rows of a file such as rows.txt in tensorcl and in its peers, side by side.

Each library has a process of its own, and they take turns. docs/performance.md has the method.
"""

import argparse
import json
import multiprocessing
import os
import signal
import statistics
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from libraries import LIBRARIES, Function
from numpy.typing import NDArray

ROUNDS, ROUND_SECONDS, SAMPLES = 5, 0.05, 10_007
SMALL_MS = 0.1  # a row that NumPy does in less measures overhead, and stays out of the means
ENVIRONMENT = {
    "POCL_AFFINITY": "1",
    # Freed memory stays mapped. Otherwise page faults would slow the native peers several times.
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
    ":glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1",
}


def enter_environment() -> None:
    """Starts this program again in it, since glibc and OpenBLAS read their settings at the start."""
    if not os.environ.items() >= ENVIRONMENT.items():
        # These two hold NumPy to older kernels.
        limits = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
        others = {name: value for name, value in os.environ.items() if name not in limits}
        os.execve(sys.executable, sys.orig_argv, others | ENVIRONMENT)


class Row(NamedTuple):
    name: str
    expression: str
    inputs: dict[str, str]


def read_rows(path: Path, gpu: bool) -> list[Row]:
    rows = []
    for paragraph in path.read_text().split("\n\n"):
        lines = [line for line in paragraph.splitlines() if line and not line.startswith("#")]
        if lines:
            name, expression = lines[0].split(": ", 1)
            inputs = dict(word.split("=") for word in lines[-1 if gpu else 1].split()[1:])
            rows.append(Row(name, expression, inputs))
    return rows


def draw(description: str, seed: int) -> NDArray[Any]:
    """DTYPE:SHAPE[:LOW:HIGH], with the tool's default ranges."""
    name, sizes, *bounds = description.split(":")
    dtype = np.dtype(f"{name[0]}{int(name[1:]) // 8}")
    low, high = map(float, bounds or {"f": (-1, 1), "i": (-100, 100), "u": (0, 100)}[dtype.kind])
    values = np.random.default_rng(seed).random(tuple(map(int, sizes.split("x"))), np.float32)
    values *= high - low
    values += low
    return (values if dtype.kind == "f" else np.floor(values).clip(low, high - 1)).astype(
        dtype, copy=False
    )


def function_of(row: Row, names: dict[str, Any]) -> Function:
    *steps, results = row.expression.split("; ")
    scope = {name: value for name, value in names.items() if not name.startswith("_")}
    source = f"def row({', '.join(row.inputs)}): {'; '.join([*steps, f'return {results},'])}"
    exec(source, scope)  # noqa: S102 - the rows are Python
    function: Function = scope["row"]
    return function


class Worker:
    """What runs in a library's process."""

    def start(self, name: str, gpu: bool) -> str:
        self.library = LIBRARIES[name](gpu)
        return self.library.description

    def load(self, row: Row) -> list[NDArray[np.float64]]:
        """Warms up, and returns an even sample of each result."""
        self.inputs = [
            self.library.upload(draw(text, seed)) for seed, text in enumerate(row.inputs.values())
        ]
        self.run = self.library.prepare(function_of(row, self.library.names))
        for _ in range(3):
            results = self.run(*self.inputs)
        flat = [self.library.download(x).reshape(-1) for x in results]
        self.moved = sum(x.nbytes for x in [*flat, *map(self.library.download, self.inputs)])
        return [x[np.linspace(0, x.size - 1, SAMPLES).astype(int)].astype(float) for x in flat]

    def bytes_moved(self) -> int:
        return int(self.moved)

    def time(self) -> list[float]:
        self.run(*self.inputs)
        times: list[float] = []
        while sum(times) < ROUND_SECONDS:
            start = time.perf_counter()
            self.run(*self.inputs)
            times.append(time.perf_counter() - start)
        return times


def serve(pipe: Connection) -> None:
    worker = Worker()
    while True:
        method, arguments = pipe.recv()
        try:
            pipe.send(getattr(worker, method)(*arguments))
        except Exception as error:  # noqa: BLE001 - reported in the table's notes
            pipe.send(RuntimeError(f"{type(error).__name__}: {error}".splitlines()[0]))


class Peer:
    """A worker, which is stopped between its turns so that its threads cannot spin."""

    def __init__(self) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def ask(self, method: str, *arguments: Any) -> Any:
        assert self.process.pid
        os.kill(self.process.pid, signal.SIGCONT)
        self.pipe.send((method, arguments))
        answer = self.pipe.recv()
        os.kill(self.process.pid, signal.SIGSTOP)
        if isinstance(answer, RuntimeError):
            raise answer
        return answer


def agree(got: list[NDArray[np.float64]], wanted: list[NDArray[np.float64]]) -> bool:
    return all(
        np.abs(a - b).max() <= 2e-3 * np.abs(b).max() for a, b in zip(got, wanted, strict=True)
    )


def time_row(
    row: Row, peers: dict[str, Peer], copier: Peer | None, problems: list[str]
) -> dict[str, float]:
    """Milliseconds for each library whose result agrees with NumPy's, or else with the first's."""
    samples = {}
    for name, peer in peers.items():
        try:
            samples[name] = peer.ask("load", row)
        except RuntimeError as error:
            problems.append(f"{name} failed on {row.name}: {error}")
    wanted: list[NDArray[np.float64]] = samples.get("numpy") or next(iter(samples.values()), [])
    times: dict[str, list[float]] = {name: [] for name in samples if agree(samples[name], wanted)}
    problems += [f"{name} disagreed on {row.name}" for name in samples if name not in times]
    copies: list[float] = []
    for _ in range(ROUNDS):
        for name in times:
            times[name] += peers[name].ask("time")
        copies += copier.ask("time") if copier else []
    if copier and "tensorcl" in times:
        share = peers["tensorcl"].ask("bytes_moved") / copier.ask("bytes_moved")
        times["roofline"] = [share * seconds for seconds in copies]
    return {name: 1e3 * statistics.median(times[name]) for name in times}


def speed_up(times: dict[str, float], others: list[str]) -> float | None:
    theirs = [times[name] for name in others if name in times]
    return min(theirs) / times["tensorcl"] if theirs and "tensorcl" in times else None


def print_line(label: str, cells: list[str]) -> None:
    print(f"| {label:24} | {' | '.join(f'{cell:>13}' for cell in cells)} |", flush=True)


def print_means(label: str, table: list[dict[str, float]], columns: list[list[str]]) -> None:
    large = [times for times in table if times.get("numpy", SMALL_MS) >= SMALL_MS]
    ratios = [[r for times in large if (r := speed_up(times, column))] for column in columns]
    print_line(label, [f"{statistics.geometric_mean(r):.1f}x" if r else "" for r in ratios])


def compare(
    rows: list[Row], peers: dict[str, Peer], copier: Peer | None, problems: list[str]
) -> dict[str, dict[str, float]]:
    native = [name for name in peers if name not in ("tensorcl", "unfused", "tinygrad")]
    print_line("Row, ms", [*peers, "Against best"])
    print_line("---", ["--:"] * (len(peers) + 1))
    table = {}
    for row in rows:
        times = table[row.name] = time_row(row, peers, copier, problems)
        ratio = speed_up(times, native)
        cells = [f"{times[name]:.3f}" if name in times else "" for name in peers]
        print_line(row.name, [*cells, f"{ratio:.2f}x" if ratio else ""])
    columns = [*([name] for name in peers), native]
    print_means("Our mean speed-up", list(table.values()), columns)
    print_means(
        "The same without @",
        [table[row.name] for row in rows if "@" not in row.expression],
        columns,
    )
    return table


def start_copier(gpu: bool) -> Peer:
    copier = Peer()
    copier.ask("start", "tensorcl", gpu)
    copier.ask("load", Row("copy", "copy(x)", {"x": f"f32:{1 << (28 if gpu else 24)}"}))
    return copier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="their names; all if there are none")
    parser.add_argument("--file", type=Path, default=Path(__file__).with_name("rows.txt"))
    parser.add_argument("--libraries", default=",".join(LIBRARIES), help="%(default)s")
    parser.add_argument("--gpu", action="store_true", help="the GPU's sizes, and PyTorch on CUDA")
    parser.add_argument(
        "--json", type=Path, help="where to write the times and the roofline, for chart.py"
    )
    options = parser.parse_args()
    enter_environment()
    peers, versions = {}, {}
    problems: list[str] = []
    try:
        for name in options.libraries.split(","):
            peer = Peer()
            try:
                versions[name] = peer.ask("start", name, options.gpu)
                print(f"{name}: {versions[name]}")
                peers[name] = peer
            except RuntimeError as error:
                print(f"{name}: absent ({error})")
        print()
        rows = [
            row
            for row in read_rows(options.file, options.gpu)
            if row.name in (options.rows or [row.name])
        ]
        table = compare(rows, peers, start_copier(options.gpu) if options.json else None, problems)
        if options.json:
            options.json.write_text(
                json.dumps({"libraries": versions, "ms": table}, indent=1) + "\n"
            )
    finally:
        for process in multiprocessing.active_children():
            process.kill()
    print(*problems, sep="\n")
    raise SystemExit(any(problem.startswith("tensorcl") for problem in problems))


if __name__ == "__main__":
    main()
