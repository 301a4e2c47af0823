"""Fluids and heat: stencils written with slices, `roll` and `pad`, and two linear solvers."""

import numpy as np

from .program import Array, Arrays, Module, Program, Random


def diffuse_by_roll(xp: Module, u: Array) -> Arrays:
    """One explicit step of the heat equation on a torus."""
    neighbours = xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1)
    return [u + 0.2 * (neighbours - 4 * u)]


def laplacian_3d(u: Array) -> Array:
    along_z = u[2:, 1:-1, 1:-1] + u[:-2, 1:-1, 1:-1]
    along_y = u[1:-1, 2:, 1:-1] + u[1:-1, :-2, 1:-1]
    along_x = u[1:-1, 1:-1, 2:] + u[1:-1, 1:-1, :-2]
    return along_z + along_y + along_x - 6 * u[1:-1, 1:-1, 1:-1]


def heat_step(xp: Module, u: Array) -> Arrays:
    """The heat equation in a cube whose faces keep their temperatures."""
    u[1:-1, 1:-1, 1:-1] += 0.1 * laplacian_3d(u)
    return [u]


def heat_step_jax(xp: Module, u: Array) -> Arrays:
    return [u + xp.pad(0.1 * laplacian_3d(u), 1)]


def neighbour_sum(a: Array) -> Array:
    return a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]


def x_difference(a: Array) -> Array:
    return (a[1:-1, 2:] - a[1:-1, :-2]) / 2


def y_difference(a: Array) -> Array:
    return (a[2:, 1:-1] - a[:-2, 1:-1]) / 2


def shallow_water_step(xp: Module, depth: Array, x_momentum: Array, y_momentum: Array) -> Arrays:
    """The shallow-water equations with open boundaries, by the scheme of Lax and Friedrichs."""
    h = xp.pad(depth, 1, "edge")
    hu = xp.pad(x_momentum, 1, "edge")
    hv = xp.pad(y_momentum, 1, "edge")
    pressure = 0.5 * 9.81 * h**2
    shear = hu * hv / h

    def advance(quantity: Array, x_flux: Array, y_flux: Array) -> Array:
        return neighbour_sum(quantity) / 4 - 0.05 * (x_difference(x_flux) + y_difference(y_flux))

    return [
        advance(h, hu, hv),
        advance(hu, hu**2 / h + pressure, shear),
        advance(hv, shear, hv**2 / h + pressure),
    ]


def shallow_water_inputs(random: Random, n: int) -> Arrays:
    return [random.uniform(1, 1.1, (n, n)), *random.uniform(-0.1, 0.1, (2, n, n))]


# The nine velocities of the lattice, their weights, and the position of each one's opposite.
VELOCITIES = ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))
WEIGHTS = (4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36)
OPPOSITES = (0, 3, 4, 1, 2, 7, 8, 5, 6)


def lattice_boltzmann_step(xp: Module, f: Array, solid: Array) -> Arrays:
    """Populations relax towards equilibrium, bounce back from solid cells, and move to their neighbours."""
    density = xp.sum(f, axis=0)
    ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density
    uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density
    speed_squared = ux**2 + uy**2
    moved = []
    for i, (cx, cy) in enumerate(VELOCITIES):
        along = cx * ux + cy * uy
        equilibrium = WEIGHTS[i] * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * speed_squared)
        collided = xp.where(solid, f[OPPOSITES[i]], f[i] + 1.2 * (equilibrium - f[i]))
        moved.append(xp.roll(collided, (cy, cx), (0, 1)))
    return [xp.stack(moved)]


def lattice_boltzmann_inputs(random: Random, n: int) -> Arrays:
    return [np.reshape(WEIGHTS, (9, 1, 1)) * random.uniform(0.9, 1.1, (9, n, n)), random.random((n, n)) < 0.1]


JACOBI_SWEEPS = 8
LID_SPEED = 1.0


def vorticity_change(stream: Array, vorticity: Array) -> Array:
    carried = y_difference(stream) * x_difference(vorticity) - x_difference(stream) * y_difference(vorticity)
    diffused = neighbour_sum(vorticity) - 4 * vorticity[1:-1, 1:-1]
    return 0.1 * (0.5 * diffused - carried)


def cavity_step(xp: Module, stream: Array, vorticity: Array) -> Arrays:
    """Flow in a box under a moving lid, as stream function and vorticity, with Thom's rule at the walls."""
    for _ in range(JACOBI_SWEEPS):
        stream[1:-1, 1:-1] = (neighbour_sum(stream) + vorticity[1:-1, 1:-1]) / 4
    vorticity[0, :] = -2 * stream[1, :]
    vorticity[-1, :] = -2 * (stream[-2, :] + LID_SPEED)
    vorticity[:, 0] = -2 * stream[:, 1]
    vorticity[:, -1] = -2 * stream[:, -2]
    vorticity[1:-1, 1:-1] += vorticity_change(stream, vorticity)
    return [stream, vorticity]


def cavity_step_compiled(xp: Module, stream: Array, vorticity: Array) -> Arrays:
    """The stream function is zero on the walls, so a sweep can be a padded expression."""
    for _ in range(JACOBI_SWEEPS):
        stream = xp.pad((neighbour_sum(stream) + vorticity[1:-1, 1:-1]) / 4, 1, "constant")
    rows = [-2 * stream[1:2], vorticity[1:-1], -2 * (stream[-2:-1] + LID_SPEED)]
    columns = [-2 * stream[:, 1:2], xp.concatenate(rows)[:, 1:-1], -2 * stream[:, -2:-1]]
    vorticity = xp.concatenate(columns, axis=1)
    return [stream, vorticity + xp.pad(vorticity_change(stream, vorticity), 1, "constant")]


