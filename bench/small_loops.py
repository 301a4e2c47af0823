"""Loops on small arrays. Each takes a library, a length and its turns, and gives an array to check."""

from collections.abc import Callable
from typing import Any

Loop = Callable[[Any, int, int], Any]


def rows(np: Any, length: int) -> tuple[Any, Any]:
    return np.ones(length, dtype=np.float64) * 1.5, np.ones(length, dtype=np.float64) * 0.5


def chain(np: Any, length: int, turns: int) -> Any:
    a, b = rows(np, length)
    x = a
    for _ in range(turns):
        x = x * 0.5 + b - a * 0.1
    return x


def in_place(np: Any, length: int, turns: int) -> Any:
    x, b = rows(np, length)
    for _ in range(turns):
        x += b
        x *= 0.5
    return x


def stencil(np: Any, length: int, turns: int) -> Any:
    x, _ = rows(np, length)
    x[0] = 0
    for _ in range(turns):
        x[1:-1] = 0.5 * (x[2:] + x[:-2])
    return x


def functions(np: Any, length: int, turns: int) -> Any:
    x, _ = rows(np, length)
    for _ in range(turns):
        x = np.sqrt(np.abs(np.sin(x)))
    return x


def elements(np: Any, length: int, turns: int) -> Any:
    x, b = rows(np, length)
    for turn in range(turns):
        i = turn % (length - 1) + 1
        x[i] = x[i - 1] * 0.5 + b[i]
    return x


def until_small(np: Any, length: int, turns: int) -> Any:
    x, _ = rows(np, length)
    limit = 1.5 * 0.999 ** (turns - 0.5)
    while np.max(np.abs(x)) > limit:
        x = x * 0.999
    return x


def normalise(np: Any, length: int, turns: int) -> Any:
    x, _ = rows(np, length)
    for _ in range(turns):
        x = x * (1 / np.sqrt(x @ x))
    return x


def small_product(np: Any, length: int, turns: int) -> Any:
    side = min(length, 32)
    x, matrix = rows(np, side)[0], np.ones((side, side), dtype=np.float64) / side
    for _ in range(turns):
        x = matrix @ x
    return x


def runge_kutta(np: Any, length: int, turns: int) -> Any:
    """Lorenz's system, which has three variables at any `length`."""
    row = np.stack if np.__name__ in ("torch", "cupy") else np.array

    def slope(s: Any) -> Any:
        return row([10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]])

    s, step = rows(np, 3)[0], 1e-4
    for _ in range(turns):
        k1 = slope(s)
        k2 = slope(s + step / 2 * k1)
        k3 = slope(s + step / 2 * k2)
        k4 = slope(s + step * k3)
        s = s + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return s


# Each with the statements that a time is given for, of which a turn has so many.
LOOPS: dict[Loop, int] = {chain: 4, in_place: 2, functions: 3}
LOOPS |= dict.fromkeys([stencil, elements, until_small, normalise, small_product, runge_kutta], 1)
