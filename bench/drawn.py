"""Inputs of the kinds that people have, drawn from a seed. Each property is a name that everyday.txt uses."""

import math
from functools import cached_property
from typing import Any

import numpy
import scipy.sparse

Array = Any


class Drawn:
    """The inputs of one call. Its arrays have about `size` elements, and are made when first asked for."""

    def __init__(self, seed: list[int], size: int) -> None:
        self.rng = numpy.random.default_rng(seed)
        self.size = int(size * self.choice(1 / 16, 1 / 2, 1) * self.rng.uniform(0.5, 1))
        self.dtype = self.choice("float32", "float64")
        self.values = self.choice("normal", "normal", "skewed", "sorted")
        # The view through which each library sees `a` and `b`.
        self.view = self.choice("", "", "", ".T", "[:, ::2]")

    def choice(self, *options: Any) -> Any:
        return options[self.rng.integers(len(options))]

    def floats(self, *shape: int) -> Array:
        values = self.rng.standard_normal(math.prod(shape), self.dtype)
        if self.values == "skewed":
            values = numpy.exp(values) - 1
        return (numpy.sort(values) if self.values == "sorted" else values).reshape(shape)

    @cached_property
    def a(self) -> Array:
        """A matrix that is square, has short rows, or has a few long ones."""
        short, middling = int(self.rng.integers(3, 20)), int(self.rng.integers(20, 300))
        columns = max(self.choice(math.isqrt(self.size) | 1, short, middling, self.size // short), 3)
        rows = max(self.size // columns, 3)
        return self.floats(*{"": (rows, columns), ".T": (columns, rows)}.get(self.view, (rows, 2 * columns)))

    @cached_property
    def b(self) -> Array:
        return self.floats(*self.a.shape)[::-1].copy()

    @cached_property
    def shape(self) -> tuple[int, int]:
        """That of `a`, through its view."""
        return eval("a" + self.view, {"a": self.a}).shape  # type: ignore[no-any-return]

    @cached_property
    def rows(self) -> Array:
        return self.rng.integers(0, self.shape[0], self.shape[0])

    @cached_property
    def columns(self) -> Array:
        return self.rng.integers(0, self.shape[1], self.shape[1])

    @cached_property
    def order(self) -> Array:
        return self.rng.integers(0, self.shape[1], self.shape)

    @cached_property
    def x(self) -> Array:
        return self.floats(max(self.size, 2000))

    @cached_property
    def table(self) -> Array:
        return self.floats(self.choice(100, 5000, len(self.x) // 4))

    @cached_property
    def i(self) -> Array:
        """Places in `table`, one for each of `x`."""
        shares = self.rng.random(len(self.x)) ** (4 if self.values == "skewed" else 1)
        places = (shares * len(self.table)).astype("int64")
        return numpy.sort(places) if self.values == "sorted" else places

    @cached_property
    def rising(self) -> Array:
        return numpy.sort(self.table)

    @cached_property
    def pieces(self) -> list[Array]:
        return [self.floats(int(length)) for length in self.rng.integers(1, 1000, self.choice(30, 300))]

    @cached_property
    def tall(self) -> Array:
        columns = self.choice(3, 4, 7, 16, 40)
        return self.rng.standard_normal((max(self.size // columns, 100), columns), self.dtype)

    @cached_property
    def turn(self) -> Array:
        return self.floats(self.tall.shape[1], self.tall.shape[1])

    def conditioned(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape, self.dtype) / shape[-1] + 2 * numpy.eye(
            shape[-1], dtype=self.dtype
        )

    @cached_property
    def square(self) -> Array:
        side = math.isqrt(self.size) // 2
        return self.conditioned(side, side)

    @cached_property
    def batch(self) -> Array:
        side = self.choice(2, 3, 3, 4, 6, 8, 13, 32)
        return self.conditioned(max(self.size // (16 * side * side), 2), side, side)

    @cached_property
    def definite(self) -> Array:
        return self.batch @ self.batch.swapaxes(1, 2)

    @cached_property
    def sparse(self) -> Array:
        in_row = self.choice(3, 7, 20)
        side = max(self.size // (4 * in_row**2), 50)
        places = self.rng.integers(0, side, (2, side * in_row))
        return scipy.sparse.csr_array((self.floats(side * in_row), places), (side, side))

    @cached_property
    def field(self) -> Array:
        return self.floats(self.sparse.shape[1])

    @cached_property
    def fields(self) -> Array:
        return self.floats(self.sparse.shape[1], self.choice(3, 16))
