"""Fourier transforms, beside NumPy's."""

import kernlink as kl
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import FULL, on_device
from windows import noise

few = settings(max_examples=30 if FULL else 8, phases=[Phase.generate])
NORMS = st.sampled_from(["backward", "ortho", "forward"])


@st.composite
def signals(draw):
    shape = draw(st.lists(st.sampled_from([8, 1, 2, 3, 13, 20]), min_size=1, max_size=4))
    dtype = draw(st.sampled_from(["float32", "complex128", "int16", "complex64"]))
    if not dtype.startswith("complex"):
        return noise(shape, dtype)
    return (noise(shape, "float64") + 1j * noise(shape, "float64", 1)).astype(dtype)


def assert_transform(got, expected):
    assert got.dtype == expected.dtype
    assert_allclose(got, expected, rtol=0, atol=200 * np.finfo(got.dtype).eps * np.abs(expected).max())


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@few
@given(signals(), st.sampled_from([None, 1, 7, 16, 101]), NORMS, st.data())
def test_along_one_axis(each_device, name, values, n, norm, data):
    axis = data.draw(st.integers(-values.ndim, values.ndim - 1))
    values = values.real if name == "rfft" else values
    n = 5 if (name, n, values.shape[axis]) == ("irfft", None, 1) else n
    array = on_device(values)
    assert_transform(
        getattr(kl.fft, name)(array, n, axis, norm).get(), getattr(np.fft, name)(values, n, axis, norm)
    )
    assert_array_equal(array.get(), values)


@pytest.mark.always
@pytest.mark.parametrize("n", [16, 17])
def test_the_inverse_real_transform_leaves_its_spectrum(each_device, n):
    values = noise((3, n), "float32")
    spectrum = np.fft.rfft(values)
    array = on_device(spectrum)
    assert_transform(kl.fft.irfft(array, n).get(), values)
    assert_array_equal(array.get(), spectrum)


@few
@given(signals(), st.sampled_from(["fftn", "ifftn"]), NORMS, st.data())
def test_over_several_axes(each_device, values, name, norm, data):
    axes = data.draw(st.permutations(range(values.ndim)))[data.draw(st.integers(0, values.ndim - 1)) :]
    s = data.draw(st.sampled_from([None, [5] * len(axes)]))
    assert_transform(
        getattr(kl.fft, name)(values, s, axes, norm), getattr(np.fft, name)(values, s, axes, norm)
    )


@pytest.mark.parametrize("name", ["fft2", "ifft2"])
def test_over_two_axes(each_device, name):
    values = noise((3, 4, 6), "float32")
    for options in ({}, {"s": (5, 3), "norm": "ortho"}, {"axes": (2, 0)}):
        assert_transform(getattr(kl.fft, name)(values, **options), getattr(np.fft, name)(values, **options))


def test_fourier_is_cudalinks(each_device):
    assert_allclose(kl.fourier([1, 3, 2, 4]), [5, -0.5 - 0.5j, -2, -0.5 + 0.5j], atol=1e-15)
    values = noise((3, 2, 17, 4), "float32")
    assert_transform(kl.fourier(values), np.fft.ifftn(values, norm="ortho"))
    assert_transform(kl.inverse_fourier(kl.fourier(kl.load(values) * 2)).get(), np.complex64(2 * values))


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(cpu, name):
    values = noise((5, 1, 4), "int16")
    for axes in (None, 0, (-1, 1)):
        assert_array_equal(
            getattr(kl.fft, name)(values, axes), getattr(np.fft, name)(values, axes), strict=True
        )


def test_an_empty_batch_and_bad_input(cpu):
    assert kl.fft.fft(np.zeros((0, 4))).shape == (0, 4)
    for call, words in [
        (lambda: kl.fourier([]), "at least 1"),
        (lambda: kl.fft.fft([1], axis=1), "no axis 1"),
        (lambda: kl.fft.fft2([1, 2]), "no axis -2"),
        (lambda: kl.fft.rfft([1j]), "real data"),
        (lambda: kl.fft.fftn([[1]], (1,), (0, 1)), "1 lengths, but there are 2 axes"),
        (lambda: kl.fft.fft([1], norm="none"), "'backward' or"),
    ]:
        with pytest.raises(kl.ArgumentError, match=words):
            call()


def test_minus_one_stands_for_a_whole_axis_among_several_lengths(cpu):
    x = np.arange(6.0).reshape(2, 3)
    np.testing.assert_allclose(kl.fft.ifft2(x, (4, -1)), np.fft.ifft2(x, (4, -1), (0, 1)), atol=1e-12)
    with pytest.raises(ValueError, match="at least 1"):
        kl.fft.fft(x, -1)


@pytest.mark.parametrize("shape", [(6, 210, 220), (15, 135, 135)])
@pytest.mark.parametrize("axes", [(2,), (1,), (2, 0), (0, 1, 2)])
def test_the_whole_spectrum_of_many_real_values(each_device, shape, axes):
    host = np.random.default_rng(0).normal(size=shape)
    got = kl.fft.fftn(kl.load(host), axes=axes, norm="ortho").get()
    np.testing.assert_allclose(got, np.fft.fftn(host, axes=axes, norm="ortho"), 0, 1e-12)


# Lines that fill the vectors' lanes, that leave some empty, and that are too long for them.
LAYOUTS = [
    (1, 64),
    (17, 35),
    (64, 3),
    (33, 50, 19),
    (3, 20_000),
    (20_011, 3),
    (17_000, 9),
    (131_072,),
    (2, 17 * 1031),
    (19 * 23 * 29,),
    (10_007,),
]


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("traits", ["", "no-avx2-fft"])
def test_the_host_transforms_lines_of_every_layout(python, monkeypatch, dtype, traits):
    monkeypatch.setenv("KERNLINK_EMULATE", traits)
    script = f"""import kernlink as kl, numpy as np
for shape in {LAYOUTS}:
    values = np.random.default_rng(1).normal(size=(*shape, 2)).view(complex)[..., 0]
    array = kl.load(values.astype("{dtype}"), device="cpu")
    for name in ("fftn", "ifftn", "fft"):
        expected = getattr(np.fft, name)(values)
        error = np.abs(getattr(kl.fft, name)(array).get() - expected).max() / np.abs(expected).max()
        print(error / np.finfo("{dtype}").eps)"""
    errors = [float(line) for line in python(script).split()]
    assert len(errors) == 3 * len(LAYOUTS) and all(error < 20 for error in errors), errors
