"""N bodies and other particles: all pairs, a long formula, lists of neighbours, a mesh, and an ensemble."""

import itertools

import numpy as np

from .program import Array, Arrays, Module, Program, Random, to_indices


def gravity(xp: Module, position: Array, mass: Array) -> Arrays:
    """The acceleration of each body by all the others, softened at short range."""
    offset = position[None, :, :] - position[:, None, :]
    distance_squared = xp.sum(offset**2, axis=2) + 0.01
    pull = mass / (distance_squared * xp.sqrt(distance_squared))
    return [xp.sum(offset * pull[:, :, None], axis=1)]


def gravity_inputs(random: Random, n: int) -> Arrays:
    return [random.standard_normal((n, 3), np.float32), random.random(n, np.float32)]


DEGREE = 6
# The weights of the cosine and the sine harmonic of each degree and order.
HARMONICS = np.random.default_rng(1).uniform(-1e-4, 1e-4, (DEGREE + 1, DEGREE + 1, 2)).tolist()
# The direction, the tidal strength and the distance of a moon and a sun.
TIDES = [((0.6, 0.8, 0.0), 3e-4, 60.0), ((0.48, -0.64, 0.6), 1e-4, 23_000.0)]


def geopotential(xp: Module, x: Array, y: Array, z: Array) -> Arrays:
    """A planet's potential from spherical harmonics by Cunningham's recurrences, its spin and two tides.

    This is one formula of 370 operations, in which most values are used several times.
    """
    axial = x * x + y * y
    radius_squared = axial + z * z
    scale = 1 / radius_squared
    xs, ys, zs = x * scale, y * scale, z * scale
    cosine, sine = xp.sqrt(scale), 0
    potential = cosine + 0.0017 * axial
    for order in range(DEGREE + 1):
        if order > 0:
            factor = 2 * order - 1
            cosine, sine = factor * (xs * cosine - ys * sine), factor * (xs * sine + ys * cosine)
        for part, harmonic in enumerate([cosine, sine] if order > 0 else [cosine]):
            lower = 0
            for degree in range(order, DEGREE + 1):
                if degree > order:
                    rise, fall = (2 * degree - 1) / (degree - order), (degree + order - 1) / (degree - order)
                    harmonic, lower = rise * zs * harmonic - fall * scale * lower, harmonic
                potential = potential + HARMONICS[degree][order][part] * harmonic
    for (ux, uy, uz), strength, distance in TIDES:
        along = ux * x + uy * y + uz * z
        square = along**2
        octupole = along * (5 * square - 3 * radius_squared) / distance
        potential = potential + strength * (3 * square - radius_squared + octupole)
    return [potential]


def lennard_jones(xp: Module, position: Array, neighbours: Array, box: Array) -> Arrays:
    """The forces and the energy of atoms in a periodic box, from each atom's list of neighbours."""
    offset = position[:, None, :] - position[neighbours]
    offset -= box * xp.round(offset / box)
    distance_squared = xp.sum(offset**2, axis=2)
    inverse_square = xp.where(distance_squared < 1.8**2, 1 / distance_squared, 0)
    inverse_sixth = inverse_square**3
    strength = 24 * inverse_square * inverse_sixth * (2 * inverse_sixth - 1)
    energy = 2 * xp.sum(inverse_sixth * (inverse_sixth - 1))
    return [xp.sum(strength[:, :, None] * offset, axis=1), energy]


def crystal_inputs(random: Random, n: int) -> Arrays:
    """A shaken cubic crystal of n atoms a side, in which each atom has 26 neighbours."""
    spacing = 1.1
    sites = np.indices((n, n, n)).reshape(3, -1).T
    numbers = np.arange(n**3).reshape(n, n, n)
    shifts = [shift for shift in itertools.product((-1, 0, 1), repeat=3) if any(shift)]
    neighbours = np.stack([np.roll(numbers, shift, (0, 1, 2)).ravel() for shift in shifts], axis=1)
    position = random.uniform(-0.08, 0.08, sites.shape) + spacing * sites
    return [np.ascontiguousarray(position), neighbours, np.full(3, spacing * n)]


CELLS = 4096


def plasma_step(xp: Module, position: Array, velocity: Array) -> Arrays:
    """Electrons on a ring, by the particle-in-cell method: deposit the charge, integrate it, and push."""
    left = xp.floor(position)
    share = position - left
    cell = to_indices(left) % CELLS
    next_cell = (cell + 1) % CELLS
    charge = xp.bincount(cell, 1 - share, CELLS) + xp.bincount(next_cell, share, CELLS)
    field = xp.cumsum(1 - charge / xp.mean(charge), axis=0)
    field -= xp.mean(field)
    velocity -= 0.01 * (field[cell] * (1 - share) + field[next_cell] * share)
    position += 0.1 * velocity
    return [position, velocity]


def plasma_inputs(random: Random, n: int) -> Arrays:
    return [random.uniform(0, CELLS, n), random.standard_normal(n)]


def lorenz_step(xp: Module, x: Array, y: Array, z: Array) -> Arrays:
    """A classical Runge-Kutta step for each member of an ensemble of Lorenz's system."""
    dt = 0.005

    def slope(x: Array, y: Array, z: Array) -> Arrays:
        return [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]

    def ahead(time: float, rates: Arrays) -> Arrays:
        return [x + time * rates[0], y + time * rates[1], z + time * rates[2]]

    k1 = slope(x, y, z)
    k2 = slope(*ahead(dt / 2, k1))
    k3 = slope(*ahead(dt / 2, k2))
    k4 = slope(*ahead(dt, k3))
    return ahead(dt / 6, [k1[i] + 2 * (k2[i] + k3[i]) + k4[i] for i in range(3)])


PROGRAMS = [
    Program("n-bodies", gravity, gravity_inputs, (20, 1200, 7000)),
    Program(
        "formula-370",
        geopotential,
        lambda random, n: list(random.uniform(0.6, 2, (3, n))),
        (20, 400_000, 4_000_000),
    ),
    Program("lennard-jones", lennard_jones, crystal_inputs, (4, 32, 80)),
    Program(
        "particle-in-cell",
        plasma_step,
        plasma_inputs,
        (5000, 400_000, 4_000_000),
        steps=6,
        state=2,
        in_place=True,
    ),
    Program(
        "lorenz",
        lorenz_step,
        lambda random, n: list(random.uniform(-10, 10, (3, n))),
        (20, 100_000, 1_500_000),
        steps=20,
        state=3,
        torch_unroll=4,
    ),
]
