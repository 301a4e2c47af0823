"""TIFF, PNM, SVG and CSV, beside the libraries that people make them with."""

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps
from windows import noise

tifffile = pytest.importorskip("tifffile")
RGB = noise((37, 45, 3), "uint8")
pytestmark = pytest.mark.usefixtures("cpu")


def read_bytes(path, contents):
    path.write_bytes(contents)
    return kl.read(path)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint32", "int32", "float32", "float64"])
@pytest.mark.parametrize("shape", [(37, 45), (37, 45, 3), (37, 45, 4), (5, 37, 45), (2, 37, 45, 3)], ids=str)
def test_a_tiff_comes_back_as_it_came(tmp_path, dtype, shape):
    values = noise(shape, dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb" if shape[-1] <= 4 else "minisblack")
    image = kl.read(tmp_path / "a.tif")
    assert_array_equal(image.get(), values, strict=True)
    assert (image.image.depth, image.image.alpha) == (8 * values.itemsize, shape[-1] == 4)
    kl.write(tmp_path / "b.TIFF", image)
    assert_array_equal(tifffile.imread(tmp_path / "b.TIFF"), values, strict=True)
    assert kl.read(tmp_path / "b.TIFF").image == image.image


@pytest.mark.parametrize(
    "options",
    [
        {"tile": (16, 32)},
        {"byteorder": ">"},
        {"bigtiff": True},
        {"compression": "zlib", "predictor": True, "rowsperstrip": 5},
        {"planarconfig": "separate", "tile": (16, 16)},
    ],
    ids=str,
)
def test_a_tiffs_layout_does_not_matter(tmp_path, options):
    values = noise((37, 45, 3), "uint16")
    stored = np.moveaxis(values, 2, 0) if "planarconfig" in options else values
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **options)
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), values)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("LA", "tiff_lzw"), ("P", None), ("CMYK", None), ("YCbCr", "jpeg")],
)
def test_pillows_tiffs(tmp_path, mode, compression):
    Image.fromarray(RGB // 16 + 100).convert(mode).save(tmp_path / "a.tif", compression=compression)
    expected = Image.open(tmp_path / "a.tif").convert({"1": "L", "LA": "LA"}.get(mode, "RGB"))
    image = kl.read(tmp_path / "a.tif")
    assert np.abs(image.get() - np.int16(expected)).max() <= (2 if mode in ("CMYK", "YCbCr") else 0)
    kl.write(tmp_path / "b.tif", image)
    assert Image.open(tmp_path / "b.tif").mode == (mode if mode in ("1", "LA") else "RGB")
    assert_array_equal(kl.read(tmp_path / "b.tif").get(), image.get())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_upright(tmp_path, orientation):
    tifffile.imwrite(tmp_path / "a.tif", RGB, extratags=[(274, "H", 1, orientation)])
    picture = Image.fromarray(RGB)
    picture.getexif()[274] = orientation
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), ImageOps.exif_transpose(picture))


def test_white_as_zero_multiplied_alpha_and_thumbnails(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RGB[..., 0], photometric="miniswhite")
        file.write(RGB[::4, ::4], subfiletype=1)
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), 255 - RGB[..., 0])
    tifffile.imwrite(
        tmp_path / "a.tif", np.uint8([[[10, 20, 51, 51]]]), photometric="rgb", extrasamples=["assocalpha"]
    )
    assert kl.read(tmp_path / "a.tif").tolist() == [[[50, 100, 255, 51]]]


def test_floats_whose_zero_is_white_keep_their_values(tmp_path):
    values = noise((4, 5), "float32")
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="miniswhite")
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), values)


@pytest.mark.parametrize(
    ("shape", "options"),
    [((8, 9, 4), {"photometric": "separated"}), ((8, 9), {"colormap": np.ones((3, 65536), "uint16")})],
)
def test_deep_colours_are_unsupported_and_not_damaged(tmp_path, shape, options):
    tifffile.imwrite(tmp_path / "a.tif", np.ones(shape, "uint16"), **options)
    with pytest.raises(kl.FileError, match="not supported with 16 bits"):
        kl.read(tmp_path / "a.tif")


def test_a_page_and_a_choice_of_channels_go_back_to_their_depth(tmp_path):
    values = noise((3, 8, 9, 4), "uint16")
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", extrasamples=["unassalpha"])
    stack = kl.read(tmp_path / "a.tif", dtype="float32")
    for index in (np.s_[2], np.s_[..., :3], np.s_[..., 1], np.s_[1, 2:, ::-1, :3], np.s_[0, ..., 3]):
        kl.write(tmp_path / "b.tif", stack[index])
        assert_array_equal(tifffile.imread(tmp_path / "b.tif"), values[index], strict=True)
    assert_array_equal(kl.image.negate(stack[0])[..., 3].get(), stack.get()[0, ..., 3])
    assert not stack[..., :3].image.alpha and stack[..., 1:2].image.color_space == "gray"
    for index in (np.s_[:, 0], np.s_[0, 0], np.s_[..., ::-1], np.s_[..., 1:], np.s_[..., :2], np.s_[None]):
        assert stack[index].image is None


def test_a_float_result_goes_back_to_its_depth_and_plain_floats_stay(tmp_path):
    values = noise((9, 9), "uint16")
    kl.write(tmp_path / "a.tif", values)
    kl.write(tmp_path / "b.tif", kl.image.erode(kl.read(tmp_path / "a.tif", "float32"), 0))
    assert_array_equal(tifffile.imread(tmp_path / "b.tif"), values, strict=True)
    kl.write(tmp_path / "b.tif", np.float32([[-1.5, 300]]))
    assert tifffile.imread(tmp_path / "b.tif").tolist() == [[-1.5, 300]]


def test_signed_and_twelve_bit_pictures_go_back_to_that(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.int16([[-1000, 3000]]))
    kl.write(tmp_path / "b.tif", kl.read(tmp_path / "a.tif", "float32"))
    assert_array_equal(tifffile.imread(tmp_path / "b.tif"), np.int16([[-1000, 3000]]), strict=True)
    kl.write(tmp_path / "b.tif", read_bytes(tmp_path / "a.pgm", b"P2 2 1 4095 2000 4095 "))
    assert np.asarray(Image.open(tmp_path / "b.tif")).tolist() == [[2000, 4095]]
    assert kl.read(tmp_path / "b.tif").image == kl.read(tmp_path / "a.pgm").image


@pytest.mark.parametrize(
    "options", [{"imagej": True, "truncate": True}, {"volumetric": True, "tile": (16, 16)}], ids=str
)
def test_a_stack_is_never_cut_to_its_first_slice(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", noise((5, 16, 16), "uint8"), **options)
    with pytest.raises(kl.FileError, match="save it as"):
        kl.read(tmp_path / "a.tif")


def test_damaged_and_mixed_tiffs_are_named(tmp_path, capfd):
    kl.write(tmp_path / "a.tif", np.stack([RGB, RGB]))
    whole = (tmp_path / "a.tif").read_bytes()
    for length in (6, 100, len(whole) // 2 + 200, len(whole) - 100):
        with pytest.raises(kl.FileError, match=r"b\.tif.*truncated"):
            read_bytes(tmp_path / "b.tif", whole[:length])
    Image.fromarray(RGB).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(RGB[1:])])
    with pytest.raises(kl.FileError, match="page 2 differs"):
        kl.read(tmp_path / "a.tif")
    assert capfd.readouterr().err == ""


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
