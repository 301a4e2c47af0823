"""Inputs of the kinds that people have, drawn from a seed. Each property is a name that calls may use."""

import math
from functools import cached_property
from typing import Any

import numpy
import scipy.ndimage
import scipy.sparse

Array = Any


class Drawn:
    """The inputs of one call. Its arrays have about `size` elements, and are made when first asked for."""

    def __init__(self, seed: list[int], size: int) -> None:
        # The kinds of input have a generator of their own, so that they are the same at any size.
        self.rng, self.kinds = numpy.random.default_rng(seed).spawn(2)
        self.size = int(size * self.choice(1 / 16, 1 / 2, 1) * self.kinds.uniform(0.5, 1))
        self.dtype = self.choice("float32", "float64")
        self.values = self.choice("normal", "normal", "skewed", "sorted")
        # The view through which each library sees `a` and `b`.
        self.view = self.choice("", "", "", ".T", "[:, ::2]")

    @classmethod
    def inputs(cls) -> list[str]:
        return [name for name, value in vars(cls).items() if isinstance(value, cached_property)]

    def choice(self, *options: Any) -> Any:
        return options[self.kinds.integers(len(options))]

    def floats(self, *shape: int) -> Array:
        values = self.rng.standard_normal(math.prod(shape), self.dtype)
        if self.values == "skewed":
            values = numpy.exp(values) - 1
        return (numpy.sort(values) if self.values == "sorted" else values).reshape(shape)

    @cached_property
    def a(self) -> Array:
        """A matrix that is square, has short rows, or has a few long ones."""
        short, middling = int(self.kinds.integers(3, 20)), int(self.kinds.integers(20, 300))
        columns = max(self.choice(math.isqrt(self.size) | 1, short, middling, self.size // short), 3)
        rows = max(self.size // columns, 3)
        return self.floats(*{"": (rows, columns), ".T": (columns, rows)}.get(self.view, (rows, 2 * columns)))

    @cached_property
    def b(self) -> Array:
        return self.floats(*self.a.shape)[::-1].copy()

    @property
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
    def n(self) -> int:
        return len(self.x)

    @cached_property
    def y(self) -> Array:
        return self.rng.standard_normal(self.n, self.dtype)

    @cached_property
    def z(self) -> Array:
        return self.x + 1j * self.y

    @cached_property
    def holed(self) -> Array:
        return numpy.where(self.y > 1, numpy.nan, self.x)

    @cached_property
    def shares(self) -> Array:
        """Between 0 and 1."""
        return self.rng.uniform(0.01, 0.99, self.n).astype(self.dtype)

    @cached_property
    def spot(self) -> Array:
        return self.rng.uniform(0.8, 1.25, self.n)

    @cached_property
    def mask(self) -> Array:
        return self.x > self.choice(0, 2)

    @cached_property
    def octets(self) -> Array:
        return self.rng.integers(0, 256, self.n, "uint8")

    @cached_property
    def side(self) -> int:
        return math.isqrt(self.n)

    @cached_property
    def line(self) -> Array:
        """A rising row of `side` elements."""
        return numpy.sort(self.floats(self.side))

    @cached_property
    def j(self) -> Array:
        """Places in `line`, one for each of `x`."""
        return self.rng.integers(0, self.side, self.n)

    @cached_property
    def k(self) -> Array:
        """Places in `x`, one for each."""
        return self.rng.integers(0, self.n, self.n)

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
    def points(self) -> Array:
        return self.rng.standard_normal((self.n // 4, 3), self.dtype)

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
    def matrix(self) -> Array:
        """A square one that is small enough to find all the eigenvalues of."""
        side = math.isqrt(self.size) // 5
        return self.conditioned(side, side)

    @cached_property
    def symmetric(self) -> Array:
        return self.matrix + self.matrix.T

    @cached_property
    def blocks(self) -> Array:
        """A batch of positive definite matrices that are larger than those of `batch`."""
        side = self.choice(40, 64, 100)
        halves = self.conditioned(max(self.size // (8 * side * side), 2), side, side)
        return halves + halves.swapaxes(1, 2)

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

    def picture(self, top: int, *channels: int) -> Array:
        """Smooth shapes with some noise, from 0 to `top`."""
        height = int(math.isqrt(self.size // math.prod(channels)) * self.kinds.uniform(0.6, 1.4)) + 40
        shape = (height, self.size // math.prod(channels) // height + 40, *channels)
        smooth = scipy.ndimage.uniform_filter(self.rng.random(shape, "float32"), 9, axes=(0, 1))
        return numpy.clip(smooth * 4 - 1.5 + self.rng.normal(0, 0.01, shape), 0, 1) * top

    @cached_property
    def photo(self) -> Array:
        return self.picture(255, 3).astype("uint8")

    @cached_property
    def counts(self) -> Array:
        return self.picture(4095).astype("uint16")

    @cached_property
    def grey(self) -> Array:
        return self.picture(255).astype(self.choice("uint8", "uint16", "float32"))

    @cached_property
    def blobs(self) -> Array:
        """A mask of an image or of a volume: smoothed noise above a quantile."""
        side = round(self.size ** (1 / 3))
        shape = self.choice(self.counts.shape, self.counts.shape, (side // 2 + 9, side + 9, 2 * side + 1))
        smooth = scipy.ndimage.gaussian_filter(self.rng.random(shape, "float32"), self.choice(2, 4, 8))
        return smooth > numpy.quantile(smooth.ravel()[::7], self.choice(0.6, 0.8, 0.9))

    @cached_property
    def labels(self) -> Array:
        return scipy.ndimage.label(self.blobs)[0]

    @cached_property
    def heights(self) -> Array:
        """Values of the shape of `blobs`, which are all different."""
        return scipy.ndimage.gaussian_filter(self.rng.random(self.blobs.shape), 2)

    @cached_property
    def marks(self) -> Array:
        """A label on each of the higher peaks of `heights`."""
        is_peak = self.heights == scipy.ndimage.maximum_filter(self.heights, 9)
        return scipy.ndimage.label(is_peak)[0]

    @cached_property
    def places(self) -> Array:
        """A gentle distortion of the coordinates of `grey`."""
        grid = numpy.indices(self.grey.shape, "float32")
        return grid + 3 * numpy.sin(grid[::-1] / 20)

    @cached_property
    def radius(self) -> int:
        return int(self.choice(1, 2, 3, 6, 17))

    @cached_property
    def weights(self) -> Array:
        side = self.choice(3, 5, 9, 21)
        return self.rng.random((side, side), "float32") / side**2

    @cached_property
    def volume(self) -> Array:
        return self.floats(*[round(self.size ** (1 / 3)) + each for each in (-3, 0, 5)])
