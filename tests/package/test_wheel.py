"""The Python package, installed in a clean virtual environment outside the checkout."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FULL = pytest.mark.skipif(not os.environ.get("KERNLINK_TEST_FULL"), reason="it builds the library once more")


@pytest.fixture
def beside_build():
    with tempfile.TemporaryDirectory(prefix="build-", dir=ROOT) as folder:
        yield folder


@pytest.mark.parametrize(
    "way", ["wheel", pytest.param("folder", marks=FULL), pytest.param("git", marks=FULL)]
)
def test_the_package_installs_and_works(way, tmp_path, request):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{tmp_path}/venv/bin:{os.defpath}"
    if way == "wheel":
        # Beside build/ and with its tools, the compiler's cache has every object.
        environment["SKBUILD_BUILD_DIR"] = request.getfixturevalue("beside_build")
        environment.setdefault("CXX", "c++")
    else:
        # Optimising takes most of a build's time.
        environment["SKBUILD_CMAKE_BUILD_TYPE"] = "None"

    def run(*words):
        done = subprocess.run(
            words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=1200
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "venv", "venv")
    if way == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", ROOT)
        run("pip", "install", *tmp_path.glob("kernlink-*.whl"), "nvidia-cuda-nvrtc==13.0.*")
    else:
        run("pip", "install", ROOT if way == "folder" else f"git+{ROOT.as_uri()}")

    total, place = run("python", "-c", "import kernlink as kl; print(kl.sum([1, 2, 3]), kl.__file__)").split()
    package = Path(place).parent
    assert total == "6" and package.is_relative_to(tmp_path)
    assert (package / "py.typed").exists() and "def load(" in (package / "_core.pyi").read_text()
    info = run("kernlink", "info")
    assert "cpu" in info and "no CUDA support" not in info
    if way == "wheel":
        # This version of NVRTC does not find its own second library.
        compiles = "import kernlink as kl; kl.Kernel('__global__ void k() {}').compile_for('sm_90')"
        mapped = run("python", "-c", compiles + "; print(open('/proc/self/maps').read())")
        libraries = set(map(Path, re.findall(r"/.*libnvrtc.*", mapped)))
        assert len(libraries) == 2 and all(path.is_relative_to(tmp_path) for path in libraries), libraries
