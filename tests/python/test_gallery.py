"""The programs of examples/gallery, against formulas, NumPy and SciPy."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import kernlink as kl
import numpy as np
import pytest
from PIL import Image
from samples import FULL
from scipy import integrate, signal

GALLERY = Path(__file__).resolve().parents[2] / "examples/gallery"


@pytest.fixture(autouse=True)
def best_device():
    kl.set_default_device("cuda" if kl.available("cuda") else "cpu")


def example(name):
    return SimpleNamespace(**runpy.run_path(GALLERY / f"{name}.py"))


def test_the_fluid_carries_its_vorticity_and_loses_it_to_viscosity():
    x = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    y = x[:, None]

    def after(time, start, viscosity):
        fluid = example("fluid").Fluid(kl.load(start, "float32"), viscosity)
        fluid.advance(time, 10)
        return fluid.vorticity().get()

    # Taylor and Green's vortices keep their shape.
    cells = np.cos(x) * np.cos(y)
    np.testing.assert_allclose(after(1, cells, 0.1), cells * np.exp(-0.2), atol=1e-5)
    # For these waves the velocity is (-sin(2y) / 2, sin x).
    waves = np.cos(x) + np.cos(2 * y)
    np.testing.assert_allclose(
        (after(0.005, waves, 0) - waves) / 0.005, 1.5 * np.sin(x) * np.sin(2 * y), atol=0.01
    )


def test_the_fractals_rays_stop_where_orbits_stop_escaping():
    depth, light = (each.get() for each in example("fractal").trace(24))
    across, heights = np.linspace(-1.15, 1.15, 24), np.linspace(1.2, -1.2, 600)
    x, y, z = c = np.stack(np.broadcast_arrays(across[:, None], -across[:, None, None], heights))
    for _ in range(8):
        r = np.minimum(np.sqrt(x * x + y * y + z * z), 9)
        polar, around = 8 * np.arccos(np.clip(y / r, -1, 1)), 8 * np.arctan2(z, x)
        x, y, z = c + r**8 * np.stack(
            [np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)]
        )
    inside = x * x + y * y + z * z < 4
    hit = inside.any(-1)
    assert hit.sum() > 200 and (light[hit] > 0).all() and ((light > 0) != hit).mean() < 0.05
    # A ray may stop at a filament that falls between these heights.
    early = (depth - heights[inside.argmax(-1)])[hit]
    assert np.quantile(early, 0.05) > 0 and np.median(early) < 0.01


def test_a_sphere_has_its_depth_and_its_shading():
    depth, facing = (each.get() for each in example("implicit").trace("x*x + y*y + z*z - 9", 20))
    u = np.linspace(-3.6, 3.6, 20)
    v = -u[:, None]
    with np.errstate(invalid="ignore"):
        w = np.sqrt(9 - u * u - v * v)
    np.testing.assert_allclose(depth, w, atol=1e-3)
    np.testing.assert_allclose(facing, (-0.48 * u + 0.6 * v + 0.64 * w) / 3, atol=5e-3)


def test_a_glider_crosses_the_boards_corner():
    board = np.zeros((6, 7), bool)
    board[[3, 4, 5, 5, 5], [5, 6, 4, 5, 6]] = True
    alive = kl.load(board)
    for _ in range(8):
        alive = example("life").next_generation(alive)
    np.testing.assert_array_equal(alive.get(), np.roll(board, (2, 2), (0, 1)))


def test_stars_move_as_scipy_has_them():
    random = np.random.default_rng(0)
    places, speeds, masses = (
        random.normal(size=(130, 3)),
        random.normal(size=(130, 3)),
        random.random(130) / 20,
    )

    def change(_, state):
        places, speeds = state.reshape(2, -1, 3)
        apart = places - places[:, None]
        pulls = apart * (masses / ((apart**2).sum(-1) + 0.09) ** 1.5)[..., None]
        return np.ravel([speeds, pulls.sum(1)])

    end = (
        integrate.solve_ivp(change, (0, 0.2), np.ravel([places, speeds]), rtol=1e-7)
        .y[:, -1]
        .reshape(2, -1, 3)
    )
    stars, velocities = kl.load(np.c_[places, masses], "float32"), kl.load(speeds, "float32")
    example("nbody").advance(stars, velocities, 0.2, 40, softening=0.3)
    np.testing.assert_allclose([stars.get()[:, :3], velocities.get()], end, atol=1e-4)


@pytest.mark.parametrize("length", [64, 33])
def test_the_spectrum_is_welchs(length):
    samples = np.random.default_rng(0).normal(size=1000)
    _, expected = signal.welch(samples, nperseg=length, noverlap=0, detrend=False)
    np.testing.assert_allclose(
        example("spectrum").power(kl.load(samples), length).mean(axis=0).get(), expected
    )


def test_darts_find_pi():
    assert example("pi").estimate(4_000_000) == pytest.approx(
        np.pi, abs=4 * np.sqrt(np.pi * (4 - np.pi) / 4e6)
    )


@pytest.mark.skipif(not FULL, reason="the full run draws the pictures")
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("fluid", ["64", "1"]),
        ("fractal", ["64"]),
        ("implicit", ["x*y*z - 1", "64"]),
        ("life", ["64", "9"]),
        ("nbody", ["2000", "5"]),
        ("spectrum", []),
        ("pi", ["9"]),
    ],
)
def test_each_draws_its_picture(name, words, tmp_path):
    example(name).main(tmp_path / ("" if name == "fluid" else "000.png"), *words)
    picture = np.asarray(Image.open(tmp_path / "000.png"))
    assert picture.shape[2] == 3 and picture.std() > 10