def cavity_inputs(random: Random, n: int) -> Arrays:
    return [np.zeros((n, n)), random.uniform(-0.1, 0.1, (n, n))]


def weno_face(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    """The value between cells c and d, by Jiang and Shu's fifth-order weighting of three stencils."""
    left = 0.1 / (1e-6 + 13 / 12 * (a - 2 * b + c) ** 2 + (a - 4 * b + 3 * c) ** 2 / 4) ** 2
    middle = 0.6 / (1e-6 + 13 / 12 * (b - 2 * c + d) ** 2 + (b - d) ** 2 / 4) ** 2
    right = 0.3 / (1e-6 + 13 / 12 * (c - 2 * d + e) ** 2 + (3 * c - 4 * d + e) ** 2 / 4) ** 2
    total = left * (2 * a - 7 * b + 11 * c) + middle * (5 * c + 2 * d - b) + right * (2 * c + 5 * d - e)
    return total / (6 * (left + middle + right))


def burgers_step(xp: Module, u: Array) -> Arrays:
    """Burgers' equation on a ring, for positive speeds. The greatest speed sets the length of the step."""
    flux = xp.pad(u, (3, 2), "wrap") ** 2 / 2
    faces = weno_face(flux[:-4], flux[1:-3], flux[2:-2], flux[3:-1], flux[4:])
    return [u - 0.2 / xp.max(u) * (faces[1:] - faces[:-1])]


LEVELS = 32


def diffuse_columns(xp: Module, temperature: Array, mixing: Array) -> Arrays:
    """One implicit step of vertical mixing: a tridiagonal system for each column, by Thomas's algorithm."""
    upper = xp.zeros(temperature.shape, dtype=temperature.dtype)
    solution = xp.zeros(temperature.shape, dtype=temperature.dtype)
    upper[0] = mixing[1] / (1 + mixing[0] + mixing[1])
    solution[0] = temperature[0] / (1 + mixing[0] + mixing[1])
    for k in range(1, LEVELS):
        pivot = 1 + mixing[k] + mixing[k + 1] - mixing[k] * upper[k - 1]
        upper[k] = mixing[k + 1] / pivot
        solution[k] = (temperature[k] + mixing[k] * solution[k - 1]) / pivot
    for k in range(LEVELS - 2, -1, -1):
        solution[k] += upper[k] * solution[k + 1]
    return [solution]


def diffuse_columns_compiled(xp: Module, temperature: Array, mixing: Array) -> Arrays:
    """Each level is an array of its own, which lets a compiler fuse the levels."""
    upper = [mixing[1] / (1 + mixing[0] + mixing[1])]
    solution = [temperature[0] / (1 + mixing[0] + mixing[1])]
    for k in range(1, LEVELS):
        pivot = 1 + mixing[k] + mixing[k + 1] - mixing[k] * upper[k - 1]
        upper.append(mixing[k + 1] / pivot)
        solution.append((temperature[k] + mixing[k] * solution[k - 1]) / pivot)
    for k in range(LEVELS - 2, -1, -1):
        solution[k] = solution[k] + upper[k] * solution[k + 1]
    return [xp.stack(solution)]


def column_inputs(random: Random, n: int) -> Arrays:
    return [random.uniform(270, 300, (LEVELS, n, n)), random.random((LEVELS + 1, n, n))]


def conjugate_gradient_step(xp: Module, x: Array, residual: Array, direction: Array, norm: Array) -> Arrays:
    """Poisson's equation with zero on the boundary. `norm` is the residual's sum of squares."""
    product = 4 * direction - neighbour_sum(xp.pad(direction, 1, "constant"))
    length = norm / xp.sum(direction * product)
    x += length * direction
    residual -= length * product
    new_norm = xp.sum(residual * residual)
    return [x, residual, residual + new_norm / norm * direction, new_norm]


def conjugate_gradient_inputs(random: Random, n: int) -> Arrays:
    source = random.standard_normal((n, n))
    return [np.zeros((n, n)), source, source.copy(), np.array(np.sum(source**2))]


PROGRAMS = [
    Program("stencil-roll", diffuse_by_roll, lambda random, n: [random.random((n, n))], (9, 2000, 6000)),
    Program(
        "heat-3d",
        heat_step,
        lambda random, n: [random.random((n, n, n))],
        (7, 96, 240),
        steps=10,
        state=1,
        in_place=True,
        jax_text=heat_step_jax,
    ),
    Program("shallow-water", shallow_water_step, shallow_water_inputs, (9, 400, 1800), steps=10, state=3),
    Program(
        "lattice-boltzmann",
        lattice_boltzmann_step,
        lattice_boltzmann_inputs,
        (9, 300, 1200),
        steps=10,
        state=1,
    ),
    Program(
        "cavity",
        cavity_step,
        cavity_inputs,
        (9, 400, 1500),
        steps=10,
        state=2,
        in_place=True,
        jax_text=cavity_step_compiled,
        torch_text=cavity_step_compiled,
    ),
    Program(
        "burgers",
        burgers_step,
        lambda random, n: [random.uniform(1, 2, n)],
        (50, 200_000, 3_000_000),
        steps=6,
        state=1,
    ),
    Program(
        "tridiagonal",
        diffuse_columns,
        column_inputs,
        (5, 300, 800),
        jax_text=diffuse_columns_compiled,
        torch_text=diffuse_columns_compiled,
    ),
    Program(
        "conjugate-gradient",
        conjugate_gradient_step,
        conjugate_gradient_inputs,
        (20, 600, 2000),
        steps=20,
        state=4,
        in_place=True,
    ),
]
