"""`kernlink run --check`, `--time`, `--tune` and `--timeout`, `kernlink compile` and `kernlink cache`."""

import json

import numpy as np
import pytest

SHIFT = """#ifndef BY
#define BY 0
#endif
__global__ void shift(int* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ int staged[100];
  staged[threadIdx.x] = i;
  __syncthreads();
  if (i < n) a[i + BY] = staged[threadIdx.x];
}"""
RUN = "run", "shift.cu", "--device", "cpu", "zeros:4", "@size"


@pytest.fixture(autouse=True)
def source(tmp_path):
    (tmp_path / "shift.cu").write_text(SHIFT)


def test_a_fault_as_text_and_as_json(kernlink):
    assert kernlink(*RUN, "--check") == "[0, 1, 2, 3]\n"
    message = kernlink.error(1, *RUN, "--check", "-DBY=1")
    assert "shift.cu:9: thread (3, 0, 0) of block (0, 0, 0) writes `a[4]`, but it has 4 elements" in message
    done = kernlink.attempt(*RUN, "--json", "-DBY=1", KERNLINK_CHECK="1")
    error = json.loads(done.stdout)["error"]
    assert done.returncode == 1 and error["thread"] == [3, 0, 0]
    assert [error[key] for key in ("kind", "parameter", "index", "line")] == ["out_of_bounds", "a", 4, 9]


def test_results_and_times_as_json(device):
    assert json.loads(device.run("add_two", "1..3", "@size", "--json"))["results"].popitem()[1] == [3, 4, 5]
    time = json.loads(device.run("add_two", "1..3", "@size", "--json", "--time"))["time"]
    assert 0 < time["min_ms"] <= time["median_ms"] <= time["max_ms"] < 1000


def test_json_stays_whole_beside_printf_and_assert(kernlink, tmp_path):
    (tmp_path / "say.cu").write_text('__global__ void say(int* a) { printf("hello"); assert(*a == 0); }')
    words = "run", "say.cu", "--device", "cpu", "--json"
    done = kernlink.attempt(*words, "[0]")
    assert json.loads(done.stdout)["results"] == {"a": [0]} and done.stderr == "hello"
    assert "*a == 0" in json.loads(kernlink.attempt(*words, "[1]").stdout)["error"]["message"]


def test_timing_does_not_change_what_is_written(one_device, tmp_path):
    assert " ms (median of " in one_device.run("add_two", "1..3", "@size", "--time", "-o", "out.npy")
    assert np.load(tmp_path / "out.npy").tolist() == [3, 4, 5]


def test_tune(kernlink):
    words = *RUN[:4], "zeros:8", 4, "--tune", "block=2,4", "--tune", "BY=0,1"
    lines = kernlink(*words).splitlines()
    assert [line.split()[:2] for line in lines] == [
        [f"block={n}", f"BY={by}"] for by in (0, 1) for n in (2, 4)
    ]
    assert ["failed: `a[1]` has 0" in line for line in lines] == [False, False, True, True]
    assert json.loads(kernlink(*words, "--json"))["best"]["defines"] == {"BY": "0"}


def test_timeout(kernlink, tmp_path):
    (tmp_path / "wait.cu").write_text("__global__ void wait(volatile int* a) { while (*a == 0) {} }")
    words = "run", "wait.cu", "--device", "cpu", "--timeout"
    assert "still running after 0.2 s" in kernlink.error(1, *words, 0.2, "[0]")
    assert kernlink(*words, 1000, "[1]") == "[1]\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((*RUN, "--timeout", 0), "positive"),
        ((*RUN, "--tune", "block"), "block=64,128"),
        ((*RUN, "--tune", "block=1,2", "--grid", 1), "--threads"),
        (("compile", "shift.cu", "-o", "k.ptx"), "--arch"),
        (("compile", "shift.cu", "--arch", "sm_90", "-o", "k.txt"), ".ptx or a .cubin"),
        (("cache", "empty"), "clear"),
    ],
)
def test_wrong_usage(kernlink, words, message):
    assert message in kernlink.error(2, *words)


def test_compile_for_a_device(kernlink):
    text = kernlink("compile", "shift.cu", "--device", "cpu")
    assert text.startswith("shift(int* a, int n)\n") and "400 bytes of static shared memory" in text


def test_compile_for_an_architecture(kernlink, tmp_path):
    done = kernlink.attempt("compile", "shift.cu", "--arch", "sm_80", "-o", "k.ptx", "--json")
    if "NVRTC does not load" in done.stderr or "no CUDA support" in done.stderr:
        pytest.skip(done.stderr)
    (account,) = json.loads(done.stdout)["kernels"]
    assert (account["symbol"], account["static_shared_bytes"]) == ("_Z5shiftPii", 400) and account[
        "registers"
    ] > 0
    assert ".target sm_80" in (tmp_path / "k.ptx").read_text()
    kernlink("compile", "shift.cu", "--arch", "9.0", "-o", "k.cubin")
    assert (tmp_path / "k.cubin").read_bytes().startswith(b"\x7fELF")
    assert "sm_90" in kernlink.error(2, "compile", "shift.cu", "--arch", "sm_11")


def test_the_cache_is_shown_and_cleared_of_its_own_files_only(kernlink, tmp_path):
    folder = tmp_path / "cache"
    kernlink.environment["KERNLINK_CACHE_DIR"] = str(folder)
    assert json.loads(kernlink("cache", "--json"))["entries"] == 0
    kernlink(*RUN)
    (entry,) = (path for path in folder.rglob("*") if path.is_file())
    (folder / "notes.txt").write_text("mine")
    shown = json.loads(kernlink("cache", "--json"))
    assert (shown["folder"], shown["entries"], shown["bytes"]) == (str(folder), 1, entry.stat().st_size)
    assert "0 kernels" in kernlink("cache", "clear")
    assert not entry.exists() and (folder / "notes.txt").exists()


def test_the_source_of_a_fused_expression(kernlink):
    text = kernlink("eval", "tanh(a) * 2", "a=[1.5, 2]", "--source", "--device", "cpu")
    assert "tanh" in text and "erf" not in text.split("tanh")[-1]
