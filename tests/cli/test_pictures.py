"""PNG and JPEG files, against pypng and Pillow."""

import numpy as np
import pytest
from PIL import Image, ImageOps


def decode_with_pypng(path):
    """The pixels as Kernlink lays them out, and the bits in a sample."""
    png = pytest.importorskip("png", reason="pypng is not installed")
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
    pixels = np.array(list(rows), np.int64).reshape(height, width, -1)
    if info["planes"] == 1 and not info["greyscale"]:
        return np.array(info["palette"], np.uint8)[pixels[..., 0]], 8
    depth = info["bitdepth"]
    if "transparent" in info:
        opaque = (pixels != info["transparent"]).any(axis=2)
        pixels = np.dstack([pixels, opaque * (2**depth - 1)])
    pixels = pixels.astype(np.uint16) if depth == 16 else (pixels * 255 // (2**depth - 1)).astype(np.uint8)
    return (pixels[..., 0] if pixels.shape[2] == 1 else pixels), depth


def test_pngsuite_is_read_and_written_pixel_for_pixel(one_device, public_data, tmp_path):
    paths = sorted(public_data("pngsuite").glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        pixels, depth = decode_with_pypng(path)
        copy = one_device.convert(path, "copy.png", "-o", "copy.npy", dtype=pixels.dtype)
        np.testing.assert_array_equal(np.load(tmp_path / "copy.npy"), pixels, path.name, strict=True)
        copied, copied_depth = decode_with_pypng(copy)
        np.testing.assert_array_equal(copied, pixels, path.name, strict=True)
        assert copied_depth == (depth if pixels.ndim == 2 else max(depth, 8)), path.name


def picture(mode):
    """Smooth, different in each channel, and no multiple of a block in size."""
    y, x = np.mgrid[:75, :53]
    bands = [4 * x, 3 * y, 255 - x - 2 * y, x + y][: Image.getmodebands(mode)]
    return Image.merge(mode, [Image.fromarray(band.astype(np.uint8)) for band in bands])


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA", "I;16"])
def test_pillow_reads_back_its_own_png(one_device, tmp_path, mode):
    original = picture("RGBA").convert("L" if mode == "I;16" else mode).convert(mode)
    original.save(tmp_path / "a.png")
    copy = Image.open(one_device.convert("a.png", "b.png", dtype="int32"))
    np.testing.assert_array_equal(copy, Image.open(tmp_path / "a.png"), strict=True)


def assert_decoded_like_pillow(device, path):
    upright = ImageOps.exif_transpose(Image.open(path))
    expected = np.asarray(upright.convert("RGB") if upright.mode == "CMYK" else upright)
    pixels = device.read(path)
    assert (pixels.dtype, pixels.shape) == (expected.dtype, expected.shape)
    # JPEG lets decoders round differently.
    assert np.abs(pixels.astype(np.int16) - expected).max() <= 2
    return pixels


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("L", {}),
        ("L", {"progressive": True}),
        ("RGB", {"subsampling": "4:4:4"}),
        ("RGB", {"subsampling": "4:2:2", "restart_marker_rows": 1}),
        ("RGB", {"subsampling": "4:2:0", "optimize": True}),
        ("RGB", {"progressive": True}),
        ("CMYK", {}),
        ("CMYK", {"progressive": True}),
    ],
)
def test_kinds_of_jpeg(one_device, tmp_path, mode, options):
    picture(mode).save(tmp_path / "a.jpg", **options)
    assert_decoded_like_pillow(one_device, tmp_path / "a.jpg")


def test_ycck(one_device, tmp_path):
    path = tmp_path / "a.jpg"
    picture("CMYK").save(path)
    as_cmyk = one_device.read(path)
    # Pillow writes no YCCK, but the last byte of Adobe's segment says how the channels are to be taken.
    contents = bytearray(path.read_bytes())
    contents[contents.index(b"Adobe") + 11] = 2
    path.write_bytes(contents)
    assert not np.array_equal(assert_decoded_like_pillow(one_device, path), as_cmyk)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations(one_device, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    for mode in ("L", "RGB", "CMYK"):
        picture(mode).save(tmp_path / "a.jpg", exif=exif)
        assert_decoded_like_pillow(one_device, tmp_path / "a.jpg")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_upright(one_device, public_data, orientation):
    path = public_data("exif-orientation") / f"Portrait_{orientation}.jpg"
    assert assert_decoded_like_pillow(one_device, path).shape == (1800, 1200, 3)


def test_a_truncated_progressive_jpeg_is_refused(one_device, tmp_path):
    path = tmp_path / "a.jpg"
    picture("RGB").save(path, progressive=True)
    contents = path.read_bytes()
    path.write_bytes(contents[: contents.rindex(b"\xff\xda")])
    message = one_device.error(1, *one_device.keep("a.jpg", dtype="uint8"))
    assert message == "kernlink: cannot read a.jpg: it is truncated\n"


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_pillow_reads_our_jpeg(one_device, tmp_path, mode):
    picture(mode).save(tmp_path / "a.png")
    copy = Image.open(one_device.convert("a.png", "b.jpg"))
    assert (copy.format, copy.mode) == ("JPEG", mode)
    assert np.abs(np.asarray(copy, np.int16) - picture(mode)).mean() < 1.5
