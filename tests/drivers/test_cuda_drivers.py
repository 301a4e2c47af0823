"""Cards and drivers other than the one at hand, through a mock of the driver and the real NVRTCs."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from samples import FULL

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PACKAGES = Path(importlib.util.find_spec("nvidia").submodule_search_locations[0])
NVRTC = {12: PACKAGES / "cuda_nvrtc/lib", 13: PACKAGES / "cu13/lib"}
REPORT = """
import json, kernlink as kl
usable = [each for each in kl.devices() if each.name.startswith("cuda")]
for each in usable:
    kernel = kl.Kernel("#include <cuda_fp16.h>\\n__global__ void k(half* a) { *a = 1; }")
    kernel(kl.zeros(1, "float16", device=each))
found = {each.name: each.info().compiler[:8] for each in usable}
print(json.dumps(found | {name: why for name, why in kl.absent_devices().items() if "cuda" in name}))
"""


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    command = ["c++", "-std=c++20", "-shared", "-fPIC", HERE / "mock_cuda.cpp", "-o", folder / "libcuda.so.1"]
    subprocess.run(command, check=True)
    # A toolkit's libraries would ask the mock for far more than it has. These load, and lack every call.
    for name in (
        "cublas.so.12",
        "cublas.so.13",
        "cufft.so.11",
        "cufft.so.12",
        "cusolver.so.11",
        "cusolver.so.12",
    ):
        subprocess.run(["c++", "-shared", "-xc", os.devnull, "-o", folder / f"lib{name}"], check=True)

    def run(cards, version, *words, nvrtcs=(12, 13), **more):
        variables = {
            "MOCK_CARDS": cards,
            "MOCK_VERSION": str(version),
            "LD_LIBRARY_PATH": os.pathsep.join(map(str, [folder, *map(NVRTC.get, nvrtcs)])),
            "PYTHONPATH": f"{ROOT}/build/python:{ROOT}/bench",
            "KERNLINK_DEVICE": "cuda",
        }
        done = subprocess.run(
            [sys.executable, *map(str, words)],
            env=os.environ | variables | more,
            capture_output=True,
            text=True,
            timeout=3000,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize(
    ("cards", "version", "major"),
    [("90", 13000, 13), ("86", 12020, 12), ("61", 13000, 12), ("120,70", 13000, 12), ("120", 14000, 13)],
)
def test_nvrtc_suits_the_driver_and_every_card(mock, cards, version, major):
    expected = {f"cuda:{number}": f"NVRTC {major}" for number in range(cards.count(",") + 1)}
    assert json.loads(mock(cards, version, "-c", REPORT)) == expected


def test_a_card_that_nvrtc_cannot_serve_hides_no_other(mock):
    found = json.loads(mock("35,86", 13000, "-c", REPORT))
    assert found["cuda:1"] == "NVRTC 13"
    assert "compute capability 3.5; install the toolkit of CUDA 11" in found["cuda:0"]


@pytest.mark.parametrize(
    ("card", "names"),
    [
        ("61", ["cufft.so.11", "cublas.so.12", "cusolver.so.11"]),
        ("90", ["cufft.so.12", "cublas.so.13", "cusolver.so.12"]),
    ],
)
def test_the_libraries_are_of_nvrtcs_version(mock, card, names):
    reasons = json.loads(
        mock(card, 13000, "-c", "import json, kernlink as k; print(json.dumps(k.routines()))")
    )
    for name, reason in zip(names, map(reasons.get, ["fft", "matmul", "linalg"]), strict=True):
        assert name in reason and ("kernlink[cuda12]" if card == "61" else "kernlink[cuda]") in reason


def test_the_cost_of_arithmetic_comes_from_the_card(mock):
    # NVIDIA gives this card 41 float32 operations for each byte of bandwidth, and 0.64 of float64.
    script = "import kernlink as kl; print(dict(kl.Device('cuda').info().details)['arithmetic_costs'])"
    assert mock("89", 13000, "-c", script) == "float32 0.25, float64 4\n"


def test_ptx_that_is_too_new_for_the_driver_is_named(mock):
    script = """import kernlink as kl
try: kl.Kernel("__global__ void k() {}", options=["-arch=compute_80"])(threads=1)
except kl.DeviceError as error: print(error)"""
    assert "update NVIDIA's driver" in mock("86", 12020, "-c", script)


def test_transfers_work_where_no_memory_can_be_pinned(mock):
    script = """import kernlink as kl, numpy as np
for size in (5, 100_000, 9_000_000):
    values = np.arange(size)
    array = kl.load(values)
    kl.Kernel("__global__ void k(long long*) {}")(array)
    print(np.array_equal(values, array.get()), np.array_equal(values, array.get_async().get()))"""
    assert mock("86", 13000, "-c", script, MOCK_REFUSES_PINNING="1").split() == ["True"] * 6


@pytest.mark.parametrize("card", [61, 75, 86, 89, 120] if FULL else [61])
def test_the_built_ins_are_within_a_cards_limits(mock, card):
    assert mock(str(card), 13000, HERE / "launch_everything.py", card, 1 if FULL else 50) == "True\n"
