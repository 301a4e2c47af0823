"""A filter shares its kernel with the expressions before and after it."""

import kernlink as kl
import numpy as np
import pytest
from counting import floats, launches_for
from numpy.testing import assert_array_equal
from scipy import ndimage

pytestmark = pytest.mark.usefixtures("each_device")
WEIGHTS = np.array([[0, 1, 2], [3, -4, 0], [1, 0, 0]], "float32")


def gaussian(xp, a):
    return kl.image.gaussian(a, 1) if xp is kl else ndimage.gaussian_filter(a, 1, mode="nearest", axes=(0, 1))


def convolve(xp, a):
    if xp is kl:
        return kl.image.convolve(a, WEIGHTS, padding=7)
    return ndimage.convolve(a, WEIGHTS, mode="constant", cval=7)


def erode(xp, a):
    return kl.image.erode(a, 2) if xp is kl else ndimage.minimum_filter(a, 5, mode="nearest", axes=(0, 1))


@pytest.mark.parametrize("shape", [(200, 512), (131, 333), (90, 101, 3)])
def test_an_unsharp_mask_of_bytes_is_one_launch(shape):
    def sharpen(xp, pixels):
        a = pixels.astype("float32") / 255
        return (a + 1.5 * (a - gaussian(xp, a)),)

    assert launches_for(sharpen, np.random.default_rng(0).integers(0, 256, shape, "uint8")) == 1


@pytest.mark.parametrize("width", [512, 333])
def test_bytes_are_filtered_between_views_and_broadcasts(width):
    def top_hat(xp, a, gain, out):
        scaled = a[3:-1, 2:-2] // gain
        out[1:, :width] = a[4:, 4:] - erode(xp, scaled)
        return (out,)

    pixels = np.random.default_rng(0).integers(0, 256, (154, width + 4), "uint8")
    gain = np.arange(width, dtype="uint8") % 3 + 1
    assert launches_for(top_hat, pixels, gain, np.zeros((151, width + 5), "uint8")) == 1


def test_the_padding_is_not_put_through_the_expression_before():
    def program(xp, a):
        filtered = convolve(xp, a * a + 3)
        return filtered, filtered > 5

    assert launches_for(program, floats(70, 150)) == 1


def test_a_filter_reads_its_input_before_anything_changes_it():
    def program(xp, a):
        early = erode(xp, a + 1)
        a += erode(xp, a * 2)
        a[...] = erode(xp, a.T).T
        return a, early, xp.sum(erode(xp, a), axis=1)

    launches_for(program, floats(70, 150))


def test_out_may_be_what_the_input_is_computed_from():
    values = floats(70, 150)
    out = kl.load(values)
    kl.image.erode(out * 2, 2, out=out)
    assert_array_equal(out.get(), erode(np, values * 2))


def test_bits_do_not_depend_on_what_is_fused():
    a = kl.load(floats(64, 200))
    fused = (gaussian(kl, kl.exp(a) * 3) * a + 1).get()
    before = kl.exp(a) * 3
    kl.evaluate(before)
    filtered = gaussian(kl, before)
    kl.evaluate(filtered)
    assert_array_equal((filtered * a + 1).get(), fused)


def test_explain_names_the_filter_and_its_boundary():
    a = kl.load(floats(64, 200)).copy_to_device()
    text = kl.explain(kl.sum(erode(kl, erode(kl, a * 2)), axis=1))
    assert "fused(multiply, filter)" in text
    assert "reads its operand at other positions" in text
    assert "cannot reduce" in text
