"""Checks and times the two example models beside PyTorch, on the same cores and in turns.

Start it in a build folder: models.py GPT2_FOLDER. It needs torch and transformers.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peers import enter_environment
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer

ROUNDS, TOKENS, LONG_PROMPT, STEPS, BATCH = 5, 50, 256, 100, 100
PROMPT = "In 2027, Zoë's café wasn't  busy —\nso she read about tensors, and"


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return done.stdout + "\0" + done.stderr


def number(pattern: str, output: str) -> float:
    return float(re.findall(pattern, output)[-1])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(*measures: Callable[[], float]) -> list[float]:
    """Medians, after a round that warms up."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def greedy(model: Any, tokens: list[int], count: int) -> tuple[list[int], list[float]]:
    """The new tokens, and when each was ready."""
    made: list[int] = []
    times, cache = [], None
    for _ in range(count):
        given = torch.tensor([made[-1:] or tokens])
        output = model(given, past_key_values=cache, logits_to_keep=1)
        cache = output.past_key_values
        made.append(int(output.logits[0, -1].argmax()))
        times.append(time.perf_counter())
    return made, times


def compare_gpt2(folder: str, scratch: Path) -> None:
    model = AutoModelForCausalLM.from_pretrained(folder).eval()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer.encode(PROMPT)
    output = run("examples/gpt2", folder, PROMPT, TOKENS, scratch / "logits.npy")
    wanted = model(torch.tensor([tokens])).logits[0, -1].numpy()
    error = np.abs(np.load(scratch / "logits.npy") - wanted).max()
    same = output.split("\0")[0] == PROMPT + tokenizer.decode(greedy(model, tokens, TOKENS)[0])
    print(f"GPT-2: logits differ by at most {error:.1e}; the {TOKENS} tokens are the same: {same}")
    print(output.splitlines()[-1])

    def their_rate() -> float:
        times = greedy(model, tokens, TOKENS)[1]
        return (TOKENS - 3) / (times[-1] - times[2])

    def copy_rate() -> float:
        report = run("./tensorcl", "bench", "--json", "x", "x=f32:1").split("\0")[0]
        return float(json.loads(report)["copy_gb_s"])

    ours, theirs, copy = in_turns(
        lambda: number(r"([\d.]+) tokens/s", run("examples/gpt2", folder, PROMPT, TOKENS)),
        their_rate,
        copy_rate,
    )
    weights = 4 * (model.num_parameters() - model.transformer.wpe.weight.numel())
    print(f"Decoding: {ours:.1f} tokens/s against {theirs:.1f}, {ours / theirs:.2f}x;", end=" ")
    print(f"{ours * weights / copy / 1e9:.0%} of the roofline at {copy:.0f} GB/s")
    text = " ".join(["word"] * LONG_PROMPT)
    ours, theirs = in_turns(
        lambda: number(r"256 tokens in ([\d.]+)", run("examples/gpt2", folder, text, 1)),
        lambda: 1e3 * seconds(lambda: greedy(model, tokenizer.encode(text), 1)),
    )
    print(f"A prompt of {LONG_PROMPT}: {ours:.0f} ms against {theirs:.0f}, {theirs / ours:.2f}x")
    if error > 1e-3 or not same:
        raise SystemExit("the results differ")


def compare_training(scratch: Path) -> None:
    layers = [
        *(nn.Conv2d(1, 16, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10)),
    ]
    model = nn.Sequential(*layers)
    optimiser = torch.optim.Adam(model.parameters())
    images = torch.randint(256, (60000, 1, 28, 28), dtype=torch.uint8)
    labels = torch.randint(10, (60000,))

    def their_steps() -> None:
        for _ in range(STEPS):
            picks = torch.randint(len(labels), (BATCH,))
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images[picks] / 255), labels[picks])
            loss.backward()
            optimiser.step()
            loss.item()

    command = "examples/train_fashion", scratch / "weights.safetensors"
    ours, theirs = in_turns(
        lambda: number(r"([\d.]+) ms a step", run(*command, STEPS)),
        lambda: 1e3 * seconds(their_steps) / STEPS,
    )
    print(f"A training step: {ours:.1f} ms against {theirs:.1f}, {theirs / ours:.2f}x")
    print(run(*command).strip("\0"))


def main() -> None:
    enter_environment()
    with tempfile.TemporaryDirectory() as scratch:
        with torch.inference_mode():
            compare_gpt2(sys.argv[1], Path(scratch))
        compare_training(Path(scratch))


if __name__ == "__main__":
    main()
