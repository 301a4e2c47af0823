"""A TIFF's samples and colours, and damage to it, beside the libraries that people make TIFFs with."""

import kernlink as kl
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from samples import read_bytes
from tiffs import overwrite, tiff_of
from windows import noise

RGB = noise((37, 45, 3), "uint8")
pytestmark = pytest.mark.usefixtures("cpu")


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
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", metadata=None, **options)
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
    assert_array_equal(Image.open(tmp_path / "b.tif").convert(expected.mode), image.get())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_upright(tmp_path, orientation):
    tifffile.imwrite(tmp_path / "a.tif", RGB, extratags=[(274, "H", 1, orientation)])
    picture = Image.fromarray(RGB)
    picture.getexif()[274] = orientation
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), ImageOps.exif_transpose(picture))


def test_thumbnails_are_skipped_and_multiplied_alpha_is_divided_out(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RGB[::4, ::4], subfiletype=1, metadata=None)
        file.write(RGB[..., 0])
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), RGB[..., 0])
    tifffile.imwrite(
        tmp_path / "a.tif", np.uint8([[[10, 20, 51, 51]]]), photometric="rgb", extrasamples=["assocalpha"]
    )
    assert kl.read(tmp_path / "a.tif").tolist() == [[[50, 100, 255, 51]]]


def test_a_channel_is_alpha_where_the_file_says_so_or_is_an_untagged_fourth(tmp_path):
    cv2 = pytest.importorskip("cv2")
    path = tmp_path / "a.tif"
    for photometric, extras, alpha in [
        ("rgb", ["unspecified"], False),
        ("rgb", ["unassalpha"], True),
        ("minisblack", ["unspecified"], False),
        ("minisblack", ["unassalpha"], True),
        ("minisblack", ["unspecified"] * 3, False),
    ]:
        values = noise((5, 6, len(extras) + (3 if photometric == "rgb" else 1)), "uint16")
        tifffile.imwrite(path, values, photometric=photometric, extrasamples=extras, planarconfig="contig")
        assert kl.read(path).image.alpha == alpha
    for dtype in ("uint8", "uint16", "float32"):
        cv2.imwrite(path, noise((5, 6, 4), dtype))
        assert kl.read(path).image.alpha
        for channels in (2, 4):
            kl.write(path, noise((5, 6, channels), dtype))
            assert not kl.read(path).image.alpha
    with pytest.raises(kl.ArgumentError, match="alpha of the last of these 4 measured channels"):
        kl.write(tmp_path / "a.png", kl.read(path), dtype="uint8")


def test_a_fax_is_a_picture_of_black_on_white(tmp_path):
    ink = noise((9, 20), "bool")
    Image.fromarray(ink).save(tmp_path / "a.tif", compression="group4")
    overwrite(tmp_path / "a.tif", PhotometricInterpretation=0)
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), np.where(ink, 0, 255))


def test_a_palette_of_16_bit_colours_keeps_them(tmp_path):
    colours = noise((3, 256), "uint16")
    tifffile.imwrite(tmp_path / "a.tif", RGB[..., 0], colormap=colours, metadata=None)
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), colours.T[RGB[..., 0]], strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("planar", [False, True])
def test_cmyk_of_any_depth_and_with_alpha_becomes_rgb(tmp_path, dtype, planar):
    inks, white = noise((8, 9, 5), dtype), np.iinfo(dtype).max
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.moveaxis(inks, 2, 0) if planar else inks,
        photometric="separated",
        planarconfig="separate" if planar else "contig",
        extrasamples=["unassalpha"],
    )
    image = kl.read(tmp_path / "a.tif")
    assert (image.dtype, image.image.alpha) == (dtype, True)
    assert_allclose(image.get()[..., :3], (white - inks[..., :3]) * (1 - inks[..., 3:4] / white), atol=0.51)
    assert_array_equal(image.get()[..., 3], inks[..., 4])


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_lab_becomes_srgb(tmp_path, photometric, dtype):
    # Red, green, blue, white and middle gray in D50 Lab, from CSS Color 4's conversions.
    lab = np.array(
        [[[54.29, 80.80, 69.89], [87.82, -79.27, 80.99], [29.57, 68.29, -112.03], [100, 0, 0], [53.59, 0, 0]]]
    )
    levels = np.iinfo(dtype).max + 1
    stored = lab * levels / 256 + (levels / 2 if photometric == "icclab" else 0)
    stored[..., 0] = lab[..., 0] / 100 * (levels * 255 / 256 if photometric == "icclab" else levels - 1)
    tifffile.imwrite(tmp_path / "a.tif", np.rint(stored).astype(int).astype(dtype), photometric=photometric)
    expected = [[[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255], [128, 128, 128]]]
    # Near black, sRGB's curve makes many levels of one step in Lab.
    assert_allclose(
        kl.read(tmp_path / "a.tif", "float32").get() * 255, expected, atol=12 if levels == 256 else 1
    )


