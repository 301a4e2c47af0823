"""PNM, SVG and animated PNG, beside the libraries that people make them with."""

import gzip

import kernlink as kl
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from windows import noise

RGB = noise((37, 45, 3), "uint8")
pytestmark = pytest.mark.usefixtures("cpu")


def read_bytes(path, contents):
    path.write_bytes(contents)
    return kl.read(path)


@pytest.mark.parametrize(
    ("mode", "name"), [("1", "a.pbm"), ("L", "a.pgm"), ("RGB", "a.ppm"), ("I;16", "a.pnm")]
)
def test_pnm_is_what_pillow_writes(tmp_path, mode, name):
    picture = (
        Image.fromarray(noise((5, 11), "uint16")) if mode == "I;16" else Image.fromarray(RGB).convert(mode)
    )
    picture.save(tmp_path / name, "PPM")
    theirs, image = (tmp_path / name).read_bytes(), kl.read(tmp_path / name)
    assert_array_equal(image.get(), picture.convert("L") if mode == "1" else picture)
    kl.write(tmp_path / name, image)
    assert (tmp_path / name).read_bytes() == theirs


def test_pnm_as_text_with_comments_and_another_white(tmp_path):
    assert read_bytes(tmp_path / "a.pbm", b"P1\n# one\n3 2\n010\n1 1 0").tolist() == [
        [255, 0, 255],
        [0, 0, 255],
    ]
    image = read_bytes(tmp_path / "a.pgm", b"P2 2 1 #c\r\n1000\r\n0 1000\r\n")
    kl.write(tmp_path / "b.pgm", image)
    assert (tmp_path / "b.pgm").read_bytes() == b"P5\n2 1\n1000\n\0\0\3\xe8"
    assert kl.read(tmp_path / "b.pgm", "float32").tolist() == [[0, 1]]
    for contents, words in [
        (b"P5 9 9 255\nabc", "truncated"),
        (b"P2 1 1 9 10 ", "sample"),
        (b"P6 0 1 255\n", "width"),
    ]:
        with pytest.raises(kl.FileError, match=words):
            read_bytes(tmp_path / "a.pgm", contents)
    with pytest.raises(kl.ArgumentError, match="3 channels"):
        kl.write(tmp_path / "a.pgm", RGB)


def test_svg_is_drawn_at_its_own_size(tmp_path):
    drawing = """<svg xmlns="http://www.w3.org/2000/svg" {}>
      <rect width="4" height="2" fill="#f00" opacity="0.6"/></svg>"""
    image = read_bytes(tmp_path / "a.svg", drawing.format('viewBox="0 0 8 3"').encode())
    assert image.shape == (3, 8, 4) and image.image.alpha
    assert image[1, 3:5].tolist() == [[255, 0, 0, 153], [0, 0, 0, 0]]
    assert read_bytes(tmp_path / "a.SVG", drawing.format('width="1in" height="10"').encode()).shape == (
        10,
        96,
        4,
    )
    assert read_bytes(tmp_path / "a.svg", drawing.format('width="80" viewBox="0 0 8 3"').encode()).shape == (
        30,
        80,
        4,
    )
    for size, words in [("", "no size"), ('width="1e6" height="1"', "too large"), ("<", "cannot be drawn")]:
        with pytest.raises(kl.FileError, match=words):
            read_bytes(tmp_path / "a.svg", drawing.format(size).encode())


SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2">{}<rect width="2" height="2"/></svg>'


def test_svgz_is_held_to_the_limit_of_its_text(tmp_path):
    text = SQUARE.format("").encode()
    for contents in (gzip.compress(text), gzip.compress(text[:30]) + gzip.compress(text[30:])):
        assert read_bytes(tmp_path / "a.svgz", contents).tolist() == [[[0, 0, 0, 255]] * 2] * 2
    # The length at the end of this file is that of its last stream alone.
    blanks = gzip.compress(b" " * 2**24) * 17 + gzip.compress(text)
    for name, contents, words in [
        ("a.svgz", blanks, "more than the limit of 268435456 bytes"),
        ("a.svg", blanks[:-4] + (2**28 + 1).to_bytes(4, "little"), "more than the limit"),
        ("a.svgz", gzip.compress(blanks), "compressed twice"),
        ("a.svgz", gzip.compress(text)[:-9], "truncated"),
    ]:
        with pytest.raises(kl.FileError, match=words):
            read_bytes(tmp_path / name, contents)


def test_an_svg_is_not_drawn_without_a_part_that_it_links(tmp_path):
    for harmless in ('<use href="#a"/>', '<a href="other.html"/>', '<image href="data:,"/>'):
        assert read_bytes(tmp_path / "a.svg", SQUARE.format(harmless).encode()).shape == (2, 2, 4)
    with pytest.raises(kl.FileError, match=r"takes a part from `photo\.png`"):
        read_bytes(tmp_path / "a.svg", SQUARE.format('<image href="photo.png"/>').encode())


def test_an_animated_png_is_not_cut_to_one_frame(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", save_all=True, append_images=[Image.fromarray(~RGB)])
    with pytest.raises(kl.FileError, match="animation of 2 frames"):
        kl.read(tmp_path / "a.png")
