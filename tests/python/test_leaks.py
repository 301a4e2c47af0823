"""A loop's memory levels off, whatever it calls."""

import json

import pytest

LOOPS = """
import gc, json, pickle, resource
import kernlink as kl
import numpy as np

kl.set_default_device(DEVICE)
host = np.ones((512, 512), np.float32)
a, positions = kl.load(host).copy_to_device(), np.arange(512)
source = {
    "cuda": "__global__ void first(float* a) { a[0] = 1; }",
    "opencl": "__kernel void first(__global float* a) { a[0] = 1; }",
}[a.device.info().language]
kernel = kl.Kernel(source)
kl.write("a.npy", a)


def on_a_new_queue():
    with kl.Queue():
        return (a + 1).get_async().get()


CALLS = {
    "load": lambda: kl.load(host).copy_to_device(),
    "host operand": lambda: (a + host).get(),
    "host call": lambda: kl.add(host, host),
    "assign": lambda: a.__setitem__(..., host),
    "gather": lambda: a[positions],
    "element": lambda: (a + 1)[3, 4].item(),
    "reduce": lambda: kl.sum(kl.load(host)).item(),
    "sort": lambda: kl.sort(host),
    "product": lambda: kl.matmul(host, host[:, :64]),
    "transform": lambda: kl.fft.fft(host),
    "filter": lambda: kl.image.erode(host, 1),
    "kernel": lambda: kernel(host, threads=1),
    "new kernel": lambda: kl.Kernel(source)(a.clone(), threads=1),
    "texture": lambda: kl.Texture(host).get(),
    "file": lambda: kl.read("a.npy").copy_to_device(),
    "pickle": lambda: pickle.loads(pickle.dumps(a)).copy_to_device(),
    "other device": lambda: a.to("cpu").to(DEVICE),
    "queue": on_a_new_queue,
}


def used_after(call, turns):
    for _ in range(turns):
        call()
        kl.synchronize()
    gc.collect()
    with open("/proc/self/statm") as counts:
        resident = int(counts.read().split()[1]) * resource.getpagesize()
    stats = kl.memory_stats()
    return resident + (stats.live_bytes + stats.cached_bytes if a.device.info().gpu else 0)


growth = {}
for name, call in CALLS.items():
    before = used_after(call, 12)
    growth[name] = (used_after(call, 40) - before) / host.nbytes
print(json.dumps(growth))
"""


@pytest.mark.always
def test_memory_levels_off_for_each_kind_of_call(each_device, python):
    growth = json.loads(python(f"DEVICE = '{each_device}'\n{LOOPS}"))
    # A leak of one array a turn would be 40.
    assert {name: arrays for name, arrays in growth.items() if arrays > 12} == {}


def test_the_cache_is_bounded_by_what_the_program_has_needed(cpu, python):
    script = """
import kernlink as kl
for step in range(60):
    kl.evaluate(kl.ones(int(4e6 * 0.98**step), device="cpu"))
    stats = kl.memory_stats("cpu")
    assert stats.cached_bytes <= 2 * stats.peak_bytes, stats
print(stats.cached_bytes > 0)
"""
    assert python(script) == "True\n"


def test_idle_blocks_are_freed_before_the_host_runs_out(cpu, python):
    script = """
import resource
import kernlink as kl
import numpy as np
host = np.ones(150 << 20, np.uint8)
kl.sum(kl.ones(200 << 20, "uint8", device="cpu").copy_to_device()).item()
with open("/proc/self/statm") as counts:
    mapped = int(counts.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (100 << 20), resource.RLIM_INFINITY))
for _ in range(3):
    print(kl.sum(kl.load(host, device="cpu")).item() >> 20)
"""
    assert python(script) == "150\n" * 3
