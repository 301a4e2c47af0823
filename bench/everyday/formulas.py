"""What a user of NumPy or CuPy writes for operations that those do not have."""

from typing import Any

import numpy
import scipy.special

Array = Any


def as_pixels(values: Array, image: Array) -> Array:
    """Rounded and clipped to the type of `image`."""
    if image.dtype.kind == "f":
        return values.astype(image.dtype, copy=False)
    return numpy.clip(numpy.rint(values), 0, numpy.iinfo(image.dtype).max).astype(image.dtype)


def otsu_level(image: Array) -> Array:
    counts = numpy.bincount(image.ravel()).astype("float64")
    below, sums = numpy.cumsum(counts), numpy.cumsum(counts * numpy.arange(len(counts), like=counts))
    between = (sums[-1] * below - sums * below[-1]) ** 2 / (below * (below[-1] - below))
    return numpy.nanargmax(between[:-1])


def call_value(spot: Array, volatility: Array | float) -> Array:
    """Black and Scholes's value of a call that is struck at 1 and has a year to run, at no interest."""
    above = numpy.log(spot) / volatility + volatility / 2
    return spot * scipy.special.ndtr(above) - scipy.special.ndtr(above - volatility)


def implied_volatility(spot: Array, value: Array) -> Array:
    """Of such a call, by Newton's method."""
    volatility = numpy.full_like(spot, 0.5)
    for _ in range(6):
        above = numpy.log(spot) / volatility + volatility / 2
        vega = spot * numpy.exp(-above * above / 2) / (2 * numpy.pi) ** 0.5
        volatility = volatility - (call_value(spot, volatility) - value) / vega
    return volatility


def paths(rng: Any, count: int, steps: int) -> Array:
    """A year of a price that starts at 1, with a volatility of 0.2."""
    moves = rng.standard_normal((count, steps)) * (0.2 / steps**0.5) - 0.02 / steps
    return numpy.exp(numpy.cumsum(moves, 1))


def round_mask(np: Any, radius: int, rank: int) -> Any:
    return ((np.indices([2 * radius + 1] * rank) - radius) ** 2).sum(0) <= radius**2


def bilateral(np: Any, image: Any, radius: int, sigma: float, value_sigma: float) -> Any:
    padded, sums, weights = np.pad(image.astype("float32"), radius, "edge"), 0, 0
    for y in range(2 * radius + 1):
        for x in range(2 * radius + 1):
            seen = padded[y : y + image.shape[0], x : x + image.shape[1]]
            squares = ((y - radius) ** 2 + (x - radius) ** 2) / sigma**2 + ((seen - image) / value_sigma) ** 2
            weight = np.exp(-squares / 2)
            sums, weights = sums + weight * seen, weights + weight
    return as_pixels(sums / weights, image)
