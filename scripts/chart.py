"""Draws the README's chart from the tables of docs/benchmarks.md."""

import re
from pathlib import Path

from matplotlib.axes import Axes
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

PAGE = (DOCS / "benchmarks.md").read_text()
BLUE = "#2a6fb0"


def cells_of(pattern: str) -> list[list[str]]:
    """Those of each row of the page's tables that starts so."""
    return [line[2:-2].split(" | ") for line in PAGE.splitlines() if re.match(rf"\| {pattern}", line)]


def draw_bars(axes: Axes, bars: list[tuple[float, str, str]]) -> None:
    """Each has a ratio, a label and a peer. They start from 1, which is level."""
    axes.barh([label for _, label, _ in bars], [ratio - 1 for ratio, _, _ in bars], left=1, color=BLUE)
    for place, (ratio, _, peer) in enumerate(bars):
        axes.text(max(ratio, 1) * 1.05, place, f"{ratio:.3g}, beside {peer}", va="center")


def draw_programs(axes: Axes) -> None:
    rows = cells_of(r"\d+ of NPBench, size L")
    labels = [rows[0][0].split(",")[0], "the same"]
    draw_bars(axes, [(float(row[3]), label, row[2]) for row, label in zip(rows, labels, strict=True)][::-1])


def draw_calls(axes: Axes) -> None:
    for place, (name, machine, count, *figures) in enumerate(
        cells_of(r"(common|other arrays) \| (?!two EPYC)")[::-1]
    ):
        worst, lower, median, upper = map(float, figures[:4])
        label = f"{count} {name.split()[0]}, on {machine.replace('Xeon ', '')}"
        axes.barh(label, upper - lower, left=lower, color=BLUE)
        axes.plot([worst, lower], [label, label], "-o", markevery=[0], color=BLUE, markersize=4)
        axes.plot(median, label, "w|", markersize=12)
        axes.text(upper * 1.05, place, f"median {median:.2f}, worst {worst:.2f}", va="center")


def draw_rows(axes: Axes) -> None:
    table = re.findall(r"\| `cuda/(.*?)` \| .*? \| (\D+) .*?\| ([\d.]+) \|", PAGE)
    found = [
        (float(ratio), ROWS[row], PEERS.get((row, peer), peer)) for row, peer, ratio in table if row in ROWS
    ]
    draw_bars(axes, sorted(found))


PANELS = {
    "Whole programs, on an H200": draw_programs,
    "Everyday calls: the middle half, and the worst": draw_calls,
    "Chosen rows, on an H200": draw_rows,
}
figure = Figure((8.5, 6), layout="constrained")
panels = figure.subplots(3, sharex=True, height_ratios=[2, 4, 12])
for panel, (title, draw) in zip(panels, PANELS.items(), strict=True):
    draw(panel)
    panel.set_title(title, loc="left", fontsize=10, fontweight="bold")
    panel.axvline(1, color="black", linewidth=0.8)
    panel.spines[["top", "right"]].set_visible(False)
panels[-1].set(xscale="log", xlim=(0.06, 200), xlabel="times as fast as the fastest peer, or the one named")
panels[-1].set_xticks([0.1, 0.3, 1, 3, 10, 30], ["0.1", "0.3", "1", "3", "10", "30"])
figure.savefig(DOCS / "images/speed.png", dpi=100)