def test_a_page_and_a_choice_of_channels_go_back_to_their_depth(tmp_path):
    values = noise((3, 8, 9, 4), "uint16")
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", extrasamples=["unassalpha"])
    stack = kl.read(tmp_path / "a.tif", dtype="int32")
    for index in (np.s_[2], np.s_[..., :3], np.s_[..., 1], np.s_[1, 2:, ::-1, :3], np.s_[0, ..., 3]):
        kl.write(tmp_path / "b.tif", stack[index])
        assert_array_equal(tifffile.imread(tmp_path / "b.tif"), values[index], strict=True)
    assert_array_equal(kl.image.negate(stack[0])[..., 3].get(), stack.get()[0, ..., 3])
    assert not stack[..., :3].image.alpha and stack[..., 1:2].image.color_space == "gray"
    for index in (np.s_[:, 0], np.s_[0, 0], np.s_[..., ::-1], np.s_[..., 1:], np.s_[..., :2], np.s_[None]):
        assert stack[index].image is None


def test_twelve_bits_go_back_to_that_while_the_values_fit(tmp_path):
    kl.write(tmp_path / "a.tif", read_bytes(tmp_path / "a.pgm", b"P2 2 1 4095 2000 4095 "))
    counts = kl.read(tmp_path / "a.tif")
    for more, bits in [(0, 12), (1, 16)]:
        kl.write(tmp_path / "b.tif", kl.image.add(counts, more))
        with Image.open(tmp_path / "b.tif") as file:
            assert (np.asarray(file).tolist(), file.tag_v2[258]) == ([[2000 + more, 4095 + more]], (bits,))


@pytest.mark.parametrize(
    ("code", "name"), [(34712, "JPEG 2000"), (50002, "JPEG XL"), (12345, "method 12345")]
)
def test_a_compression_that_cannot_be_decoded_is_named(tmp_path, code, name):
    tifffile.imwrite(tmp_path / "a.tif", RGB)
    overwrite(tmp_path / "a.tif", Compression=code)
    with pytest.raises(kl.FileError, match=f"its compression, {name} .* is not supported"):
        kl.read(tmp_path / "a.tif")


def test_logluv_is_refused_rather_than_clipped(tmp_path):
    cv2 = pytest.importorskip("cv2")
    cv2.imwrite(
        tmp_path / "a.tif", np.full((2, 2, 3), 1000, np.float32), [cv2.IMWRITE_TIFF_COMPRESSION, 34676]
    )
    with pytest.raises(kl.FileError, match="LogLuv"):
        kl.read(tmp_path / "a.tif")


def test_a_volume_in_one_page_is_not_cut_to_its_first_slice(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((5, 16, 16), "uint8"), volumetric=True, tile=(16, 16))
    with pytest.raises(kl.FileError, match="save it as pages"):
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
    "writer", ["kernlink", "pillow", "shaped", "imagej", "ome", "truncate", "bigtiff", "one directory"]
)
def test_a_stack_that_is_cut_anywhere_is_whole_or_an_error(tmp_path, writer):
    values, path = noise((2, 2, 2, 5), "uint8"), tmp_path / "a.tif"
    if writer == "kernlink":
        kl.write(path, values)
    elif writer == "pillow":
        values = values.reshape(4, 2, 5)
        first, *others = map(Image.fromarray, values)
        first.save(path, save_all=True, append_images=others, compression="tiff_lzw")
    elif writer == "one directory":
        tifffile.imwrite(path, values, imagej=True, truncate=True)
    else:
        tifffile.imwrite(path, values, photometric="minisblack", **{writer: True})
    whole, refused = path.read_bytes(), 0
    assert_array_equal(kl.read(path).get(), values, strict=True)
    for length in range(len(whole)):
        try:
            assert_array_equal(read_bytes(path, whole[:length]).get(), values, strict=True)
        except kl.FileError as error:
            assert "truncated" in str(error) or length == 0
            refused += 1
    assert refused > 0.9 * len(whole)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("CMYK", None),
        ("CMYK", "tiff_lzw"),
        ("P", "packbits"),
        ("LAB", "tiff_adobe_deflate"),
        ("YCbCr", "jpeg"),
        ("L", "jpeg"),
        ("1", "group4"),
    ],
)
def test_a_tiny_file_that_claims_a_large_size_is_refused_before_it_is_decoded(tmp_path, mode, compression):
    Image.new(mode, (8, 8)).save(tmp_path / "a.tif", compression=compression)
    overwrite(tmp_path / "a.tif", ImageWidth=30000, ImageLength=30000, RowsPerStrip=30000)
    with pytest.raises(kl.FileError, match=r"cannot hold .* 30000 x 30000 pixels"):
        kl.read(tmp_path / "a.tif")


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "tiff_adobe_deflate", "jpeg", "group4"])
def test_the_most_compressible_page_is_within_the_limit(tmp_path, compression):
    blank = Image.new("1" if compression == "group4" else "L", (4096, 2048))
    blank.save(tmp_path / "a.tif", compression=compression, strip_size=2**30)
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), np.zeros((2048, 4096), np.uint8), strict=True)


