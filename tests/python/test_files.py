"""PNM, SVG and animated PNG, beside the libraries that people make them with."""

import base64
import gzip
import urllib.parse

import kernlink as kl
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from samples import read_bytes
from windows import noise

RGB = noise((37, 45, 3), "uint8")
pytestmark = pytest.mark.usefixtures("cpu")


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


def data_link(contents):
    return "data:image/svg+xml;base64," + base64.b64encode(contents).decode()


def test_the_drawings_in_an_svg_count_towards_its_limit(tmp_path):
    def embedding(*links):
        images = "".join(f'<image width="2" height="2" href="{link}"/>' for link in links)
        return SQUARE.replace("<rect", '<rect fill="none"').format(images).encode()

    square = gzip.compress(SQUARE.format("").encode())
    assert read_bytes(tmp_path / "a.svg", embedding(data_link(square))).tolist() == [[[0, 0, 0, 255]] * 2] * 2
    blanks = gzip.compress(b" " * 2**24) * 17
    escaped = "data:image/svg+xml," + urllib.parse.quote(blanks)
    for link in (data_link(blanks), escaped, data_link(embedding(data_link(blanks)))):
        with pytest.raises(kl.FileError, match="limit of 268435456 bytes"):
            read_bytes(tmp_path / "a.svg", embedding(link))


@pytest.mark.parametrize(
    "part",
    [
        '<use href="#a"/><a href="other.html"/><image href="data:,"/><text>url(other.svg)</text>',
        '<defs><image id="a" href="other.png"/></defs><pattern id="b"><image href="other.png"/></pattern>',
        '<g display="none"><image href="other.png"/></g><image style="display: none" href="other.png"/>',
        '<g visibility="hidden"><image href="other.png"/></g>',
        '<style>/* a */ .a, .b {display:none;}</style><g class="c b"><image href="other.png"/></g>',
        "<style>.unused {fill: url(other.svg#a)} @font-face {src: url(other.woff)}</style>",
        "<style>@import url('fonts/serif.css');</style>",
        '<g id="a"><use href="#b"/></g><defs><g id="b"><use href="#c"/></g></defs>',
    ],
)
def test_a_link_that_an_svg_does_not_draw_does_no_harm(tmp_path, part):
    assert read_bytes(tmp_path / "a.svg", SQUARE.format(part).encode()).tolist() == [[[0, 0, 0, 255]] * 2] * 2


@pytest.mark.parametrize(
    "text",
    [
        SQUARE.format(part)
        for part in (
            '<image href="other.png"/>',
            '<defs><image id="a" href="other.png"/></defs><use href="#a"/>',
            '<g display="none"><image id="a" href="other.png"/></g><use href="#a"/>',
            '<g visibility="hidden"><image visibility="visible" href="other.png"/></g>',
            '<pattern id="a"><image href="other.png"/></pattern><path fill="url(#a)"/>',
            '<linearGradient id="a" href="other.svg#b"/><path stroke="url( \'#a\' )"/>',
            '<path fill="url(other.svg#a)"/>',
            "<path style=\"fill: red; filter: url('other.svg#a')\"/>",
            "<style>rect {clip-path: url(other.svg#a)}</style>",
            "<style><![CDATA[svg > rect {mask: url(other.svg#a)}]]></style>",
            '<style>@import "other.css";</style>',
            '<image href="{}"/>'.format(data_link(SQUARE.format('<use href="other.svg#a"/>').encode())),
        )
    ]
    + ['<?xml-stylesheet type="text/css" href="other.css"?>' + SQUARE.format("")],
)
def test_an_svg_is_not_drawn_without_a_part_that_it_links(tmp_path, text):
    with pytest.raises(kl.FileError, match=r"takes a part from `other\.\w+(#\w)?`"):
        read_bytes(tmp_path / "a.svg", text.encode())


def test_an_animated_png_is_not_cut_to_one_frame(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", save_all=True, append_images=[Image.fromarray(~RGB)])
    with pytest.raises(kl.FileError, match="animation of 2 frames"):
        kl.read(tmp_path / "a.png")
