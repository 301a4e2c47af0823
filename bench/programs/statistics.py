"""Statistics: reductions with work before and after them, gathers and filters."""

import numpy as np

from .program import Array, Arrays, Module, Program, Random


def correlation(xp: Module, samples: Array) -> Arrays:
    """Pearson's correlation of every pair of columns."""
    scores = (samples - xp.mean(samples, axis=0)) / xp.std(samples, axis=0)
    return [scores.T @ scores / samples.shape[0]]


def bootstrap(xp: Module, x: Array, y: Array, draws: Array) -> Arrays:
    """The slope of a regression in each resampling of the points, and so its standard error."""
    xs, ys = x[draws], y[draws]
    xs -= xp.mean(xs, axis=1, keepdims=True)
    ys -= xp.mean(ys, axis=1, keepdims=True)
    slopes = xp.sum(xs * ys, axis=1) / xp.sum(xs * xs, axis=1)
    return [slopes, xp.std(slopes)]


def bootstrap_inputs(random: Random, n: int) -> Arrays:
    x = random.standard_normal(n)
    return [x, 2 * x + random.standard_normal(n), random.integers(0, n, (n // 4, n))]


def mixture_step(xp: Module, weight: Array, mean: Array, variance: Array, samples: Array) -> Arrays:
    """A step of expectation and maximisation for a mixture of normal distributions."""
    x = samples[:, None]
    density = weight / xp.sqrt(variance) * xp.exp(-((x - mean) ** 2) / (2 * variance))
    membership = density / xp.sum(density, axis=1, keepdims=True)
    count = xp.sum(membership, axis=0)
    mean = xp.sum(membership * x, axis=0) / count
    variance = xp.sum(membership * (x - mean) ** 2, axis=0) / count
    return [count / samples.shape[0], mean, variance]


def mixture_inputs(random: Random, n: int) -> Arrays:
    samples = random.normal(3.0 * random.integers(0, 6, n))
    return [np.full(6, 1 / 6), np.linspace(1, 14, 6), np.full(6, 4.0), samples]


def clipping_step(xp: Module, centre: Array, spread: Array, samples: Array) -> Arrays:
    """Sigma clipping: the mean and deviation of the samples within three deviations of the last mean."""
    kept = samples[xp.abs(samples - centre) < 3 * spread]
    return [kept.mean(), kept.std()]


def clipping_step_compiled(xp: Module, centre: Array, spread: Array, samples: Array) -> Arrays:
    kept = xp.abs(samples - centre) < 3 * spread
    count = xp.sum(kept)
    centre = xp.sum(xp.where(kept, samples, 0)) / count
    return [centre, xp.sqrt(xp.sum(xp.where(kept, (samples - centre) ** 2, 0)) / count)]


def clipping_inputs(random: Random, n: int) -> Arrays:
    return [np.array(0.0), np.array(10.0), 5 + random.standard_t(3, n)]


def path_payoffs(xp: Module, shocks: Array) -> Arrays:
    """The mean payoffs of an Asian and a lookback option, over paths of geometric Brownian motion."""
    prices = 100 * xp.exp(xp.cumsum(0.0002 + 0.02 * shocks, axis=1))
    asian = xp.maximum(xp.mean(prices, axis=1) - 100, 0)
    lookback = xp.max(prices, axis=1) - prices[:, -1]
    return [xp.mean(asian), xp.mean(lookback)]


PROGRAMS = [
    Program("correlation", correlation, lambda random, n: [random.random((n, 48))], (60, 80_000, 600_000)),
    Program("bootstrap", bootstrap, bootstrap_inputs, (24, 4000, 10_000)),
    Program("gaussian-mixture", mixture_step, mixture_inputs, (100, 100_000, 2_000_000), steps=6, state=3),
    Program(
        "sigma-clipping",
        clipping_step,
        clipping_inputs,
        (200, 2_000_000, 16_000_000),
        steps=6,
        state=2,
        jax_text=clipping_step_compiled,
        torch_text=clipping_step_compiled,
    ),
    Program(
        "path-payoffs",
        path_payoffs,
        lambda random, n: [random.standard_normal((n, 250), np.float32)],
        (10, 20_000, 200_000),
    ),
]
