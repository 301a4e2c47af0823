"""The package in its process: importing, threads, signals, forks and exit."""

import os
import threading
import time

import kernlink as kl
import pytest
from samples import SLOW


def test_importing_starts_no_driver_and_no_other_package(python):
    loaded = python("import kernlink, sys; print(open('/proc/self/maps').read(), *sys.modules)")
    assert "kernlink._core" in loaded
    assert not [name for name in ("libcuda", "libnvrtc", "libOpenCL", "numpy", "PIL") if name in loaded]


def test_other_threads_run_during_compiles_and_waits(kernel):
    array = kl.load([3], "uint32")
    slow = kernel(SLOW + f"// {time.time()}")
    for work in (slow.compile, lambda: slow(array, 10**8).a.get()):
        ticks, worker = 0, threading.Thread(target=work)
        worker.start()
        while worker.is_alive():
            time.sleep(0.001)
            ticks += 1
        assert ticks > 5


@pytest.mark.parametrize("wait", ["kl.synchronize()", "a.get()", "kl.sqrt([1.0])"])
def test_ctrl_c_ends_a_wait(each_device, python, wait):
    if each_device == "cpu":
        pytest.skip("a launch on cpu is no wait")
    head = "__global__ void k(" if each_device.info().language == "cuda" else "__kernel void k(__global "
    printed = python(f"""
import os, signal, threading, kernlink as kl
kl.set_default_device("{each_device}")
a = kl.load([1], "int32")
kl.sqrt([1.0])
kl.Kernel("{head}volatile int* a) {{ while (*a) {{}} }}")(a)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {wait}
except KeyboardInterrupt:
    print("interrupted", flush=True)
os._exit(0)
""")
    assert printed == "interrupted\n"


@pytest.mark.always
def test_exit_with_arrays_loans_and_work_in_flight_is_quiet(each_device, python):
    printed = python(f"""
import threading, numpy as np, kernlink as kl
a = kl.ones(1 << 22, device="{each_device}")
kept = np.from_dlpack(kl.borrow(np.ones(3)) + 1)
def work():
    while True:
        kl.evaluate(a + 1)
kl.evaluate(a, a + 1)
threading.Thread(target=work, daemon=True).start()
print(kept[0])
""")
    assert printed == "2.0\n"


def test_a_child_forked_before_first_use_works(each_device, python):
    printed = python(f"""
import multiprocessing, kernlink as kl
def total(n):
    return kl.sum(kl.arange(n, device="{each_device}")).item()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(total, [4, 5]))
""")
    assert printed == "[6, 10]\n"


