"""The manylinux wheel, in a fresh root that has only Python, and then a C++ compiler too."""

import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
README = (ROOT / "README.md").read_text()
pytestmark = pytest.mark.skipif(
    not os.environ.get("KERNLINK_TEST_FULL") or os.geteuid() != 0,
    reason="it is slow, and only root can chroot",
)


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=3000, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Root:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "root"

    def __call__(self, *words):
        # The mount ends with its namespace.
        enter = ["unshare", "--mount", f"--mount-proc={self.folder}/proc", "chroot", self.folder]
        return run(
            *enter, "env", "-i", "-C", "/root", "HOME=/root", "PATH=/venv/bin:/usr/bin:/usr/sbin", *words
        )


@pytest.fixture(scope="module")
def wheel():
    printed = run(ROOT / "scripts/wheel", "/usr/bin/python3")
    return ROOT / re.findall(r"dist/\S+\.whl", printed)[-1]


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("root"))
    run(ROOT / "scripts/install-packages", "debootstrap")
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    run("debootstrap", "--variant=minbase", "--include=python3,python3-venv", release, root.folder)
    version = root("python3", "-c", "import platform; print(platform.python_version())").strip()
    run(
        sys.executable,
        "-m",
        "pip",
        "download",
        "--only-binary=:all:",
        "--python-version",
        version,
        "--dest",
        root.home / "wheels",
        wheel,
    )
    root("python3", "-m", "venv", "/venv")
    root("pip", "install", "--no-index", "--find-links", "wheels", "kernlink")
    return root


@pytest.fixture(scope="module")
def with_compiler(bare):
    """The tests that take this come after those that must have no compiler."""
    bare("apt-get", "update")
    bare("apt-get", "install", "--yes", "--no-install-recommends", "g++")
    return bare


def test_it_is_manylinux_and_has_the_notices(wheel):
    assert re.search(r"-manylinux_2_\d+_", wheel.name)
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        notice = archive.read(next(name for name in names if name.endswith("licenses/NOTICE.txt"))).decode()
    for project in (
        "libtiff",
        "librsvg",
        "libpng",
        "libicu",
        "liblzma",
        "libhwy",
        "scipy-openblas32",
        "ducc0",
        "robin-map",
        "nanobind",
    ):
        assert project in notice and any(f"/licenses/{project}" in name for name in names), project
    assert "libjbig0" not in notice and not any("fftw" in name for name in names)


def test_with_no_compiler_small_arrays_work_and_the_rest_names_one(bare):
    script = """import kernlink as kl
x = kl.linspace(0, 1, 101)
print(kl.default_device(), round(kl.sum(kl.exp(-x * x)).item(), 4))
try: kl.sum(kl.exp(kl.linspace(0, 1, 10**6))).item()
except kl.DeviceError as error: print(error)"""
    small, large = bare("python", "-c", script).splitlines()
    assert small == f"cpu {np.exp(-(np.linspace(0, 1, 101) ** 2)).sum():.4f}"
    assert "install g++" in large and "install g++" in bare("kernlink", "info")


def test_the_readmes_python_runs(with_compiler):
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    assert with_compiler("python", "-c", example).splitlines() == re.findall(r"# prints (.*)", example)


def test_the_self_test_passes(with_compiler):
    report = with_compiler("kernlink", "check")
    assert "OpenBLAS" in report and "DUCC" in report and "\n0 of " in report


def test_every_format_is_read_and_written(with_compiler):
    home = with_compiler.home
    picture = np.add.outer(np.arange(40), np.arange(48))[..., None].repeat(3, 2).astype("uint8")
    Image.fromarray(picture).save(home / "tiff_lzw.tif", compression="tiff_lzw")
    Image.fromarray(picture).save(home / "jpeg.tif", compression="jpeg", quality=100)
    lab = np.zeros((2, 2, 3), "uint8")
    lab[..., 0] = 255
    tifffile.imwrite(home / "white.tif", lab, photometric="cielab")
    (home / "red.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4">'
        '<rect width="4" height="4" fill="red"/></svg>'
    )
    (home / "wide.csv").write_text("a;b\n1,5;2\n", encoding="utf-16")
    script = """import kernlink as kl
picture = kl.read("tiff_lzw.tif")
for extension in ("png", "jpg", "ppm", "npy"):
    kl.write("out." + extension, picture)
    kl.write(extension + ".npy", kl.read("out." + extension))
kl.write("out.tif", picture, compression="zstd")
for name in ("out", "jpeg"):
    kl.write(name + "-tif.npy", kl.read(name + ".tif"))
kl.write("out.csv", kl.read("wide.csv"))
print(kl.read("white.tif").get().min() > 250, kl.read("red.svg")[1, 1, :3].tolist())"""
    assert with_compiler("python", "-c", script) == "True [255, 0, 0]\n"
    for name, tolerance in {"png": 0, "jpg": 2, "ppm": 0, "npy": 0, "out-tif": 0, "jpeg-tif": 2}.items():
        np.testing.assert_allclose(np.load(home / f"{name}.npy").astype(int), picture, atol=tolerance)
    assert np.loadtxt(home / "out.csv", delimiter=",").tolist() == [1.5, 2]


def test_a_cuda_program_builds_and_runs(with_compiler):
    source = re.search(r"```cuda\n(.*?)```", (ROOT / "docs/programs.md").read_text(), re.DOTALL)[1]
    (with_compiler.home / "saxpy.cu").write_text(source)
    with_compiler("kernlink", "cc", "saxpy.cu", "-o", "saxpy")
    assert with_compiler("./saxpy") == "y[999] = 2001\n"


def test_cmake_finds_it_and_builds_the_readmes_program(with_compiler):
    with_compiler("apt-get", "install", "--yes", "--no-install-recommends", "cmake", "make")
    source, lines = (re.search(rf"```{kind}\n(.*?)```", README, re.DOTALL)[1] for kind in ("cpp", "cmake"))
    (with_compiler.home / "main.cpp").write_text(source)
    (with_compiler.home / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\n{lines}"
    )
    package = with_compiler("python", "-c", "import kernlink; print(kernlink.__path__[0])").strip()
    with_compiler("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={package}")
    with_compiler("cmake", "--build", "build")
    assert with_compiler("build/app").splitlines() == re.findall(r"// prints (.*)", source)
