"""What describes a program, and how its results are checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# An array of any of the libraries, and a module with NumPy's names.
Array = Any
Module = Any
Arrays = Sequence[Array]
Random = np.random.Generator
# Takes the module, as `xp`, and then the inputs.
Text = Callable[..., Arrays]

SIZES = ("tiny", "cpu", "gpu")
TOLERANCES = {"float32": 1e-4, "float64": 1e-9}


@dataclass(frozen=True)
class Program:
    name: str
    # What NumPy, CuPy and Kernlink run. JAX and PyTorch compile it too, unless they have a text of their own.
    text: Text
    # Makes the inputs as NumPy arrays, from a random generator and an extent.
    make_inputs: Callable[[Random, int], Arrays]
    # The extent for each of SIZES.
    extents: tuple[int, int, int]
    # A program of several steps repeats its text. The results of one step are the first inputs of the next.
    steps: int = 1
    # How many of the inputs those results replace.
    state: int = 0
    # Whether the text writes into those inputs, so that a run must start from copies.
    in_place: bool = False
    jax_text: Text | None = None
    torch_text: Text | None = None
    # How many steps PyTorch compiles as one function. More than one pays where steps fuse with each other.
    torch_unroll: int = 1
    # The share of elements that may differ, in a program that amplifies rounding errors.
    outliers: float = 0

    def inputs(self, size: str) -> Arrays:
        return self.make_inputs(np.random.default_rng(0), self.extents[SIZES.index(size)])

    def run(self, xp: Module, inputs: Arrays) -> Arrays:
        """The results of the whole program. The inputs stay as they are."""
        state, constants = inputs[: self.state], inputs[self.state :]
        if self.in_place:
            state = [array.copy() for array in state]
        for _ in range(self.steps):
            state = self.text(xp, *state, *constants)
        return state

    def reference(self, size: str) -> Arrays:
        """NumPy's results. A float32 program is computed in float64, and rounded at the end."""
        inputs = self.inputs(size)
        if all(array.dtype != np.float32 for array in inputs):
            return self.run(np, inputs)
        results = self.run(np, [array.astype(np.float64) for array in inputs])
        return [result.astype(np.float32) for result in results]

    def check(self, results: Arrays, reference: Arrays) -> None:
        """Raises ValueError unless the results match the reference in shape, type and value."""
        for number, (result, expected) in enumerate(zip(results, reference, strict=True), 1):
            subject = f"{self.name}: result {number}"
            if (result.shape, result.dtype) != (expected.shape, expected.dtype):
                raise ValueError(
                    f"{subject} is {result.dtype} {result.shape}, not {expected.dtype} {expected.shape}"
                )
            # An element that cancels to nearly zero is judged by the size of a typical element.
            magnitude = np.abs(expected)
            allowed = TOLERANCES.get(expected.dtype.name, 0) * (magnitude + magnitude.mean())
            wrong = expected.size - np.count_nonzero(np.abs(result - expected) <= allowed)
            if wrong > self.outliers * expected.size:
                raise ValueError(f"{subject} differs from NumPy's in {wrong} of {expected.size} elements")


def to_indices(whole_numbers: Array) -> Array:
    """Floats as int64. This method has another name in PyTorch."""
    if hasattr(whole_numbers, "long"):
        return whole_numbers.long()
    return whole_numbers.astype("int64")
