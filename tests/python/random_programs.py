"""Seeded random programs of views, writes, reductions, indices and filters, for NumPy and Kernlink alike.

The values are small whole numbers, so that every order of adding gives the same result.
"""

import random

import kernlink as kl
import numpy as np
from scipy.ndimage import minimum_filter

SHAPES = [(), (1,), (7,), (40,), (5, 3), (6, 12), (12, 12), (3, 4, 10), (37, 66), (2, 300), (70, 70)]
MODES = ["constant", "edge", "wrap", "reflect", "symmetric"]


class Program:
    """Each variable is a pair of a NumPy array and a Kernlink array, to which the same is done."""

    def __init__(self, seed, dtype="int32", shapes=SHAPES):
        self.random = random.Random(seed)
        self.data = np.random.default_rng(seed)
        self.dtype, self.shapes = dtype, self.random.sample(shapes, 2)
        self.variables, self.log = [], []
        for shape in 2 * self.shapes:
            self.variables.append(self.loaded(self.data.integers(-9, 9, shape).astype(dtype)))

    @staticmethod
    def loaded(values):
        return np.array(values), kl.load(values)

    def both(self, text, function, *pairs):
        self.log.append(f"{text} of {[pair[0].shape for pair in pairs]}")
        expected = function(np, *(pair[0] for pair in pairs))
        got = function(kl, *(pair[1] for pair in pairs))
        if expected is None:
            return None
        # A number is copied into an array, which can be written.
        return np.asarray(expected), got if got.ndim else got[...]

    def pick(self):
        return self.random.choice(self.variables[-3:] if self.random.random() < 0.5 else self.variables)

    def window(self, pair, shape):
        """A view of that shape, at a random place, or None."""
        if pair[0].ndim != len(shape) or any(
            own < wanted for own, wanted in zip(pair[0].shape, shape, strict=True)
        ):
            return None
        key = []
        for own, wanted in zip(pair[0].shape, shape, strict=True):
            start = self.random.choice([0, own - wanted, self.random.randint(0, own - wanted)])
            key.append(slice(start, start + wanted))
        flip = slice(None, None, -1 if self.random.random() < 0.15 else 1)
        return self.both(f"window {key} {flip}", lambda _, a: a[(*key, ...)][flip] if key else a, pair)

    def partner(self, shape):
        """Something that broadcasts to `shape`."""
        for _ in range(6):
            wanted = tuple(1 if self.random.random() < 0.1 else extent for extent in shape)
            other = self.pick()
            if self.random.random() < 0.2:
                other = self.both("T", lambda _, a: a.T, other)
            if found := self.window(other, wanted[max(len(shape) - other[0].ndim, 0) :]):
                return found
        return self.loaded(self.data.integers(-9, 9, shape).astype(self.dtype))

    def view(self):
        pair = self.pick()
        choices = [slice(None), slice(None), slice(1, None), slice(None, -1), slice(None, None, 2), 0, -1]
        key = tuple(self.random.choice(choices) if extent > 1 else slice(None) for extent in pair[0].shape)
        return self.both(f"view {key}", lambda _, a: a[(*key, ...)], pair)

    def operand(self):
        return self.view() if self.random.random() < 0.4 else self.pick()

    def combine(self):
        first = self.operand()
        name, function = self.random.choice(
            [
                ("add", lambda xp, a, b: xp.clip(a + b, -50, 50)),
                ("subtract", lambda xp, a, b: xp.minimum(abs(a - b), 40) - 9),
                ("multiply", lambda _, a, b: a * b % 23),
                ("where", lambda xp, a, b: xp.where(a > b, a, -b)),
            ]
        )
        return self.both(name, function, first, self.partner(first[0].shape))

    def reshape(self):
        def flattened(_, a):
            return (a + 1).reshape(-1)[1:] - 1 if a.size > 1 else a + 0

        return self.both("flatten", flattened, self.operand())

    def reduce(self):
        pair = self.operand()
        axes = tuple(axis for axis in range(pair[0].ndim) if self.random.random() < 0.6)
        name, keep = self.random.choice(["sum", "sum", "max", "min"]), self.random.random() < 0.6

        def reduced(xp, a):
            total = (getattr(xp, name)(a, axis=axes, keepdims=keep) % 19).astype(a.dtype)
            return xp.maximum(a, -20) - total if keep else total

        return self.both(f"{name} {axes} {keep}", reduced, pair)

    def shift(self):
        pair = self.operand()
        if pair[0].ndim == 0 or pair[0].size > 6000:
            return None
        axis, by = self.random.randrange(pair[0].ndim), self.random.randint(-3, 3)
        if self.random.random() < 0.6:
            return self.both(f"roll {by} {axis}", lambda xp, a: xp.roll(a, by, axis), pair)
        mode = self.random.choice(MODES)
        return self.both(f"pad {by} {mode}", lambda xp, a: xp.pad(a, (abs(by), 1), mode), pair)

    def gather(self):
        pair = self.operand()
        if pair[0].ndim == 0:
            return None
        axis = self.random.randrange(pair[0].ndim)
        length = pair[0].shape[axis]
        indices = self.loaded(self.data.integers(-length, length, self.random.choice([3, length])))
        return self.both(f"take {axis}", lambda xp, a, i: xp.take(a, i, axis), pair, indices)

    def scan(self):
        pair = self.operand()
        if pair[0].ndim == 0:
            return None
        axis = self.random.randrange(pair[0].ndim)
        return self.both("cumsum", lambda xp, a: (xp.cumsum(a - 1, axis) % 17).astype(a.dtype), pair)

    def scatter(self):
        """The indices repeat, and the values may come from the target."""
        target = self.operand()
        if target[0].ndim == 0:
            return
        length = len(target[0])
        indices = self.loaded(self.data.integers(-length, length, self.random.choice([1, length])))

        def assign(xp, a, i, b):
            a[i] = b.copy() if xp is np else b

        def fill(_, a, i, b):
            a[i] = 4

        def add_at(xp, a, i, b):
            xp.add.at(a, i, xp.broadcast_to(b, (len(i), *a.shape[1:])) % 3)
            a %= 29

        function = self.random.choice([assign, assign, fill, add_at])
        values = self.partner((len(indices[0]), *target[0].shape[1:]))
        self.both(function.__name__, function, target, indices, values)

    def filter(self):
        pair = self.operand()
        if pair[0].ndim == 0:
            return None
        axes = tuple(range(pair[0].ndim))[-2:]

        def above_least(xp, a):
            if xp is kl:
                return a - kl.image.erode(a + 1, 1, axes=axes)
            return a - minimum_filter(a + 1, 3, mode="nearest", axes=axes)

        return self.both("erode", above_least, pair)

    def select(self):
        """Selections by one mask, between which anything else may happen."""
        pair = self.operand()
        if pair[0].ndim == 0:
            return
        other = self.both(
            "broadcast", lambda xp, b: xp.broadcast_to(b, pair[0].shape), self.partner(pair[0].shape)
        )
        mask = self.both("greater", lambda _, a, b: a > b, pair, other)
        chosen = [np.copy(pair[0][mask[0]]), pair[1][mask[1]]]
        self.random.choice([self.write, self.drop, self.check])()
        for side in (0, 1):
            chosen[side] -= other[side][mask[side]] % 3
        if self.random.random() < 0.3:
            self.check(chosen)
        for side in (0, 1):
            pair[side][mask[side]] = chosen[side] % 31

    def write(self):
        target = self.operand()

        def assign(xp, a, b):
            # Between rows of different strides that overlap, NumPy may read what it has just written.
            a[...] = b.copy() if xp is np else b

        def add(xp, a, b):
            a += b
            a[...] = xp.clip(a, -50, 50)

        def fill(_, a, b):
            a[...] = 3

        def masked(_, a, b):
            chosen = a > b
            a[chosen] = 5 - a[chosen]

        function = self.random.choice([assign, assign, add, add, fill, masked])
        self.both(function.__name__, function, target, self.partner(target[0].shape))

    def drop(self):
        if len(self.variables) > 3:
            self.variables.pop(self.random.randrange(len(self.variables)))

    def check(self, pair=None):
        expected, got = pair or self.pick()
        self.log.append("check")
        np.testing.assert_array_equal(got.get(), expected, "\n".join(self.log), strict=True)

    def run(self, steps):
        actions = [self.combine, self.write, self.drop, self.reduce, self.shift, self.view]
        actions += [self.reshape, self.gather, self.scan, self.check, self.filter, self.select, self.scatter]
        for action in self.random.choices(actions, [8, 7, 7, 4, 3, 1, 1, 1, 1, 0.5, 0.7, 1, 2], k=steps):
            if (result := action()) is not None:
                self.variables.append(result)
        kl.evaluate(*(got for _, got in self.variables[-self.random.randint(1, 6) :]))
        for pair in self.variables:
            self.check(pair)
