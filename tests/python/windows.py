"""The reference for every filter: `numpy.pad`, and then a plain window."""

import os

import kernlink as kl
import numpy as np
from hypothesis import strategies as st

FULL = bool(os.environ.get("KERNLINK_TEST_FULL"))
TYPES = ["uint8", "uint16", "int16", "int32", "int64", "float32", "float64", "bool"]
PADDINGS = st.sampled_from(["edge", "reflect", "symmetric", "wrap", 0, 1])


def noise(shape, dtype, seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "fb":
        values = generator.random(shape)
        return values > 0.3 if dtype == "bool" else (values + 0.01).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def taps_of(values, sides, axes, padding, mirrored):
    """Each tap's place in the kernel, and the image as that tap sees it."""
    widths = [(0, 0)] * values.ndim
    for axis, side in zip(axes, sides, strict=True):
        widths[axis] = (side - 1 - side // 2, side // 2) if mirrored else (side // 2, side - 1 - side // 2)
    options = {"mode": padding} if isinstance(padding, str) else {"constant_values": padding}
    padded = np.pad(values, widths, **options)
    for place in np.ndindex(*sides):
        window = [slice(None)] * values.ndim
        for axis, side, at in zip(axes, sides, place, strict=True):
            start = side - 1 - at if mirrored else at
            window[axis] = slice(start, start + values.shape[axis])
        yield place, padded[tuple(window)]


def extreme(name, values, mask, axes, padding="edge"):
    if name in ("opening", "closing"):
        first, second = ("erode", "dilate") if name == "opening" else ("dilate", "erode")
        return extreme(second, extreme(first, values, mask, axes, padding), mask, axes, padding)
    if mask.all() and mask.ndim > 1:
        for axis, side in zip(axes, mask.shape, strict=True):
            values = extreme(name, values, np.ones(side), [axis], padding)
        return values
    result, combine = None, np.minimum if name == "erode" else np.maximum
    for place, seen in taps_of(values, mask.shape, axes, padding, name == "dilate"):
        if mask[place]:
            result = seen if result is None else combine(result, seen)
    return result


def convolved(values, kernel, axes, padding="edge"):
    """In long doubles, which hold 64-bit integers."""
    taps = taps_of(values.astype(np.longdouble), kernel.shape, axes, padding, True)
    with np.errstate(invalid="ignore"):
        return sum(seen * kernel[place] for place, seen in taps)


def assert_result(got, exact, dtype, scale=1.0):
    """Floats agree to their rounding, and integers are the nearest but where that all but ties."""
    assert got.dtype == dtype and got.shape == exact.shape
    if got.dtype.kind == "f":
        np.testing.assert_allclose(
            got, exact.astype(np.float64), rtol=0, atol=64 * np.finfo(dtype).eps * scale
        )
        return
    low, high = (0, 1) if got.dtype == bool else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    slack = 0.6 if got.itemsize < 8 else 2**15 * scale
    assert (
        np.abs(got.astype(np.longdouble) - np.clip(exact, np.longdouble(low), np.longdouble(high))).max()
        <= slack
    )


@st.composite
def cases(draw, most_axes=3):
    """An array of an odd size, as a view or not, and the axes to filter it along."""
    long, short = st.sampled_from([1, 2, 5, 31, 33, 64, 67, 130, 259]), st.integers(1, 4)
    shape, axes = draw(
        st.sampled_from(
            [
                ((long, long), (0, 1)),
                ((long, long, short), (0, 1)),
                ((short, long, long, short), (1, 2)),
                ((long, long, st.just(11)), (1, 0)),
                ((st.sampled_from([1, 7, 1000, 20011]),), (0,)),
                ((long, short, long), (0, -1)),
                ((long, long), (0,)),
                ((short, long, long), (0, 1, 2)[:most_axes]),
            ]
        )
    )
    values = noise([draw(side) for side in shape], draw(st.sampled_from(TYPES)))
    layout = draw(st.sampled_from(["whole", "whole", "offset", "transposed"]))
    if layout == "offset":
        array = kl.load(np.concatenate([values.ravel()[:1], values.ravel()]))[1:].reshape(values.shape)
    else:
        array = kl.load(values) if layout == "whole" else kl.load(values.T).T
    return values, array, axes
