"""Seeded arrays, on the host and as views on the device."""

import os

import kernlink as kl
import numpy as np

FULL = bool(os.environ.get("KERNLINK_TEST_FULL"))
EMULATES_GPU = "gpu-shape" in os.environ.get("KERNLINK_EMULATE", "")
SLOW = """KERNEL void slow(GLOBAL unsigned* a, long steps) {
  unsigned x = a[0];
  for (long i = 0; i < steps; ++i) x = x * x + 1;
  a[0] = x;
}"""
TYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
]


def quick_or_all(quick, everything=TYPES):
    """Each type is a compile on each device, so all of them are left to the full run."""
    return everything if FULL else quick


def values(rng, shape, dtype, spread=100):
    """Whole numbers, so that sums are exact in any order and ties are many."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return (values(rng, shape, "f8", spread) + 1j * values(rng, shape, "f8", spread)).astype(dtype)
    lowest = 0 if dtype.kind in "bu" else -spread
    return np.asarray(rng.integers(lowest, 2 if dtype.kind == "b" else spread + 1, shape)).astype(dtype)


def on_device(host):
    """An array with no copy on the host, so that reading it shows what the device holds."""
    return kl.load(host).copy_to_device().clone()


def scattered(rng, host):
    """`host`'s values on the device, transposed in memory, flipped, offset and with gaps."""
    order = rng.permutation(host.ndim)
    steps = [int(rng.choice([1, 1, -1, 2])) for _ in order]
    room = np.zeros([2 * host.shape[axis] + 1 for axis in order], host.dtype)

    def view(whole, transpose):
        spaced = whole[tuple(slice(None, None, step) for step in steps)]
        return transpose(
            spaced[tuple(slice(0, host.shape[axis]) for axis in order)], np.argsort(order).tolist()
        )

    view(room, np.transpose)[...] = host
    return view(kl.load(room), kl.transpose)


def same(got, expected):
    got = got.get() if isinstance(got, kl.Array) else got
    np.testing.assert_array_equal(got, np.asarray(expected), strict=True)


def close(got, expected, tolerance=None):
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    tolerance = tolerance or 200 * np.finfo(expected.dtype).eps
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale)


def normal(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def read_bytes(path, contents):
    path.write_bytes(contents)
    return kl.read(path)
