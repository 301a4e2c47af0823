"""Machine learning: reductions over rows, and matrix products with element-wise work between them."""

import numpy as np

from .program import Array, Arrays, Module, Program, Random, Text


def softmax(xp: Module, scores: Array) -> Arrays:
    weights = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    return [weights / xp.sum(weights, axis=-1, keepdims=True)]


def normalise(xp: Module, rows: Array) -> Arrays:
    """Gives each row a mean of 0 and a variance of 1."""
    centred = rows - xp.mean(rows, axis=-1, keepdims=True)
    return [centred / xp.sqrt(xp.mean(centred**2, axis=-1, keepdims=True) + 1e-5)]


def on_rows(name: str, text: Text, length: int) -> Program:
    def inputs(random: Random, elements: int) -> Arrays:
        return [random.standard_normal((elements // length, length), np.float32)]

    return Program(f"{name}-{length}", text, inputs, (3 * length, 5_000_000, 50_000_000))


def k_means_step(xp: Module, centres: Array, points: Array, identity: Array) -> Arrays:
    """Lloyd's algorithm: each centre moves to the mean of the points that are nearest to it."""
    distances = xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)
    membership = identity[xp.argmin(distances, axis=1)]
    return [membership.T @ points / xp.sum(membership, axis=0)[:, None]]


def k_means_inputs(random: Random, n: int) -> Arrays:
    points = random.standard_normal((n, 4))
    return [points[:12].copy(), points, np.eye(12)]


def logistic_step(xp: Module, weights: Array, features: Array, labels: Array) -> Arrays:
    """A step of gradient descent for logistic regression with a ridge penalty."""
    chance = 1 / (1 + xp.exp(-(features @ weights)))
    gradient = features.T @ (chance - labels) / labels.shape[0] + 0.01 * weights
    return [weights - 0.5 * gradient]


def logistic_inputs(random: Random, n: int) -> Arrays:
    features = random.standard_normal((n, 32), np.float32)
    labels = features @ random.standard_normal(32, np.float32) > random.logistic(size=n)
    return [np.zeros(32, np.float32), features, labels.astype(np.float32)]


def training_step(xp: Module, w1: Array, b1: Array, w2: Array, b2: Array, x: Array, targets: Array) -> Arrays:
    """Backpropagation of the cross entropy through a network with one hidden layer."""
    rate = 0.5
    hidden = xp.tanh(x @ w1 + b1)
    (chances,) = softmax(xp, hidden @ w2 + b2)
    output_error = (chances - targets) / x.shape[0]
    hidden_error = (output_error @ w2.T) * (1 - hidden**2)
    w2 -= rate * (hidden.T @ output_error)
    b2 -= rate * xp.sum(output_error, axis=0)
    w1 -= rate * (x.T @ hidden_error)
    b1 -= rate * xp.sum(hidden_error, axis=0)
    return [w1, b1, w2, b2]


def training_inputs(random: Random, n: int) -> Arrays:
    shapes = [(64, 256), (256,), (256, 10), (10,)]
    parameters = [0.1 * random.standard_normal(shape, np.float32) for shape in shapes]
    x = random.standard_normal((n, 64), np.float32)
    return [*parameters, x, np.eye(10, dtype=np.float32)[np.argmax(x[:, :10], axis=1)]]


def attention(xp: Module, queries: Array, keys: Array, values: Array) -> Arrays:
    """Scaled dot-product attention, for a batch of sequences with several heads."""
    (weights,) = softmax(xp, queries @ keys.transpose(0, 1, 3, 2) / queries.shape[-1] ** 0.5)
    return [weights @ values]


def attention_torch(xp: Module, queries: Array, keys: Array, values: Array) -> Arrays:
    return [xp.scaled_dot_product_attention(queries, keys, values)]


def attention_inputs(random: Random, n: int) -> Arrays:
    return list(random.standard_normal((3, 4, 8, n, 32), np.float32))


PROGRAMS = [
    *(on_rows("softmax", softmax, length) for length in (10, 1000, 10_000)),
    *(on_rows("normalise", normalise, length) for length in (10, 1000, 10_000)),
    Program("k-means", k_means_step, k_means_inputs, (100, 40_000, 600_000), steps=6, state=1),
    Program(
        "logistic-regression", logistic_step, logistic_inputs, (50, 200_000, 1_000_000), steps=10, state=1
    ),
    Program(
        "network-training",
        training_step,
        training_inputs,
        (20, 4000, 50_000),
        steps=6,
        state=4,
        in_place=True,
    ),
    Program("attention", attention, attention_inputs, (6, 400, 1200), torch_text=attention_torch),
]
