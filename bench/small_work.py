"""Times small work beside NumPy on the host and, on a GPU, beside CuPy and PyTorch.

    scripts/bench small DEVICE loops
    scripts/bench small DEVICE transfers
    scripts/bench small DEVICE sizes PICTURE

Each time is a median, and includes the wait for the device.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import kernlink as kl
import numpy
from small_loops import LOOPS


def finish_ours(array: kl.Array) -> None:
    kl.evaluate(array)
    kl.synchronize()


class Library:
    def __init__(self, name: str) -> None:
        self.name, self.np = name, importlib.import_module(name)
        self.finish: Callable[[Any], object] = lambda _: None
        self.up: Callable[[Any], Any] = self.np.asarray
        self.down: Callable[[Any], Any] = numpy.asarray if name == "numpy" else lambda array: array.get()
        if name == "kernlink":
            self.finish = finish_ours
            self.up = lambda host: kl.load(host).copy_to_device()
        if name == "cupy":
            self.finish = lambda _: self.np.cuda.runtime.deviceSynchronize()
        if name == "torch":
            self.np.set_default_device("cuda")
            self.finish = lambda _: self.np.cuda.synchronize()
            self.up, self.down = (
                lambda host: self.np.from_numpy(host).cuda(),
                lambda array: array.cpu().numpy(),
            )

    def microseconds(self, work: Callable[[], Any]) -> float:
        return median_microseconds(lambda _: self.finish(work()))


def median_microseconds(work: Callable[[Any], object], prepare: Callable[[], Any] = lambda: None) -> float:
    """The first call is a warm-up."""
    times: list[float] = []
    while len(times) < 4 or (len(times) < 400 and sum(times[1:]) < 0.05):
        given = prepare()
        start = time.perf_counter()
        work(given)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) * 1e6


def print_row(title: str, times: list[float]) -> None:
    print(
        f"{title:24}", *(f"{each:10.3f}" for each in times), f"{min(times[1:]) / times[0]:8.2f}", flush=True
    )


def print_head(libraries: list[Library]) -> None:
    print(f"{'microseconds':24}", *(f"{each.name:>10}" for each in libraries), f"{'ratio':>8}")


def time_loops(libraries: list[Library]) -> None:
    print_head(libraries)
    for length in (3, 1000):
        for loop, statements in LOOPS.items():
            times = []
            for library in libraries:
                turns = (4000 if library.name in ("kernlink", "numpy") else 200) // (
                    10 if "kutta" in loop.__name__ else 1
                )
                numpy.testing.assert_allclose(
                    library.down(loop(library.np, length, turns)), loop(numpy, length, turns), 1e-9, 1e-300
                )
                times.append(
                    library.microseconds(partial(loop, library.np, length, turns)) / (turns * statements)
                )
            print_row(f"{loop.__name__}, {length}", times)


def download_microseconds(library: Library, host: Any) -> float:
    source = library.up(host)

    def fresh_result() -> Any:
        result = source + 1
        library.finish(result)
        return result

    numpy.testing.assert_array_equal(library.down(fresh_result()), host + 1)
    return median_microseconds(library.down, fresh_result)


def time_transfers(libraries: list[Library]) -> None:
    libraries = [each for each in libraries if each.name != "numpy"]
    print_head(libraries)
    for kilobytes in (4**power for power in range(9)):
        host = numpy.random.default_rng(0).random(256 * kilobytes, "float32")
        print_row(f"up, {kilobytes} kB", [each.microseconds(partial(each.up, host)) for each in libraries])
        print_row(f"down, {kilobytes} kB", [download_microseconds(each, host) for each in libraries])


def three_point(x: Any) -> Any:
    return 0.25 * (x[2:] + x[:-2]) + 0.5 * x[1:-1]


# Each takes a library, a row and a square with about as many elements.
KINDS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "chain": lambda np, x, _: np.sqrt(x * x + 1) * 0.5 + x,
    "reduction": lambda _, x, __: (x * x).sum(),
    "stencil": lambda _, x, __: three_point(x),
    "matrix times vector": lambda _, x, square: square @ x[: len(square)],
}


def plot_sizes(libraries: list[Library], picture: str) -> None:
    from matplotlib.figure import Figure

    largest = 8 if kl.default_device().info().gpu else 7
    sizes = sorted({round(10 ** (step / 2)) for step in range(2 * largest + 1)} | {2048, 2049})
    times: dict[tuple[str, str], list[float]] = {}
    for size in sizes:
        host, side = numpy.random.default_rng(0).random(max(size, 3), "float32"), int(size**0.5)
        for library in libraries:
            x, square = library.up(host), library.up(host[: side * side].reshape(side, side))
            for kind, compute in KINDS.items():
                spent = library.microseconds(partial(compute, library.np, x, square))
                times.setdefault((kind, library.name), []).append(spent)

    figure = Figure(figsize=(12, 3.2), layout="constrained")
    for kind, axes in zip(KINDS, figure.subplots(1, len(KINDS), sharey=True), strict=True):
        for library in libraries:
            print(kind, library.name, *(f"{each:.3g}" for each in times[kind, library.name]))
            axes.loglog(sizes, times[kind, library.name], label=library.name)
        axes.set(title=kind, xlabel="elements")
    figure.axes[0].set(ylabel="µs for one call and a wait")
    figure.axes[0].legend()
    figure.suptitle(kl.default_device().info().model)
    figure.savefig(picture, dpi=90)


def main(device: str, part: str = "loops", *more: str) -> None:
    kl.set_default_device(device)
    names = ["kernlink", "numpy", *(["cupy", "torch"] if kl.default_device().info().gpu else [])]
    parts: dict[str, Callable[..., None]] = {
        "loops": time_loops,
        "transfers": time_transfers,
        "sizes": plot_sizes,
    }
    parts[part]([Library(name) for name in names], *more)


if __name__ == "__main__":
    main(*sys.argv[1:])