def test_sixteen_processes_share_an_empty_cache(each_device, python, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNLINK_CACHE_DIR", str(tmp_path / "cache"))
    printed = python(f"""
import multiprocessing, kernlink as kl
def work(n):
    kl.set_default_device("{each_device}")
    start.wait()
    return (kl.load([n] * 5000) * 3).get()[0].item()
fork = multiprocessing.get_context("fork")
start = fork.Barrier(16)
with fork.Pool(16) as pool:
    print(pool.map(work, range(16), 1))
print((kl.load([1] * 5000, device="{each_device}") * 3).get()[0], kl.kernel_stats("{each_device}").compiles)
""")
    assert printed == f"{list(range(0, 48, 3))}\n3 0\n"
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_threads_that_want_one_kernel_share_its_compile(each_device, python, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNLINK_CACHE_DIR", str(tmp_path / "cache"))
    printed = python(f"""
import threading, numpy as np, kernlink as kl
a, start = kl.load(np.arange(5000), device="{each_device}").copy_to_device(), threading.Barrier(6)
def work():
    start.wait()
    assert kl.cumsum(a).get()[-1] == 4999 * 2500
def compiles_with(count):
    threads = [threading.Thread(target=work) for _ in range(count)]
    [each.start() for each in threads], [each.join() for each in threads]
    return kl.kernel_stats("{each_device}").compiles
print(compiles_with(6))
""")
    assert int(printed) == len(list((tmp_path / "cache").iterdir())) > 0


@pytest.mark.always
def test_processes_build_one_program_at_once(each_device, python, monkeypatch, tmp_path):
    if each_device.info().language != "opencl":
        pytest.skip("only OpenCL's drivers build through a cache of their own")
    monkeypatch.setenv("KERNLINK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))
    printed = python(f"""
import multiprocessing, os, kernlink as kl
def work(n):
    kl.set_default_device("{each_device}")
    a, values = kl.zeros(1, "int32"), []
    for step in range(6):
        start.wait(30)
        kl.Kernel("__kernel void k(__global int* a) {{ *a = %d; }} // %d" % (step, n))(a)
        values.append(a.item())
    os.write(1, b"%r\\n" % values)
fork = multiprocessing.get_context("fork")
start = fork.Barrier(6)
for n in range(6):
    fork.Process(target=work, args=(n,)).start()
""")
    assert printed == "[0, 1, 2, 3, 4, 5]\n" * 6


ON_POCL = """
import kernlink as kl, subprocess
try:
    print((kl.load([2], device="opencl") * 3).item(), subprocess.getoutput("echo $POCL_CACHE_DIR"))
except kl.DeviceError as error:
    print(error)
"""


@pytest.fixture
def homeless(monkeypatch, tmp_path):
    """Leaves PoCL a home in which not even root can write. Gives the folder that it should use instead."""
    if not kl.available("opencl") or "Portable" not in kl.Device("opencl").info().driver:
        pytest.skip("the OpenCL device is not PoCL's")
    for name in ("POCL_CACHE_DIR", "XDG_CACHE_HOME", "KERNLINK_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path / f"kernlink-pocl-{os.geteuid()}"


def test_pocl_works_without_a_home(homeless, python):
    assert python(ON_POCL) == "6 \n"
    assert list(homeless.rglob("*.so")) and homeless.stat().st_mode & 0o777 == 0o700


def test_pocl_says_what_to_set_where_no_folder_will_do(homeless, python, monkeypatch, tmp_path):
    homeless.mkdir()
    homeless.chmod(0o777)
    assert "set POCL_CACHE_DIR" in python(ON_POCL) and not list(homeless.iterdir())
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "home" / "pocl"))
    assert "home/pocl; set POCL_CACHE_DIR" in python(ON_POCL)


def test_a_trap_on_cpu_names_its_kernel_and_spares_the_rest(cpu):
    safe = kl.load([1, 2]).copy_to_device()
    with pytest.raises(kl.DeviceError, match="wild"):
        kl.Kernel("__global__ void wild(int* a) { __trap(); }")(kl.zeros(1, "int32"))
    assert (safe + 1).tolist() == [2, 3]


def test_with_no_compiler_small_arrays_work_and_the_rest_names_one(python, monkeypatch):
    monkeypatch.setenv("KERNLINK_CXX", "no-such-compiler")
    script = """import kernlink as kl
print(kl.devices()[-1], kl.sum(kl.arange(100, device="cpu") ** 2), kl.kernel_stats("cpu").compiles)
try: kl.sum(kl.sin(kl.arange(10**6, device="cpu"))).item()
except kl.DeviceError as error: print(error)"""
    small, large = python(script).splitlines()
    assert small == "cpu 328350 0" and "`no-such-compiler`" in large and "install g++" in large


@pytest.mark.parametrize(
    "statement",
    [
        "kl.fft.fft(big).get()",
        "kl.linalg.solve(big.reshape(100, 100), big[:100]).get()",
        "big += 1; big.get()",
        "kept = big.sum(); kept.get()",
        "small[0] = big.sum(); small.get()",
        "wide = small[:, None] + big; small[0] = 1; wide.get()",
    ],
)
def test_what_needs_a_missing_compiler_spoils_no_later_statement(python, monkeypatch, statement):
    monkeypatch.setenv("KERNLINK_CXX", "no-such-compiler")
    script = f"""import kernlink as kl, numpy as np
kl.set_default_device("cpu")
big, small = kl.load(np.ones(10_000)), kl.load(np.ones(3))
try: {statement}
except kl.DeviceError as error: print("install g++" in str(error))
print((kl.arange(5) * 2).sum())"""
    assert python(script) == "True\n20\n"
