"""Times NumPy's names on a small and a large input, beside NumPy on `cpu` or CuPy and PyTorch on `cuda`.

    scripts/bench names DEVICE [PATTERN]

It prints the fastest peer's time over ours, worst first. Each time is the least of a few calls, with the
result computed and the device waited for. A first call includes compiling, if the disk cache is empty.
"""

import importlib
import re
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kernlink as kl
import numpy

CALLS = Path(__file__).with_name("names.txt").read_text().splitlines()
SIZES = {"small": 32, "large": 2048}


def inputs(side: int) -> dict[str, Any]:
    """`x`, `y`, `i`, `j` and `mask` are rows, with as many elements as the matrices `a` and `b`."""
    rng, n = numpy.random.default_rng(0), side * side
    x, y = rng.normal(size=(2, n))
    square = rng.normal(size=(side // 4, side // 4))
    return {
        "side": side,
        "n": n,
        "x": x,
        "y": y,
        "z": x + 1j * y,
        "holed": numpy.where(y > 1, numpy.nan, x),
        "rising": numpy.sort(y[:side]),
        "i": rng.integers(0, n, n),
        "j": rng.integers(0, side, n),
        "octets": rng.integers(0, 256, n, "uint8"),
        "mask": y > 0,
        "a": x.reshape(side, side).copy(),
        "b": y.reshape(side, side).copy(),
        "points": rng.normal(size=(n // 4, 3)),
        "square": square,
        "symmetric": square + square.T,
    }


def arrays_in(value: Any) -> list[kl.Array]:
    if isinstance(value, tuple | list):
        return [array for each in value for array in arrays_in(each)]
    if isinstance(value, kl.sparse.CsrArray):
        return [value.data]
    return [value] if isinstance(value, kl.Array) else []


class Library:
    def __init__(self, name: str, host: dict[str, Any]) -> None:
        module = importlib.import_module(name)
        self.first_seconds = 0.0
        self.finish: Callable[[Any], object] = lambda _: None
        if name == "torch":
            module.set_default_device("cuda")
            self.finish = lambda _: module.cuda.synchronize()
        if name == "cupy":
            self.finish = lambda _: module.cuda.runtime.deviceSynchronize()
        if name == "kernlink":
            self.finish = self._finish_ours
        load = module.as_tensor if name == "torch" else module.array
        self.names = {key: load(each) if numpy.ndim(each) else each for key, each in host.items()}
        self.names |= {"np": module, "rng": module.random.default_rng(0) if name != "torch" else None}

    def _finish_ours(self, result: Any) -> None:
        # What a call wrote is pending too.
        kl.evaluate(*arrays_in([result, self.names.get("b"), self.names.get("table")]))
        kl.synchronize()

    def seconds(self, call: str) -> float:
        # The threads of another library's BLAS spin for a while after its last call.
        time.sleep(0.15 if re.search("linalg|@|einsum|dot|vec|inner|cov|corr|fit|norm", call) else 0)
        code, times = compile(call, "call", "eval"), [0.0]
        while len(times) < 5 or (len(times) < 10 and sum(times[3:]) < 0.1):
            start = time.perf_counter()
            self.finish(eval(code, self.names))
            times.append(time.perf_counter() - start)
        self.first_seconds = times[1]
        return min(times[1:])

    def seconds_if_it_can(self, call: str) -> float:
        try:
            return self.seconds(call)
        except (AttributeError, IndexError, NotImplementedError, RuntimeError, TypeError, ValueError):
            return float("inf")


def main(device: str, pattern: str = "") -> None:
    warnings.simplefilter("ignore")
    kl.set_default_device(device)
    ratios: dict[str, dict[str, float]] = {call: {} for call in CALLS if re.search(pattern, call)}
    seconds: dict[str, float] = {}
    firsts: dict[str, float] = {}
    for size, side in SIZES.items():
        host = inputs(side)
        ours, *peers = (
            Library(name, host)
            for name in ["kernlink", *(["numpy"] if device == "cpu" else ["cupy", "torch"])]
        )
        for call, row in ratios.items():
            seconds[call] = ours.seconds(call)
            firsts[call] = max(firsts.get(call, 0.0), ours.first_seconds)
            row[size] = min(peer.seconds_if_it_can(call) for peer in peers) / seconds[call]
    print("  small   large  large ms  first ms  call")
    for call, row in sorted(ratios.items(), key=lambda entry: entry[1]["large"]):
        times = f"{seconds[call] * 1e3:9.3f} {firsts[call] * 1e3:9.0f}"
        print(f"{row['small']:7.2f} {row['large']:7.2f} {times}  {call}")
    means = [
        numpy.exp(numpy.mean([numpy.log(row[size]) for row in ratios.values() if row[size] < numpy.inf]))
        for size in SIZES
    ]
    print(f"{means[0]:7.2f} {means[1]:7.2f}            geometric mean of {len(ratios)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
