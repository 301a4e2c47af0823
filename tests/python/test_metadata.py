"""A picture's colour profile, resolution and EXIF, through a read, a filter and a write."""

import pickle
import struct

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from PIL.TiffImagePlugin import IFDRational
from windows import noise

pytestmark = pytest.mark.usefixtures("cpu")
SUFFIXES = ["png", "jpg", "tif"]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
RGB = noise((8, 16, 3), "uint8")
Tag = ExifTags.Base


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({Tag.Make: "Maker", Tag.ImageDescription: "A teal wall", Tag.Orientation: orientation})
    exif[ExifTags.IFD.Exif] = {
        Tag.ExposureTime: IFDRational(1, 60),
        Tag.ExifImageWidth: 16,
        Tag.ExifImageHeight: 8,
    }
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (52.0, 31.0, 12.5)}
    return exif.tobytes()


def assert_kept(picture, dpi):
    assert picture.info["icc_profile"] == PROFILE
    assert_allclose(np.float64(picture.info["dpi"]), dpi, atol=0.02)
    exif = picture.getexif()
    assert (exif[Tag.Make], exif[Tag.ImageDescription]) == ("Maker", "A teal wall")
    assert exif.get_ifd(ExifTags.IFD.Exif)[Tag.ExposureTime] == IFDRational(1, 60)
    assert exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] == (52, 31, 12.5)


@pytest.mark.parametrize("source", SUFFIXES)
@pytest.mark.parametrize("target", SUFFIXES)
def test_they_are_kept_from_any_format_to_any(tmp_path, source, target):
    first, second = tmp_path / f"a.{source}", tmp_path / f"b.{target}"
    Image.fromarray(RGB).save(first, icc_profile=PROFILE, dpi=(300, 150), exif=camera_exif())
    with Image.open(first) as opened:
        for image in (kl.read(first), kl.read(first, "float32"), kl.load(opened)):
            result = pickle.loads(pickle.dumps(kl.image.gaussian(image, 1)))
            kl.write(second, result, dtype="uint8")
            with Image.open(second) as picture:
                assert_kept(picture, (300, 150))
            assert_kept(result.to_pillow(), (300, 150))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("orientation", [3, 6, 7])
def test_a_picture_is_turned_once(tmp_path, suffix, orientation):
    first, second = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    Image.fromarray(RGB).save(first, dpi=(300, 150), exif=camera_exif(orientation))
    image = kl.read(first)
    assert image.shape == ((8, 16, 3) if orientation == 3 else (16, 8, 3))
    with Image.open(first) as opened:
        assert_allclose(kl.load(opened).get(), image.get(), atol=2)
        for each in (image, kl.load(opened)):
            kl.write(second, each)
            with Image.open(second) as picture:
                assert picture.getexif().get(Tag.Orientation, 1) == 1
                photo = picture.getexif().get_ifd(ExifTags.IFD.Exif)
                assert (photo[Tag.ExifImageHeight], photo[Tag.ExifImageWidth], 3) == image.shape
    kl.write(second, image)
    with Image.open(second) as picture:
        assert_allclose(
            np.float64(picture.info["dpi"]), (300, 150) if orientation == 3 else (150, 300), atol=0.02
        )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_gray_drops_a_colour_profile_and_resizing_keeps_the_printed_size(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RGB).save(path, icc_profile=PROFILE, dpi=(300, 300))
    kl.write(path, kl.image.resize(kl.image.grayscale(kl.read(path)), (4, 4)))
    with Image.open(path) as picture:
        assert not picture.info.get("icc_profile")
        assert_allclose(np.float64(picture.info["dpi"]), (75, 150), atol=0.02)


def test_a_thumbnail_does_not_go_on_showing_the_old_picture(tmp_path):
    thumbnail = b"\xff\xd8 the old picture \xff\xd9"
    main = struct.pack("<HHHI4sI", 1, Tag.Make, 2, 4, b"abc\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + main + second + thumbnail)
    kl.write(tmp_path / "b.jpg", kl.read(tmp_path / "a.jpg"))
    assert Image.open(tmp_path / "b.jpg").getexif()[Tag.Make] == "abc"
    assert thumbnail not in (tmp_path / "b.jpg").read_bytes()


def test_a_pngs_gamma_is_kept(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(RGB).save(tmp_path / "a.png", pnginfo=chunks)
    kl.write(tmp_path / "b.png", kl.read(tmp_path / "a.png"))
    assert Image.open(tmp_path / "b.png").info["gamma"] == 1


def inks_profile():
    """A printer's profile in which every ink is gray, and takes a fifth of the lightness away."""
    corners = [bin(corner).count("1") for corner in range(16)]
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    table = b"".join(bytes([255 - 51 * inks, 128, 128]) for inks in corners)
    to_lab = (
        b"mft1"
        + bytes(4)
        + bytes([4, 3, 2, 0])
        + identity
        + bytes(range(256)) * 4
        + table
        + bytes(range(256)) * 3
    )
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(to_lab), 0x02100000, b"prtr", b"CMYK", b"Lab ", b"acsp"
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(to_lab)) + to_lab


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_goes_through_its_profile(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(path, icc_profile=inks_profile())
    image = kl.read(path)
    red, green, blue = image.tolist()[0][0]
    assert 190 < red < 205 and abs(green - red) <= 1 and abs(blue - red) <= 1
    assert image.image.icc_profile == b""
    with Image.open(path) as opened:
        assert_allclose(kl.load(opened).get(), image.get(), atol=1)


def test_a_file_with_none_gets_none(tmp_path):
    for suffix in SUFFIXES:
        kl.write(tmp_path / f"a.{suffix}", RGB)
        assert kl.read(tmp_path / f"a.{suffix}").image == kl.ImageProperties(
            False, True, "rgb", False, 8, 255, counts=suffix == "tif"
        )
    assert_array_equal(kl.read(tmp_path / "a.tif").get(), RGB)
