"""What a user of the C++ library gets: the installed package, the examples in the docs, and the demo."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
from PIL import Image, ImageOps

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PROGRAMS = Path(os.environ.get("KERNLINK_PROGRAM") or BUILD / "bin/kernlink").resolve().parent
DATA = Path(os.environ.get("KERNLINK_TEST_DATA") or ROOT / "../shared/data").resolve()


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blocks(language):
    return {
        f"{page.stem}_{number}".replace("-", "_"): block
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
        for number, block in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))
    }


EXAMPLES = blocks("cpp")
GOOGLETEST, JOB = EXAMPLES.pop("testing_0"), EXAMPLES.pop("mpi_0")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder.rename(folder.with_name("moved prefix"))


@pytest.fixture(scope="module")
def outside_project(prefix, tmp_path_factory):
    """The README's CMake lines, building its program, the GoogleTest example, and one with all the others."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "main.cpp").write_text(EXAMPLES["README_0"])
    (folder / "smooth.cpp").write_text(GOOGLETEST)
    (folder / "saxpy.cu").write_text(blocks("cuda")["programs_0"])
    (folder / "examples.cpp").write_text(
        "#include <iostream>\n#include <kernlink/kernlink.hpp>\nnamespace kl = kernlink;\n"
        "int main(int, char** words) {\n"
        + "".join(
            f'if (std::string(words[1]) == "{name}") {{\n{code}}}\n'
            for name, code in EXAMPLES.items()
            if name != "README_0"
        )
        + "}\n"
    )
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(outside CXX)\n"
        + blocks("cmake")["README_0"]
        + "add_executable(examples examples.cpp)\ntarget_link_libraries(examples kernlink::kernlink)\n"
        + "find_package(GTest REQUIRED)\nadd_executable(smooth smooth.cpp)\n"
        + "target_link_libraries(smooth kernlink::kernlink GTest::gtest_main)\n"
        + blocks("cmake")["programs_0"]
    )
    run("cmake", "-GNinja", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder / "build", "--parallel", 2)
    return folder / "build"


def test_cmake_builds_a_cuda_program(outside_project):
    assert run(outside_project / "saxpy") == "y[999] = 2001\n"


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_prints_what_it_says(outside_project, name, tmp_path):
    expected = re.findall(r"// prints (.*)", EXAMPLES[name])
    assert expected, "an example must show a result"
    program = outside_project / ("app" if name == "README_0" else "examples")
    assert run(program, name, cwd=tmp_path).splitlines() == expected


def test_the_googletest_example_passes(outside_project, tmp_path):
    (tmp_path / "smooth.cu").write_text(blocks("cuda")["testing_0"])
    assert "[  PASSED  ] 2 tests" in run(outside_project / "smooth", cwd=tmp_path)


@pytest.mark.skipif(not (PROGRAMS / "kernlink_heat").exists(), reason="MPI was not found")
def test_the_mpi_example_prints_what_it_says(prefix, tmp_path):
    (tmp_path / "job.cpp").write_text(JOB)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(outside CXX)\n" + blocks("cmake")["mpi_0"]
    )
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert run(ROOT / "tests/mpi/launch", 2, tmp_path / "build/job").split() == re.findall(
        r"// prints (.*)", JOB
    )


def test_the_installed_program_finds_its_library(prefix):
    assert "cpu" in run(prefix / "bin/kernlink", "info")


def restored(picture):
    closed = scipy.ndimage.grey_closing(picture / 255, (3, 3, 1), mode="nearest")
    values = scipy.ndimage.convolve(
        closed, np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]])[..., None] / 8, mode="nearest"
    )
    padded = np.pad(values, ((1, 1), (1, 1), (0, 0)), mode="edge")
    rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    blurred = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 16
    return np.clip(values + 1.5 * (values - blurred), 0, 1) * 255


def test_the_demo_restores_a_photograph_alike_on_every_device(tmp_path):
    photograph = DATA / "exif-orientation/Portrait_6.jpg"
    if not photograph.exists():
        pytest.skip("the photograph is not in KERNLINK_TEST_DATA")
    results = []
    for device in json.loads(run(PROGRAMS / "kernlink", "info", "--json"))["devices"]:
        environment = os.environ | {"KERNLINK_DEVICE": device["name"]}
        printed = run(PROGRAMS / "kernlink_demo", tmp_path / "out.png", photograph, env=environment)
        # Beside the picture go the weights of two convolutions, unless they can travel with the launch.
        assert device["name"] in printed and re.search(r"uploads: [13], downloads: 1\)", printed)
        results.append(np.asarray(Image.open(tmp_path / "out.png")))
    expected = restored(np.asarray(ImageOps.exif_transpose(Image.open(photograph))))
    assert np.abs(results[0] - expected).max() <= 0.501
    assert all(np.array_equal(result, results[0]) for result in results)


def test_the_demo_draws_a_picture_when_given_none(tmp_path):
    run(PROGRAMS / "kernlink_demo", tmp_path / "out.png")
    picture = np.asarray(Image.open(tmp_path / "out.png"))
    assert picture.shape == (1200, 1600, 3) and picture.std() > 20