@pytest.mark.parametrize(("mode", "compression"), [("1", "group4"), ("L", "jpeg")])
def test_pixels_that_a_decoder_makes_up_are_refused(tmp_path, mode, compression):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        (length,) = file.pages[0].databytecounts
    overwrite(tmp_path / "a.tif", StripByteCounts=length // 2)
    with pytest.raises(kl.FileError, match="damaged or truncated"):
        kl.read(tmp_path / "a.tif")


def test_directories_in_a_ring_are_refused(tmp_path):
    contents = tiff_of(bytes(4), 2, 2, 8)
    assert read_bytes(tmp_path / "a.tif", contents).shape == (2, 2)
    with pytest.raises(kl.FileError, match="lead back"):
        read_bytes(tmp_path / "a.tif", contents[:-4] + contents[4:8])


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"compression": "zlib"}], ids=str)
def test_corruption_is_an_error_or_a_small_array(tmp_path, options, capfd):
    tifffile.imwrite(tmp_path / "a.tif", noise((2, 3, 4, 5), "uint16"), metadata={"axes": "ZCYX"}, **options)
    whole, generator = np.fromfile(tmp_path / "a.tif", np.uint8), np.random.default_rng(0)
    for _ in range(500):
        damaged = whole.copy()
        damaged[generator.integers(len(whole), size=2)] = generator.integers(256, size=2)
        try:
            assert read_bytes(tmp_path / "b.tif", damaged.tobytes()).nbytes <= 1032 * len(whole)
        except kl.FileError as error:
            assert "b.tif" in str(error)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "code"), [("deflate", 8), ("LZW", 5), ("zstd", 50000), ("packbits", 32773), ("none", 1)]
)
def test_compressed_files_are_written(tmp_path, name, code):
    path = tmp_path / "a.tif"
    ramp = np.add.outer(np.arange(700), np.arange(500) // 50)
    for values in (ramp.astype("uint16"), ramp % 7 == 0, ramp.astype("float32"), RGB):
        kl.write(path, values, compression=name)
        with Image.open(path) as written:
            assert written.tag_v2[259] == code
            assert_array_equal(np.asarray(written) > 0 if values.dtype == bool else written, values)
        assert_array_equal(kl.read(path), values)


def test_a_compressed_stack_is_smaller_and_keeps_its_description(tmp_path):
    stack = noise((5, 2, 300, 500), "uint16") // 4096
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    kl.write(tmp_path / "b.tif", kl.read(tmp_path / "a.tif"), compression="deflate")
    assert (tmp_path / "b.tif").stat().st_size < stack.nbytes / 2
    assert_array_equal(tifffile.imread(tmp_path / "b.tif"), stack)
    assert kl.read(tmp_path / "b.tif").image.axes == "ZCYX"
    with pytest.raises(kl.ArgumentError, match="`compression` is 'none' or"):
        kl.write(tmp_path / "b.tif", stack, compression="jpeg")


@pytest.mark.parametrize(
    ("shape", "layout"),
    [((900, 1100), {"rowsperstrip": 7}), ((900, 1100), {"tile": (128, 64)}), ((7, 300, 410), {})],
)
def test_several_cores_decode_one_file_and_report_its_damage(tmp_path, shape, layout):
    path, values = tmp_path / "a.tif", noise(shape, "uint16")
    tifffile.imwrite(path, values, compression="zlib", **layout)
    assert_array_equal(kl.read(path), values)
    with tifffile.TiffFile(path) as file:
        start = file.pages[-1].dataoffsets[-1]
    contents = path.read_bytes()
    with pytest.raises(kl.FileError, match="damaged"):
        read_bytes(path, contents[:start] + b"\xff" * 8 + contents[start + 8 :])
