"""The peers and Kernlink in Python: `peers.py LIBRARY ELEMENTS ROW...` prints a line of JSON a row."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from array_peers import ROWS, ArrayRow
from image_peers import ImageRow
from option_peers import OPTION_ROWS, OptionRow

# Each takes the library's module first, so that one formula serves every peer and the float64 reference.
FORMULAS: dict[str, tuple[int, Callable[..., Any]]] = {
    "chain": (3, lambda xp, a, b, c: xp.sqrt(a * a + b * b) * xp.exp(-c) + 0.5 * xp.sin(a)),
    "sum": (1, lambda xp, a: xp.sum(a)),
    "distance": (2, lambda xp, a, b: xp.sum((a - b) ** 2)),
    "round-trip": (1, lambda xp, a: a + 2),
}
ADD_TWO = """extern "C" __global__ void add_two(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] += 2;
}"""
CALLS = 10000


@dataclass
class Library:
    module: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    wait: Callable[[Any], object]
    # The forms of a function to try. The quickest counts.
    forms: Callable[[Callable[..., Any]], list[Callable[..., Any]]]


def open_library(name: str) -> Library:
    if name == "Python":
        import kernlink

        return Library(kernlink, kernlink.load, np.asarray, lambda _: kernlink.synchronize(), lambda f: [f])
    if name == "CuPy":
        import cupy

        def wait(_: object) -> None:
            cupy.cuda.Stream.null.synchronize()

        return Library(cupy, cupy.asarray, cupy.asnumpy, wait, lambda f: [f, cupy.fuse(f)])
    if name == "PyTorch":
        import torch

        return Library(
            torch,
            lambda a: torch.from_numpy(a).cuda(),
            lambda a: a.cpu().numpy(),
            lambda _: torch.cuda.synchronize(),
            lambda f: [f, torch.compile(f)],
        )
    if name == "JAX":
        import jax

        return Library(jax.numpy, jax.device_put, np.asarray, jax.block_until_ready, lambda f: [jax.jit(f)])
    return Library(np, np.asarray, np.asarray, lambda _: None, lambda f: [f])


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def median_ms(work: Callable[[], object]) -> float:
    spent = 0.0
    while spent < 200:
        spent += milliseconds(work)
    times: list[float] = []
    while sum(times) < 500 or len(times) < 7:
        times.append(milliseconds(work))
    return statistics.median(times)


def measure(library: Library, row: str, data: list[Any]) -> float:
    arity, formula = FORMULAS[row]
    host = data[:arity]
    step = 1 if row in ("sum", "distance") else 101
    expected = formula(np, *(values[::step].astype(np.float64) for values in host))

    def function(*arrays: Any) -> Any:
        return formula(library.module, *arrays)

    def check(result: Any) -> None:
        np.testing.assert_allclose(result.reshape(-1)[::step], expected, rtol=1e-4)

    if row == "round-trip":

        def trip() -> Any:
            return library.download(function(library.upload(host[0])))

        check(trip())
        return median_ms(trip)

    arrays = [library.upload(values) for values in host]

    def time_of(form: Callable[..., Any]) -> float:
        result = library.download(form(*arrays))
        try:
            check(result)
        except AssertionError:
            # A form that is quick by being inexact does not count.
            return float("inf")
        return median_ms(lambda: library.wait(form(*arrays)))

    return min(time_of(form) for form in library.forms(function))


def measure_image(name: str, library: Library, row: ImageRow) -> float:
    image = library.upload(row.image)

    def time_of(form: Callable[[Any], Any]) -> float:
        row.check(library.download(form(image)))
        return median_ms(lambda: library.wait(form(image)))

    return min(map(time_of, row.forms(name)))


def measure_array(name: str, library: Library, row: ArrayRow) -> float:
    array = library.upload(row.data)

    def time_of(form: Callable[[Any], Any]) -> float:
        row.check(library.download(form(array)))
        return median_ms(lambda: library.wait(form(array)))

    # CuPy fuses none of these.
    forms = library.forms(row.function(name, library.module))
    return min(map(time_of, forms[:1] if name == "CuPy" else forms))


def measure_options(name: str, library: Library, row: OptionRow) -> float:
    if name == "JAX":
        sys.modules["jax"].config.update("jax_enable_x64", True)
    terms = [library.upload(values) for values in row.terms]

    def time_of(form: Callable[..., Any]) -> float:
        row.check(library.download(form(*terms)))
        return median_ms(lambda: library.wait(form(*terms)))

    return min(map(time_of, library.forms(row.function(name, library.module))))


def measure_calls(library: Library, row: str) -> float:
    """The time of one of many small calls, which the host's work decides."""
    a, xp = library.upload(np.zeros(100, np.float32)), library.module
    ours = xp.__name__ == "kernlink"
    if row == "launch":
        kernel = xp.Kernel(ADD_TWO) if ours else xp.RawKernel(ADD_TWO, "add_two")
        arguments = (a, 100) if ours else ((1,), (128,), (a, np.int32(100)))

    def calls() -> Any:
        result = a
        if row == "launch":
            for _ in range(CALLS):
                kernel(*arguments)
        elif ours:
            for _ in range(CALLS):
                xp.evaluate(result := a + 2)
        else:
            for _ in range(CALLS):
                result = a + 2
        library.wait(result)
        return result

    np.testing.assert_array_equal(library.download(calls()), 2 * CALLS if row == "launch" else 2)
    return median_ms(calls) / CALLS


def main() -> None:
    name, elements, *rows = sys.argv[1:]
    library = open_library(name)
    generator = np.random.default_rng(0)
    inputs = max((FORMULAS[row][0] for row in rows if row in FORMULAS), default=0)
    data = [generator.random(int(elements), np.float32) for _ in range(inputs)]
    for row in rows:
        if row in FORMULAS:
            ms = measure(library, row, data)
        elif row in ROWS:
            ms = measure_array(name, library, ArrayRow(row, int(elements)))
        elif row in OPTION_ROWS:
            ms = measure_options(name, library, OptionRow(row, int(elements)))
        elif row in ("launch", "tiny"):
            ms = measure_calls(library, row)
        else:
            ms = measure_image(name, library, ImageRow(row, int(elements)))
        print(json.dumps({"row": row, "ms": ms}), flush=True)


if __name__ == "__main__":
    main()
