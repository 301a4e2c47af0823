"""Times calls on inputs drawn from a seed, beside NumPy, SciPy and OpenCV or, on a GPU, CuPy and PyTorch.

It checks each result, and prints the fastest peer's time over Kernlink's, worst first. A first call includes
compiling, if the disk cache is empty.
"""

import argparse
import math
import re
import statistics
import warnings
from collections.abc import Iterator

import kernlink as kl

from . import commands
from .calls import CALLS, LISTS
from .drawn import Drawn
from .measure import Row, growth, measure


def rows_for(options: argparse.Namespace) -> Iterator[Row]:
    is_gpu = kl.default_device().info().gpu
    size = options.elements or (1 << 24 if is_gpu else 1 << 22)
    if options.interface == "shell":
        for number, command in enumerate(commands.COMMANDS):
            if re.search(options.pattern, command.line):
                yield commands.measure(command, Drawn([options.seed, number], size), options.device)
        return
    peers = ["cupy", "torch"] if is_gpu else ["numpy", "opencv"]
    for number, call in enumerate(CALLS):
        if call.listed_in not in options.lists or not re.search(options.pattern, call.text):
            continue
        if options.growth:
            yield growth(call, [options.seed, number], size)
        else:
            yield measure(call, Drawn([options.seed, number], size), peers, options.interface)


def print_summary(name: str, ratios: list[float]) -> None:
    quartiles = " ".join(f"{each:.2f}" for each in statistics.quantiles(ratios))
    print(
        f"{name}: {len(ratios)} calls, worst {min(ratios):.2f}, quartiles {quartiles}, geometric mean "
        f"{statistics.geometric_mean(ratios):.2f}, under 0.9: {sum(ratio < 0.9 for ratio in ratios)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench everyday", description=__doc__)
    parser.add_argument("device")
    parser.add_argument("seed", type=int)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that chooses calls")
    parser.add_argument("--lists", nargs="+", choices=LISTS, default=LISTS)
    parser.add_argument("--elements", type=int, help="the most that an input has")
    parser.add_argument("--interface", choices=["python", "c++", "shell"], default="python")
    parser.add_argument("--growth", action="store_true", help="how time grows with size, and the memory used")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    kl.set_default_device(options.device)
    # A ratio is not finite where no peer has the call, or the interface does not.
    rows = sorted(row for row in rows_for(options) if math.isfinite(row.ratio))
    if options.growth:
        print(" growth        ms  first ms memory call", *reversed(rows), sep="\n")
        return
    print("  ratio        ms  first ms peer   call", *rows, sep="\n")
    for name in sorted({row.listed_in for row in rows}):
        if len(ratios := [row.ratio for row in rows if row.listed_in == name]) > 1:
            print_summary(name, ratios)


if __name__ == "__main__":
    main()
