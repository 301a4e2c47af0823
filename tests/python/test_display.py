"""A display table or an inverted display changes no counts, and keeps its look from file to file."""

import io

import kernlink as kl
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from windows import noise

pytestmark = pytest.mark.usefixtures("cpu")
LEVELS = np.arange(256)
GRAY = np.uint8(np.tile(LEVELS, (8, 1)))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def look_of(path, mode="RGB"):
    with Image.open(path) as file:
        return np.asarray(file.convert(mode))


@pytest.mark.parametrize("colours", [16, 200, 256])
@pytest.mark.parametrize("tint", [("black", "white"), ("#302010", "#ffe0c0")], ids=str)
def test_an_adaptive_palette_is_a_pictures_colours(colours, tint):
    ImageOps.colorize(Image.fromarray(GRAY[:, 20:]), *tint).quantize(colours).save("a.tif")
    assert_array_equal(kl.read("a.tif").get(), look_of("a.tif"), strict=True)


@pytest.mark.parametrize(
    "table",
    [
        [0 * LEVELS, LEVELS, 0 * LEVELS],
        [LEVELS] * 3,
        [255 - LEVELS] * 3,
        [LEVELS, 255 - LEVELS, 0 * LEVELS + 255],
        np.clip([3 * LEVELS, 3 * LEVELS - 255, 3 * LEVELS - 510], 0, 255),
    ],
    ids=["green", "gray", "inverted", "cool", "hot"],
)
def test_a_display_table_keeps_its_counts_and_its_look(table):
    shown = Image.fromarray(GRAY)
    shown.putpalette(np.uint8(table).T.tobytes())
    shown.save("a.tif")
    for source, target in [("a.tif", "b.png"), ("b.png", "c.tif"), ("c.tif", "d.png")]:
        assert_array_equal(kl.read(source).get(), GRAY, strict=True)
        kl.write(target, kl.read(source))
        assert_array_equal(look_of(target), look_of("a.tif"))
    assert_array_equal(Image.open("d.png"), GRAY)


@pytest.mark.parametrize("values", [GRAY, noise((8, 19), "bool")], ids=["8 bits", "1 bit"])
def test_an_inverted_scan_keeps_its_values_and_its_look(values):
    tifffile.imwrite("a.tif", values, photometric="miniswhite", metadata=None)
    scan, look = kl.read("a.tif"), look_of("a.tif", "L")
    assert_array_equal(look == 255, values == 0)
    kl.write("b.png", scan)
    assert kl.read("b.png").image == scan.image
    assert_array_equal(kl.read("b.png").get(), values)
    for picture in (Image.open("b.png"), scan.to_pillow()):
        assert_array_equal(picture, values)
        assert_array_equal(picture.convert("L"), look)
    assert_array_equal(Image.open(io.BytesIO(scan._repr_png_())), look)
    kl.write("b.jpg", scan, quality=100)
    assert_allclose(look_of("b.jpg", "L"), look, atol=2)
    # As a picture, its values are shares of white whatever the file displayed.
    for name in ("c.tif", "c.png"):
        kl.write(name, kl.as_image(kl.image.negate(scan)))
        assert_array_equal(look_of(name, "L"), look)


def test_black_and_white_keeps_its_look_in_pnm_and_gray_keeps_its_values():
    ink = noise((8, 19), "bool")
    tifffile.imwrite("a.tif", ink, photometric="miniswhite")
    for name in ("b.pbm", "b.pnm", "b.pgm"):
        kl.write(name, kl.read("a.tif"))
        assert_array_equal(look_of(name, "L"), np.where(ink, 0, 255))
    for values, name in [(GRAY, "b.pgm"), (np.uint16(GRAY) * 9, "b.png")]:
        tifffile.imwrite("a.tif", values, photometric="miniswhite")
        kl.write(name, kl.read("a.tif"))
        assert_array_equal(Image.open(name), values)
