"""PNM, SVG and CSV, beside the libraries that people make them with."""

import gzip

import kernlink as kl
import numpy as np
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


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5\n-3,4e2",
        "\ufeffResults, run 7, final\r\n\r\nx,y\r\n1, 2.5\r\n,\r\n-3,400\r\n\r\n",
        "sep=;\nx;y;\n1;2,5;\n-3;400;\n",
        "P1\tP2\r1\t2.5\r-3\t+400\r",
        '"1","2,5"\n"-3", "400"\n',
        "# made by NumPy\n  1   2.5\n -3 400 # a, b\n",
        "a;b\n1.000;2.5\n-3.000;400\n",
        "Title\n1,2.5\n-3,400\n",
        ",a,b\n,1,2.5\n,-3,400\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    for encoding in ("utf-8", "utf-16"):
        contents = (text if encoding == "utf-8" else text.lstrip("\ufeff")).encode(encoding)
        assert read_bytes(tmp_path / "a.CSV", contents).tolist() == [[1, 2.5], [-3, 400]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2\n3,x", "line 2, column 2: `x`"),
        ("1,2O\n3,4", "line 1, column 2: `2O`"),
        ("1,2\n#N/A,3", "line 2, column 1: `#N/A`"),
        ("Preis\r\n1,5\r\n2,25\r\n3,05\r\n", "line 1 has one heading"),
        ("a;b\n1.000;2\n2.500;3\n750;4\n", "point in `2.500`"),
        ("1/9,1/9\n0,1", "`1/9`"),
        (",0\n0,1.5", "column numbers"),
        ("1,2\n3", "line 2 has 1 cells"),
        ("1,2\n3,4,5", "line 2 has"),
        ('"1,234",5', "decimals or thousands"),
        ("1,5;2.5", "decimals or thousands"),
        (",0,1\n0,5,6", "column numbers"),
        ("a,b\n", "no line of numbers"),
    ],
)
def test_csv_that_is_wrong_or_ambiguous_is_named(tmp_path, text, words):
    with pytest.raises(kl.FileError, match=words):
        read_bytes(tmp_path / "a.csv", text.encode())


def test_csv_keeps_every_digit(tmp_path):
    for values in (noise((4, 3), "int64"), noise(5, "float64"), np.array([[np.nan, -np.inf, 1e-300]])):
        kl.write(tmp_path / "a.csv", values)
        assert_array_equal(kl.read(tmp_path / "a.csv").get(), values, strict=True)
        assert_array_equal(np.loadtxt(tmp_path / "a.csv", values.dtype, delimiter=","), values.squeeze())
    assert_array_equal(read_bytes(tmp_path / "a.csv", b"1,,3").get(), [[1, np.nan, 3]])
    assert_array_equal(read_bytes(tmp_path / "a.csv", b'1\n""\n3').get(), [1, np.nan, 3])


@pytest.mark.parametrize("text", ["n/a\n1\n2", "x\nN/A\n1", "NA,NA\n1,2", "#DIV/0!\n1"])
def test_a_missing_value_in_the_first_row_is_no_header(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(kl.FileError, match="is not a number"):
        kl.read(tmp_path / "a.csv")
