"""NumPy's older interface to random numbers, on a `Generator`."""

from __future__ import annotations

import functools
import importlib
import operator
from collections.abc import Callable
from typing import Any

from ._core import Array, Generator, _default_rng
from ._errors import ArgumentError


def seed_of(seed: Any) -> int:
    """The 64 bits that stand for an integer, a list of them, or NumPy's seed sequence or bit generator."""
    if hasattr(seed, "generate_state") or hasattr(seed, "random_raw"):
        return int(seed.random_raw() if hasattr(seed, "random_raw") else seed.generate_state(1, "uint64")[0])
    if isinstance(seed, int) and seed >= 2**64:
        seed = [seed >> shift & 2**64 - 1 for shift in range(0, seed.bit_length(), 64)]
    if isinstance(seed, list | tuple) or getattr(seed, "ndim", 0) == 1:
        return functools.reduce(
            lambda so_far, each: Generator(so_far, seed_of(each)).spawn(1)[0].seed, seed, 0
        )
    if not hasattr(seed, "__index__") or not 0 <= operator.index(seed) < 2**64:
        raise ArgumentError(f"`seed` must be an integer from 0 up, or a list of them, not {seed!r}")
    return operator.index(seed)


def _holds_text(value: object) -> bool:
    return isinstance(value, list | tuple) and any(isinstance(each, str) for each in value)


class RandomState:
    """A stream with NumPy's older names. Its other methods are those of `Generator`."""

    __module__ = "kernlink.random"

    def __init__(self, seed: Any = None) -> None:
        self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        """Starts the stream again, from a seed or from one that the system gives."""
        self._generator = _default_rng(None if seed is None else seed_of(seed))

    def get_state(self) -> tuple[int, int]:
        """The seed and the position."""
        return self._generator.seed, self._generator.position

    def set_state(self, state: tuple[int, int]) -> None:
        """Goes back to what `get_state` gave."""
        self._generator = Generator(*state)

    def rand(self, *shape: int, dtype: Any = None) -> Array:
        """Floats from 0 up to but not including 1."""
        return self._generator.random(shape, dtype)

    def randn(self, *shape: int, dtype: Any = None) -> Array:
        """Floats from the normal distribution with mean 0 and deviation 1."""
        return self._generator.standard_normal(shape, dtype)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = None) -> Array:
        """Integers from `low` up to but not including `high`, or with one bound from 0 up to that."""
        return self._generator.integers(low, high, size, dtype)

    def random_sample(self, size: Any = None, dtype: Any = None) -> Array:
        """Floats from 0 up to but not including 1."""
        return self._generator.random(size, dtype)

    ranf = sample = random_sample

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        """Entries of `a`, or if that is an integer, of the integers below it."""
        if _holds_text(a):
            return importlib.import_module("numpy").asarray(a)[
                self._generator.choice(len(a), size, replace, p).get()
            ]
        return self._generator.choice(a, size, replace, p)


def _method_of(name: str) -> Callable[..., Any]:
    method = getattr(Generator, name)
    return functools.wraps(method)(
        lambda self, *arguments, **options: method(self._generator, *arguments, **options)
    )


for _name in dir(Generator):
    if (
        not hasattr(RandomState, _name)
        and _name[0] != "_"
        and _name not in ("integers", "permuted", "position", "spawn")
    ):
        setattr(RandomState, _name, _method_of(_name))

shared = RandomState()
