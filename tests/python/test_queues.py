"""Queues, events and asynchronous downloads, and arrays that pass between devices."""

import time

import kernlink as kl
import numpy as np
import pytest

SPIN = """KERNEL void spin(GLOBAL unsigned* a, int rounds) {
  unsigned x = a[0];
  for (int i = 0; i < rounds; ++i) x = (x ^ (x >> 7)) * 5 + 1;
  a[0] = 7, a[1] = x;
}"""


@pytest.fixture
def spin(kernel):
    """Takes tens of milliseconds, and then sets the first element to 7."""
    compiled = kernel(SPIN)
    compiled(kl.zeros(2, "uint32"), 1, threads=1, block=1)
    kl.synchronize()
    return lambda array: compiled(array, 20_000_000, threads=1, block=1)


def test_events_time_the_work_between_them(spin):
    queue, a = kl.Queue(), kl.zeros(2, "uint32").copy_to_device()
    begun = time.perf_counter()
    with queue:
        start = kl.Event()
        spin(a)
    end = queue.record()
    seconds = end.seconds_since(start)
    assert 0.005 < seconds <= time.perf_counter() - begun
    assert end.done()
    assert start.seconds_since(end) == pytest.approx(-seconds)


def test_a_queue_waits_for_anothers_event(spin):
    first, second = kl.Queue(), kl.Queue()
    with first:
        spin(kl.zeros(2, "uint32"))
    event = first.record()
    second.wait_for(event)
    second.synchronize()
    assert event.done()


def test_an_array_is_used_in_the_order_of_the_calls(spin):
    a = kl.zeros(2, "uint32").copy_to_device()
    before = a.get_async()
    with kl.Queue():
        spin(a)
    with kl.Queue():
        between = a.get_async()
        a += 1
    assert (a[0].item(), between.get()[0], before.get()[0]) == (8, 7, 0)
    assert between.done() and between.get() is between.get()


def test_a_gpus_queues_overlap_and_get_async_does_not_wait(spin, each_device):
    if not each_device.info().gpu:
        pytest.skip("only a GPU is sure to run two queues at once")
    slow, quick = kl.zeros(2, "uint32").copy_to_device(), kl.arange(5)
    kl.sum(quick).get_async().get()
    with kl.Queue():
        spin(slow)
        download = slow.get_async()
    assert not download.done()
    assert kl.sum(quick).item() == 10
    assert not download.done() or each_device.info().language == "opencl"
    assert download.get()[0] == 7


def test_ordinary_copies_and_views_download(each_device):
    values = np.arange(3 << 20, dtype="float32").reshape(-1, 3)
    a, vectors = kl.load(values) + 1, kl.load(values[:5], "float32x3").copy_to_device()
    for array, expected in [
        (a, values + 1),
        (a[5:9], values[5:9] + 1),
        (a.T[1], values[:, 1] + 1),
        (a[:0], values[:0]),
        (vectors, values[:5]),
    ]:
        np.testing.assert_array_equal(array.get_async().get(), expected, strict=True)


@pytest.mark.parametrize(
    "meanwhile",
    [
        "kl.Kernel(source + '// built again').compile()",
        "with queue: spin(second, 2 * rounds, threads=2)",
        "spin(third, 2 * rounds, threads=2)",
    ],
)
def test_a_running_kernel_is_built_or_launched_again(python, meanwhile):
    """PoCL 5 aborts at each of these, if left to itself."""
    output = python(f"""
import os, time
os.environ |= dict(POCL_DEVICES="pthread pthread", KERNLINK_CACHE_DIR="cache")
import kernlink as kl
devices = [each for each in kl.devices() if each.info().language == "opencl" and not each.info().gpu]
if not devices:
    raise SystemExit
kl.set_default_device(devices[0])
source = '''__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void spin(__global uint* a, int rounds) {{
  if (get_global_id(0) > 0) return;
  uint x = a[1];
  for (int i = 0; i < rounds; ++i) x = (x ^ (x >> 7)) * 5 + 1;
  a[0] += 7, a[1] = x;
}}'''
spin, rounds = kl.Kernel(source), 200_000_000
first, second, third = (kl.load([0, 0], "uint32", device=devices[at]) for at in (0, 0, -1))
spin(first, 1, threads=1), spin(third, 1, threads=1)
with (queue := kl.Queue()):
    spin(second, 1, threads=1)
kl.synchronize()
spin(first, rounds, threads=1)
time.sleep(0.05)
{meanwhile}
print(first.get()[0], second.get()[0] + third.get()[0])
""")
    if not output:
        pytest.skip("PoCL is absent")
    assert output == ("14 21\n" if "spin" in meanwhile else "14 14\n")


def test_arrays_pass_directly_between_devices(python):
    output = python("""
import os
os.environ["POCL_DEVICES"] = "pthread pthread"
import itertools, kernlink as kl, numpy as np
devices = [each for each in kl.devices() if each.info().language == "opencl" and not each.info().gpu]
values = np.arange(24, dtype="int32").reshape(4, 6)
for source, target in itertools.permutations([*devices, kl.Device("cpu")], 2):
    a = kl.load(values, device=source) * 2
    before = kl.memory_stats(source).downloads
    copies = [a.to(target), a[1:3].to(target), a.T.to(target)]
    if target != "cpu":
        assert kl.memory_stats(source).downloads == before and a.info().host_status != "synchronized"
    a += 1
    for copy, expected in zip(copies, [values * 2, values[1:3] * 2, values.T * 2]):
        assert copy.device == target and (copy.get() == expected).all()
    try:
        kl.Event(source).seconds_since(kl.Event(target))
    except kl.ArgumentError as error:
        print("no clock" in str(error), end=" ")
    kl.Queue(target).wait_for(kl.Event(source))
""")
    if not output:
        pytest.skip("PoCL is absent")
    assert output.split() == ["True"] * 6
