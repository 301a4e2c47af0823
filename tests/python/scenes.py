"""Masks and landscapes for the tests of image analysis."""

import kernlink as kl
import numpy as np
import scipy.ndimage
from samples import quick_or_all

SHAPES = quick_or_all(
    [(67, 131), (9, 14, 37)], [(67, 131), (9, 14, 37), (1, 70), (300, 3), (65, 1), (130, 600), (3, 2, 300)]
)


def smooth(shape, seed=0, sigma=2):
    """Floats that are all different."""
    return scipy.ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma)


def blobs(shape, seed=0, share=0.4, sigma=2):
    values = smooth(shape, seed, sigma)
    return values > np.quantile(values, 1 - share)


def spiral(side):
    """One path, a pixel wide, that winds from a corner to the middle."""
    y, x = np.indices((side, side))
    ring = np.minimum(np.minimum(y, x), side - 1 - np.maximum(y, x))
    return (ring % 2 == 0) ^ ((y == x + 1) & (ring == x) & (y < side // 2))


def masks_of(shape):
    """Ordinary masks, and hard ones."""
    checkerboard = np.indices(shape).sum(0) % 2 == 0
    one_hole = np.arange(np.prod(shape)).reshape(shape) != np.prod(shape) // 3
    yield from (blobs(shape), blobs(shape, 1, 0.6, 0), blobs(shape, 2, 0.8, 5), checkerboard, one_hole)
    yield from (np.zeros(shape, bool), np.ones(shape, bool))
    if len(shape) == 2:
        yield spiral(max(shape))[: shape[0], : shape[1]]


def as_view(values):
    """The same values on the device, with their axes stored the other way round."""
    return kl.load(values.T).T


def structure(rank, connectivity):
    return scipy.ndimage.generate_binary_structure(rank, connectivity)
