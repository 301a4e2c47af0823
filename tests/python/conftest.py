import gc
import os
import subprocess
import sys
import zlib
from pathlib import Path

import hypothesis
import kernlink as kl
import pytest
from samples import EMULATES_GPU, FULL

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
DEVICES = os.environ.get("KERNLINK_TEST_DEVICES") or ",".join(map(str, kl.devices()))


def pytest_configure(config):
    config.addinivalue_line("markers", "always: the quick run, too, has this test on every device")


@pytest.fixture(scope="module", autouse=True)
def frozen_imports():
    # Each test collects garbage twice. Searching all that has been imported would take much of the run.
    gc.collect()
    gc.freeze()


def use(name):
    kl.set_default_device(name)
    gc.collect()
    before = kl.memory_stats().live_bytes
    yield kl.Device(name)
    kl.synchronize()
    gc.collect()
    assert kl.memory_stats(name).live_bytes <= before


@pytest.fixture(params=DEVICES.split(","))
def each_device(request):
    info = kl.Device(request.param).info()
    # These compile slowly, so the quick run takes a fixed sixth of the tests on them.
    slow = not info.gpu and (info.language == "opencl" or EMULATES_GPU)
    if (
        slow
        and not FULL
        and not os.environ.get("KERNLINK_TEST_ALL")
        and not request.node.get_closest_marker("always")
        and zlib.crc32(request.node.name.encode()) % 6
    ):
        pytest.skip("the full run covers this device")
    yield from use(request.param)


@pytest.fixture
def cpu():
    yield from use("cpu")


@pytest.fixture
def cuda():
    if not kl.available("cuda"):
        pytest.skip("there is no CUDA GPU")
    yield from use("cuda")


@pytest.fixture
def kernel(each_device):
    """Makes a kernel in the device's language, from source that says KERNEL, GLOBAL and INDEX(axis)."""
    spellings = {
        "cuda": ("__global__", "", "(blockIdx.axis * blockDim.axis + threadIdx.axis)"),
        "opencl": ("__kernel", "__global", "get_global_id(axis_##axis)"),
    }[each_device.info().language]
    head = "#define KERNEL {}\n#define GLOBAL {}\n#define INDEX(axis) (int){}\nenum {{ axis_x, axis_y }};\n"
    return lambda source, **options: kl.Kernel(head.format(*spellings) + source, **options)


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new interpreter, and gives its output."""

    def run(script):
        folders = [str(Path(kl.__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}
        done = subprocess.run(
            [sys.executable, "-c", script],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def cuda_language(each_device):
    if each_device.info().language != "cuda":
        pytest.skip("the device does not run CUDA C++")


@pytest.fixture
def first_device():
    """For tests whose kernels take too long to compile on every device."""
    kl.set_default_device(kl.devices()[0])
