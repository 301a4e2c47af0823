"""Imaging: chains of small filters, a resampling by gathers, and a picture drawn through masks."""

import numpy as np

from .program import Array, Arrays, Module, Program, Random, to_indices


def random_image(random: Random, n: int) -> Arrays:
    return [random.random((n, n), np.float32)]


def harris_corners(xp: Module, image: Array) -> Arrays:
    """Harris's response, from Sobel's gradients and their products summed over 3 x 3 pixels."""

    def window_sum(values: Array) -> Array:
        rows = values[:-2] + values[1:-1] + values[2:]
        return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]

    padded = xp.pad(image, 2, "reflect")
    across = padded[:, 2:] - padded[:, :-2]
    down = padded[2:] - padded[:-2]
    gx = across[:-2] + 2 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    xx, yy, xy = window_sum(gx * gx), window_sum(gy * gy), window_sum(gx * gy)
    return [xx * yy - xy**2 - 0.04 * (xx + yy) ** 2]


def perona_malik_step(xp: Module, image: Array) -> Arrays:
    """Diffusion that slows at edges, and so smooths noise without blurring them."""
    padded = xp.pad(image, 1, "edge")
    change = 0
    for neighbour in (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]):
        difference = neighbour - image
        change = change + difference * xp.exp(-((difference / 0.7) ** 2))
    return [image + 0.2 * change]


def swirl(xp: Module, image: Array, coordinates: Array) -> Arrays:
    """Twists a square image about its centre, with bilinear interpolation. Coordinates run from -1 to 1."""
    n = image.shape[0]
    y, x = coordinates[:, None], coordinates[None, :]
    angle = 2 * xp.exp(-4 * (x**2 + y**2))
    cosine, sine = xp.cos(angle), xp.sin(angle)
    row = xp.clip((x * sine + y * cosine + 1) * (n - 1) / 2, 0, n - 1.001)
    column = xp.clip((x * cosine - y * sine + 1) * (n - 1) / 2, 0, n - 1.001)
    i, j = to_indices(row), to_indices(column)
    down, across = row - i, column - j
    upper = image[i, j] * (1 - across) + image[i, j + 1] * across
    lower = image[i + 1, j] * (1 - across) + image[i + 1, j + 1] * across
    return [upper * (1 - down) + lower * down]


def swirl_inputs(random: Random, n: int) -> Arrays:
    return [random.random((n, n)), np.linspace(-1, 1, n)]


def mandelbrot_step(xp: Module, x: Array, y: Array, count: Array, cx: Array, cy: Array) -> Arrays:
    """Squares and shifts the points that have not escaped, and counts their steps."""
    inside = x**2 + y**2 <= 4
    a, b = x[inside], y[inside]
    x[inside] = a**2 - b**2 + cx[inside]
    y[inside] = 2 * a * b + cy[inside]
    count[inside] += 1
    return [x, y, count]


def mandelbrot_step_compiled(xp: Module, x: Array, y: Array, count: Array, cx: Array, cy: Array) -> Arrays:
    inside = x**2 + y**2 <= 4
    return [xp.where(inside, x**2 - y**2 + cx, x), xp.where(inside, 2 * x * y + cy, y), count + inside]


def mandelbrot_inputs(random: Random, n: int) -> Arrays:
    plane = np.meshgrid(np.linspace(-2.1, 0.7, n), np.linspace(-1.3, 1.3, n))
    return [np.zeros((n, n)), np.zeros((n, n)), np.zeros((n, n), np.int32), *plane]


PROGRAMS = [
    Program("harris-corners", harris_corners, random_image, (9, 1500, 5000)),
    Program("perona-malik", perona_malik_step, random_image, (9, 700, 3000), steps=10, state=1),
    Program("swirl", swirl, swirl_inputs, (9, 1000, 4000)),
    Program(
        "mandelbrot",
        mandelbrot_step,
        mandelbrot_inputs,
        (12, 500, 1800),
        steps=30,
        state=3,
        in_place=True,
        jax_text=mandelbrot_step_compiled,
        torch_text=mandelbrot_step_compiled,
        torch_unroll=10,
        outliers=1e-4,
    ),
]
