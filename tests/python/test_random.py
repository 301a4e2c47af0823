import pickle

import kernlink as kl
import numpy as np
import pytest
import scipy.stats
from samples import same

pytestmark = pytest.mark.usefixtures("each_device")


def philox(position, seed):
    """The two halves of Philox4x32-10's 128 bits, from its paper."""
    a, b, c, d, low, high = position % 2**32, position >> 32, 0, 0, seed % 2**32, seed >> 32
    for _ in range(10):
        left, right = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (right >> 32) ^ b ^ low, right % 2**32, (left >> 32) ^ d ^ high, left % 2**32
        low, high = (low + 0x9E3779B9) % 2**32, (high + 0xBB67AE85) % 2**32
    return a << 32 | b, c << 32 | d


def test_the_stream_is_philox():
    # Random123's published answer for a counter and key of zeros.
    assert philox(0, 0) == (0x6627E8D5E169C58D, 0xBC57AC4C9B00DBD8)
    seed, start = 2**63 + 12345, 2**32 - 50
    bits = [philox(start + at, seed) for at in range(400)]
    rng = kl.random.Generator(seed, start)
    assert rng.integers(0, 2**64, 100, "uint64").tolist() == [first for first, _ in bits[:100]]
    assert rng.random(100).tolist() == [(first >> 11) / 2**53 for first, _ in bits[100:200]]
    assert rng.random(100, "float32").tolist() == [(first >> 40) / 2**24 for first, _ in bits[200:300]]
    count = 3 * 2**61
    expected = [((first << 64 | second) * count >> 128) - 5 for first, second in bits[300:]]
    assert rng.integers(-5, count - 5, 100).tolist() == expected
    assert rng.position == start + 400


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-5), ("float64", 1e-13)])
def test_normals_are_box_and_mullers_with_the_same_bits_on_every_device(dtype, tolerance):
    first, second = np.array([philox(at, 1) for at in range(2000)], "f8").T / 2**64
    got = kl.random.default_rng(1).standard_normal(2000, dtype)
    expected = np.sqrt(-2 * np.log(first)) * np.sin(np.pi * (second - 0.5))
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance)
    same(got, kl.random.default_rng(1).standard_normal(2000, dtype, device="cpu").get())


def test_the_distributions():
    rng = kl.random.default_rng(2)
    assert scipy.stats.kstest(rng.normal(3, 2, 100_000).get(), scipy.stats.norm(3, 2).cdf).pvalue > 0.01
    assert scipy.stats.kstest(rng.uniform(-1, 3, 100_000).get(), scipy.stats.uniform(-1, 4).cdf).pvalue > 0.01
    counts = np.bincount(rng.integers(1, 6, 60_000, "uint8", endpoint=True).get())
    assert counts[0] == 0 and len(counts) == 7 and scipy.stats.chisquare(counts[1:]).pvalue > 0.01
    np.testing.assert_allclose(rng.normal([0, 100], [[0], [1e-9]]), [[0, 100]] * 2, atol=1e-7)
    assert rng.random().shape == () and rng.random((2, 0)).shape == (2, 0)


def test_draws_advance_repeat_and_take_no_memory_when_fused():
    rng = kl.random.default_rng(3)
    whole, saved = kl.random.default_rng(3).random(12).get(), pickle.dumps(rng)
    first, second = rng.random(6), rng.random((2, 3))
    same(second, whole[6:].reshape(2, 3))
    same(first, whole[:6])
    same(pickle.loads(saved).random(12), whole)
    assert kl.random.default_rng().seed != kl.random.default_rng().seed
    kl.set_memory_limit(None)
    before = kl.memory_stats().live_bytes
    inside = kl.mean(rng.random(10**6) ** 2 + rng.random(10**6) ** 2 < 1).item()
    assert abs(4 * inside - np.pi) < 0.01 and kl.memory_stats().peak_bytes - before < 10**5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rng: rng.integers(3, 3), "none from 3 up to 3"),
        (lambda rng: rng.integers(0, 257, dtype="uint8"), "uint8 cannot hold"),
        (lambda rng: rng.integers(1.5), "1.5 is not an integer"),
        (lambda rng: rng.normal(0, -1), "the scale -1 is negative"),
        (lambda rng: rng.normal([1, 2], 1, 3), r"shape \(2\) do not stretch to the size \(3\)"),
        (lambda rng: rng.random(3, "int32"), "must be float32 or float64"),
        (lambda rng: kl.random.default_rng(-1), "`seed` must be an integer from 0"),
    ],
)
def test_bad_input_names_its_cause_and_draws_nothing(call, message):
    rng = kl.random.default_rng(0)
    with pytest.raises(kl.ArgumentError, match=message):
        call(rng)
    assert rng.position == 0
