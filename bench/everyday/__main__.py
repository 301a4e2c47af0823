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
from .measure import PROGRAMS, Row, growth, measure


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
    # A peer that loops on the host would otherwise decide the mean.
    mean = statistics.geometric_mean(min(ratio, 100) for ratio in ratios)
    quartiles = " ".join(f"{each:.2f}" for each in statistics.quantiles(ratios, method="inclusive"))
    print(
        f"{name}: {len(ratios)} calls, worst {min(ratios):.2f}, quartiles {quartiles}, geometric mean "
        f"{mean:.2f}, under 0.9: {sum(ratio < 0.9 for ratio in ratios)}"
    )


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench everyday", description=__doc__)
    parser.add_argument("device", help="such as cuda or cpu")
    parser.add_argument("seed", type=int, help="it decides each call's types, shapes and values")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that chooses calls")
    parser.add_argument("--lists", nargs="+", choices=LISTS, default=LISTS, help="the files of calls to take")
    parser.add_argument("--elements", type=int, help="the most that an input has")
    interfaces = ["python", "c++", "shell"]
    parser.add_argument("--interface", choices=interfaces, default="python", help="how Kernlink is called")
    parser.add_argument("--growth", action="store_true", help="how time grows with size, and the memory used")
    options = parser.parse_intermixed_args()
    if options.seed < 0 or (options.elements is not None and options.elements < 1000):
        parser.error("the seed must be at least 0, and --elements at least 1000")
    if options.interface != "python" and not (PROGRAMS / "kernlink_everyday").exists():
        parser.error("this interface needs the programs that scripts/build makes")
    try:
        re.compile(options.pattern)
        kl.set_default_device(options.device)
    except (re.error, kl.Error) as error:
        parser.error(str(error))
    return options


def main() -> None:
    options = read_options()
    warnings.simplefilter("ignore")
    # A ratio is not finite where no peer has the call, or the interface does not.
    rows = sorted(row for row in rows_for(options) if math.isfinite(row.ratio))
    if not rows:
        raise SystemExit("no call that this interface and a peer both have matches the pattern")
    if options.growth:
        print(" growth        ms  first ms memory call", *reversed(rows), sep="\n")
        return
    print("  ratio        ms  first ms peer   call", *rows, sep="\n")
    for name in sorted({row.listed_in for row in rows}):
        if len(ratios := [row.ratio for row in rows if row.listed_in == name]) > 1:
            print_summary(name, ratios)


if __name__ == "__main__":
    main()
