"""Counts the launches of a program that NumPy checks."""

import kernlink as kl
import numpy as np
from numpy.testing import assert_allclose


def launches_for(program, *inputs):
    """Runs `program` on NumPy and on Kernlink, compares the results, and counts Kernlink's launches."""
    arrays = [kl.load(each).copy_to_device() for each in inputs]
    before = kl.kernel_stats().launches
    results = program(kl, *arrays)
    kl.evaluate(*results)
    count = kl.kernel_stats().launches - before
    for got, expected in zip(results, program(np, *(each.copy() for each in inputs)), strict=True):
        assert got.shape == expected.shape
        assert_allclose(got.get(), expected, rtol=2e-4, atol=2e-5)
    return count


def floats(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 2, shape).astype("float32")
