"""Draws what `peers.py --json` wrote: chart.py TIMES.json CHART.svg. It needs matplotlib."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

# The label, the marker and the colour.
SERIES = {
    "tensorcl": ("tensorcl", "o", "#c62828"),
    "unfused": ("tensorcl, unfused", "o", "#ef9a9a"),
    "tinygrad": ("tinygrad, same device", "v", "#6a1b9a"),
    "numpy": ("NumPy", "s", "#1565c0"),
    "torch": ("PyTorch", "^", "#ef8f00"),
    "torch.compile": ("torch.compile", "P", "#795548"),
    "jax": ("JAX jit", "D", "#2e7d32"),
    "roofline": ("memory roofline", "|", "black"),
}


def main() -> None:
    results = json.loads(Path(sys.argv[1]).read_text())
    rows = {name: ms for name, ms in results["ms"].items() if ms["tensorcl"] > 0.1}
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tensorcl", "font.size": 10})
    figure, axes = plt.subplots(figsize=(9, 5.6), layout="constrained")
    # Ours is the largest marker and is drawn first, so that it hides no peer.
    for order, (key, (label, marker, colour)) in enumerate(SERIES.items()):
        # A roofline far below every time says only that the row is not bound by memory.
        points = [
            (ms[key], y)
            for y, ms in enumerate(rows.values())
            if ms.get(key, 0) > ms["tensorcl"] / 4
        ]
        size = {"tensorcl": 110, "roofline": 200}.get(key, 30)
        if points:
            axes.scatter(
                *zip(*points, strict=True),
                s=size,
                c=colour,
                marker=marker,
                label=label,
                zorder=2 + order,
            )
    axes.set(
        xscale="log",
        xlabel="milliseconds (left is faster)",
        yticks=range(len(rows)),
        yticklabels=list(rows),
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(color="#e6e6e6")
    axes.set_title(f"tensorcl {results['libraries']['tensorcl']}", fontsize=10)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(
        sys.argv[2],
        metadata={"Date": None, "Creator": None} if sys.argv[2].endswith("svg") else None,
    )


if __name__ == "__main__":
    main()
