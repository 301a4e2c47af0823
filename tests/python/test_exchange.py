"""Memory shared with NumPy, and on a GPU with PyTorch, CuPy and JAX."""

import os
import weakref

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# Its write comes late, so a reader that is not ordered after it sees the old values.
LATE = """extern "C" __global__ void late(float* a, float value) {
  for (long long start = clock64(); clock64() - start < 200000000;) {}
  a[threadIdx.x] = value;
}"""


@pytest.mark.parametrize("share", [kl.from_dlpack, kl.borrow])
def test_numpy_memory_is_borrowed_and_kept_alive(cpu, share):
    values = np.arange(12.0)
    alive, array = weakref.ref(values), share(values.reshape(3, 4)[::-1, 1::2].T)
    before = array + 0
    array += 100
    values[9] = -1
    assert (array.info().residence, array.info().sharing) == ("device_only", "shared")
    assert values[11] == 111 and before.tolist() == [[9, 5, 1], [11, 7, 3]]
    del values
    assert array[0].tolist() == [-1, 105, 101]
    del array
    assert alive() is None


@pytest.mark.parametrize("share", [kl.from_dlpack, kl.borrow])
def test_read_only_memory_stays_so(cpu, share):
    array = share(np.frombuffer(b"\1\2", np.uint8))
    with pytest.raises(kl.ArgumentError, match="read-only"):
        array += 1
    assert not np.from_dlpack(array).flags.writeable and (array + 1).tolist() == [2, 3]


@pytest.mark.parametrize("dtype", ["bool", "uint16", "float16", "complex64"])
def test_an_array_is_lent_to_numpy_past_unload(cpu, dtype):
    array = kl.zeros((2, 3), dtype)
    lent = np.from_dlpack(array.T)
    lent[2, 0] = 1
    assert array[0, 2].item() == 1 and array.info().sharing == "shared"
    array.unload()
    assert_array_equal(lent, np.array([[0, 0], [0, 0], [1, 0]], dtype), strict=True)


def test_a_loan_ends_with_its_borrower(cpu):
    array = kl.load([1, 2])
    assert np.from_dlpack(array[::-1]).tolist() == [2, 1] and np.from_dlpack(array).tolist() == [1, 2]
    assert array.info().sharing == "cloned"
    assert not np.from_dlpack(array[::-1]).flags.writeable
    with pytest.raises(BufferError, match="reversed"):
        np.from_dlpack(array[::-1], copy=False)


def test_any_device_reaches_numpy_by_a_copy(each_device):
    assert np.from_dlpack(kl.arange(3) + 1, device="cpu").tolist() == [1, 2, 3]
    assert hasattr(kl.arange(3), "__cuda_array_interface__") == each_device.name.startswith("cuda")


def test_an_address_is_borrowed(cpu):
    values = np.arange(4, dtype=np.int32)
    assert kl.borrow(values.ctypes.data, "int32", 2, "cpu", strides=8, owner=values).tolist() == [0, 2]
    with pytest.raises(kl.ArgumentError, match="no memory to share"):
        kl.borrow([1, 2])


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.zeros = lambda count: torch.zeros(count, device="cuda")
        self.address, self.stream, self.using = torch.Tensor.data_ptr, torch.cuda.Stream, torch.cuda.stream
        self.from_interface = lambda array: torch.as_tensor(array, device="cuda")

    def write_late(self, tensor, value):
        self.module.cuda._sleep(200_000_000)
        tensor.fill_(value)


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.zeros = lambda count: cupy.zeros(count, "float32")
        self.address, self.from_interface = lambda array: array.data.ptr, cupy.asarray
        self.stream, self.using = lambda: cupy.cuda.Stream(non_blocking=True), lambda stream: stream
        self.late = cupy.RawKernel(LATE, "late")

    def write_late(self, array, value):
        self.late((1,), (array.size,), (array, np.float32(value)))


@pytest.fixture(params=[Torch, CuPy])
def peer(cuda, request):
    return request.param()


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


# Compiling and allocating wait for the device, so it is the later rounds that could show a race.
ROUNDS = [1, 2, 3]


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_a_peers_array_is_borrowed_in_order(peer, protocol):
    # PyTorch's interface names no stream.
    elsewhere = protocol == "dlpack" or isinstance(peer, CuPy)
    with peer.using(peer.stream() if elsewhere else None):
        theirs = peer.zeros(32)
        for value in ROUNDS:
            peer.write_late(theirs, value)
            ours = kl.borrow(theirs if protocol == "dlpack" else OnlyInterface(theirs))
            assert ours.device_pointer() == peer.address(theirs)
            assert float(kl.sum(ours)) == 32 * value


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
def test_an_array_is_lent_in_order(peer, protocol):
    ours, late = kl.zeros(32, "float32"), kl.Kernel(LATE)
    with peer.using(peer.stream()):
        for value in ROUNDS:
            late(ours, value)
            theirs = peer.module.from_dlpack(ours) if protocol == "dlpack" else peer.from_interface(ours)
            assert float(theirs.sum()) == 32 * value
            assert peer.address(theirs) == ours.device_pointer()


def test_the_default_stream_needs_no_care(peer):
    theirs, late = peer.zeros(32), kl.Kernel(LATE)
    ours = kl.from_dlpack(theirs)
    for value in ROUNDS:
        assert late(theirs, value).a is theirs
        assert float(theirs.sum()) == 32 * value
        peer.write_late(theirs, -value)
        assert float(kl.sum(ours)) == -32 * value


def test_a_scope_shares_a_stream_without_waiting(peer):
    stream, late = peer.stream(), kl.Kernel(LATE)
    with peer.using(stream), kl.StreamScope("cuda", stream):
        theirs = peer.zeros(32)
        for value in ROUNDS:
            late(theirs, value)
            theirs += 10
            busy = not (stream.query() if isinstance(peer, Torch) else stream.done)
            assert float(theirs.sum()) == 32 * (value + 10)
    assert busy


def test_strided_tensors_and_missing_types(cuda):
    torch = pytest.importorskip("torch")
    tensor = torch.arange(6, device="cuda").reshape(2, 3).T[1:]
    assert torch.from_dlpack(kl.add(tensor, 1).T).tolist() == [[2, 3], [5, 6]]
    assert_array_equal(kl.add(tensor.cpu(), 1), [[2, 5], [3, 6]])
    with pytest.raises(kl.ArgumentError, match="bfloat16"):
        kl.from_dlpack(tensor.bfloat16())


def test_jax_both_ways(cuda):
    jax = pytest.importorskip("jax")
    late = kl.Kernel(LATE)
    slow = jax.jit(lambda a: jax.lax.fori_loop(0, 5000, lambda _, b: b + 1, a))
    for value in ROUNDS:
        theirs = slow(jax.numpy.full(32, value, "float32"))
        ours = kl.from_dlpack(theirs)
        assert float(kl.sum(ours)) == 32 * (5000 + value)
        assert ours.device_pointer() == theirs.unsafe_buffer_pointer()
        ours = late(kl.zeros(32, "float32"), value).a
        theirs = jax.dlpack.from_dlpack(ours)
        assert float(theirs.sum()) == 32 * value
        assert ours.device_pointer() == theirs.unsafe_buffer_pointer()
