"""Whole jobs under mpirun: the heat example, and ones in which a rank goes wrong."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(os.environ.get("KERNLINK_PROGRAM") or HERE / "../../build/bin/kernlink").resolve().parent
pytestmark = pytest.mark.skipif(not (PROGRAMS / "kernlink_heat").exists(), reason="MPI was not found")


def launch(ranks, program, *words):
    command = [HERE / "launch", ranks, PROGRAMS / program, *words]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, check=False)


@pytest.mark.parametrize(("ranks", "side"), [(1, 50), (2, 51), (3, 50), (3, 2)])
def test_heat_spreads_as_scipy_has_it(ranks, side, tmp_path):
    done = launch(ranks, "kernlink_heat", side, 30, tmp_path / "plate.npy")
    assert done.returncode == 0, done.stderr
    y, x = np.indices((side, side))
    plate = 100.0 * ((x - side // 2) ** 2 + (y - side // 3) ** 2 <= side * side // 36)
    for _ in range(30):
        plate += 0.2 * ndimage.laplace(plate, mode="nearest")
    np.testing.assert_allclose(np.load(tmp_path / "plate.npy"), plate, atol=1e-3)
    assert float(done.stdout.split()[1].strip(",")) == pytest.approx(plate.mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("throws", ["rank 2: the sensor is unplugged"]),
        ("returns", ["calls `sum`", "has finished"]),
        ("finalizes", ["calls `sum`", "has finished"]),
        ("strays", ["calls `sum`", "calls `gather`"]),
        ("differs", ["calls `erode`", "calls `dilate`"]),
        ("rethrows", ["rank 0: cannot read absent.npy"]),
        ("shares", ["rank 0: cannot read absent.npy"]),
    ],
)
def test_one_ranks_error_ends_the_job_with_its_message(how, words):
    done = launch(3, "kernlink_mpi_tests", "fail", how)
    assert done.returncode == 1
    assert all(word in done.stderr for word in words), done.stderr
