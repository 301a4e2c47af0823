"""Seeded arguments for the calls of numpy_calls.txt: equal values, laid out alike, for NumPy and us."""

import dataclasses

import kernlink as kl
import numpy as np
from samples import TYPES, values

FLOATS, COMPLEX = ["float32", "float64"], ["complex64", "complex128"]
INTEGERS = [name for name in TYPES if "int" in name]
QUANTILE_METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
    closest_observation interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"""


@dataclasses.dataclass
class Laid:
    """Values within a larger array, perhaps transposed, flipped and with gaps."""

    room: np.ndarray
    key: tuple
    axes: list

    def view_in(self, library):
        return library.array(self.room)[(*self.key, ...)].transpose(self.axes)


class Draws:
    """Each property is one argument. Those from `a` to `mask` have one shape, as do the next three."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        extents = [0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5]
        self._shape = tuple(self.pick(extents) for _ in range(self.pick([0, 1, 1, 2, 2, 2, 3, 3])))
        self._rank = max(len(self._shape), 1)
        self._length = self.pick(extents)
        self._side = int(rng.integers(1, 5))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def _values(self, shape, types, special=()):
        host = values(self.rng, shape, self.pick(types), 4)
        for value in special if host.dtype.kind == "f" and self.rng.random() < 0.5 else ():
            host[self.rng.random(shape) < 0.15] = value
        return self._laid(host)

    def _laid(self, host):
        plain = self.rng.random() < 0.5
        order = np.arange(host.ndim) if plain else self.rng.permutation(host.ndim)
        steps = [1 if plain else self.pick([1, -1, 2]) for _ in order]
        room = np.zeros(
            [abs(step) * host.shape[axis] for axis, step in zip(order, steps, strict=True)], host.dtype
        )
        laid = Laid(room, tuple(slice(None, None, step) for step in steps), np.argsort(order).tolist())
        room[(*laid.key, ...)].transpose(laid.axes)[...] = host
        return laid

    def _generic(self, shape):
        """Floats with no ties, so that a factoring has one answer."""
        dtype = np.dtype(self.pick(FLOATS + COMPLEX))
        imaginary = 1j * self.rng.normal(size=shape) if dtype.kind == "c" else 0
        return (self.rng.normal(size=shape) + imaginary).astype(dtype)

    def draw(self, name):
        shape, rank, special = self._shape, self._rank, (np.nan, np.inf, -np.inf, -0.0)
        full_shape = tuple(max(extent, 1) for extent in shape or (3,))
        signed = ["int8", "int32", "int64", *FLOATS]
        square = (2, self._side, self._side)
        return {
            "a": lambda: self._values(shape, TYPES + COMPLEX, special),
            "b": lambda: self._values(shape, TYPES + COMPLEX),
            "r": lambda: self._values(shape, TYPES, special),
            "x": lambda: self._values(shape, FLOATS, special),
            "z": lambda: self._values(shape, COMPLEX),
            "finite": lambda: self._values(shape, FLOATS),
            "ints": lambda: self._values(shape, INTEGERS[:-1]),
            "mask": lambda: self._values(shape, ["bool"]),
            "last": lambda: self._values(shape[-1:], TYPES),
            # These have at least one axis, and the last two have no empty one.
            "array": lambda: self._values(shape or (3,), TYPES + COMPLEX, (np.nan,)),
            "filled": lambda: self._values(full_shape, signed),
            "holed": lambda: self._values(full_shape, FLOATS, (np.nan, np.nan)),
            "row": lambda: self._values((self._length,), TYPES),
            "row2": lambda: self._values((self.pick([1, 2, 4, 7]),), TYPES + COMPLEX),
            "counts": lambda: self._laid(self.rng.integers(0, 4, self._length)),
            "matrix": lambda: self._values((self.pick([0, 2, 3, 7]), self.pick([1, 3, 3])), TYPES + COMPLEX),
            "tall": lambda: self._laid(self._generic((self.pick([6, 9, 40]), 3))),
            "square": lambda: self._laid(
                self._generic(square) + 4 * np.eye(self._side, dtype="float32")[::-1]
            ),
            "hermitian": lambda: self._laid(
                (m := self._generic(square)) @ m.conj().mT
                + np.diag(np.arange(1, self._side + 1, dtype="float32") * 9)
            ),
            "axis": lambda: int(self.rng.integers(-rank, rank)) if self.rng.random() < 0.95 else rank + 1,
            "axes": lambda: self.pick([None, -1, (0,), tuple(range(rank))[::2], ()]),
            "order": lambda: self.rng.permutation(len(shape)).tolist(),
            "shape": lambda: tuple(self.pick([0, 1, 2, 3, 3]) for _ in range(self.pick([0, 1, 2, 2]))),
            "count": lambda: self.pick([0, 1, 2, 3, 4, 5]),
            "rank": lambda: self.pick([0, 1, 2, 3]),
            "k": lambda: self.pick([-2, -1, 0, 1, 2]),
            "flag": lambda: self.pick([False, True]),
            "dtype": lambda: self.pick(TYPES + COMPLEX),
            "wider": lambda: "complex128",
            "norm": lambda: self.pick([None, "ortho", "forward"]),
            "method": lambda: self.pick(QUANTILE_METHODS.split()),
            "rule": lambda: self.pick(["auto", "fd", "doane", "rice", "scott", "sqrt", "sturges"]),
        }[name]()


class Arguments(dict):
    """The free names of a call. Two of one seed give equal values, as long as they are asked in one order."""

    def __init__(self, library, seed):
        self._library, self._draws = library, Draws(seed)
        super().__init__(np=library, one=lambda *choices: self._draws.pick(choices))

    def __missing__(self, name):
        drawn = self._draws.draw(name)
        self[name] = drawn.view_in(self._library) if isinstance(drawn, Laid) else drawn
        return self[name]

    def arrays(self):
        return {name: each for name, each in self.items() if isinstance(each, np.ndarray | kl.Array)}
