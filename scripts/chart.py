"""Draws the README's chart from the table of docs/benchmarks.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"
# In each of these rows the peer does the same work through the same kind of interface.
ROWS = {
    "erode-31": "erosion at radius 31",
    "american": "American options",
    "box-15": "box filter at radius 15",
    "convolve-15": "convolution, 15 by 15",
    "round-trip-handle": "1 GiB there and back",
    "start-python": "Python's start to first result",
    "asian": "Monte Carlo",
    "spectrum": "power spectrum",
    "sort": "sort",
    "chain": "fused arithmetic",
    "dot-32": "matrix product",
    "sum": "sum",
}
# What the table calls "CUDA C++".
PEERS = {("sum", "CUDA C++"): "CUB", ("sort", "CUDA C++"): "CUB", ("american", "CUDA C++"): "a CUDA kernel"}

table = re.findall(r"\| `cuda/(.*?)` \| .*? \| (\D+) .*?\| ([\d.]+) \|", (DOCS / "benchmarks.md").read_text())
found = sorted(
    (float(ratio), ROWS[row], PEERS.get((row, peer), peer)) for row, peer, ratio in table if row in ROWS
)
figure = Figure((7, 3.8), layout="constrained")
axes = figure.subplots()
bars = axes.barh([label for _, label, _ in found], [ratio for ratio, _, _ in found], color="#2a6fb0")
axes.bar_label(bars, [f"{ratio:.3g}, beside {peer}" for ratio, _, peer in found], padding=4)
axes.axvline(1, color="black", linewidth=0.8)
axes.set(xlim=(0, 1.3 * found[-1][0]), xlabel="times as fast as the fastest peer, on an H200")
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(DOCS / "images/speed.png", dpi=100)
