"""Reading and rendering volumes. scripts/test runs this again with the GPU's kernels on the CPU."""

import kernlink as kl
import numpy as np
import pytest
import scipy.ndimage
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from windows import noise

CLEAR_TO_RED = [[0, 0, 0, 0], [1, 0, 0, 1]]


def from_above(volume, **options):
    """A pixel for each voxel of a page."""
    zoom = np.linalg.norm(volume.shape) / min(volume.shape[1:])
    return kl.render_volume(volume, volume.shape[1:], azimuth=0, elevation=90, fov=0, zoom=zoom, **options)


def test_a_projection_is_the_maximum_over_pages(each_device):
    volume = noise((5, 19, 35), "uint8")
    got = from_above(volume, mode="maximum", window=(0, 255))
    assert (got.shape, got.dtype) == ((19, 35, 3), np.uint8)
    assert_array_equal(got[..., 0], volume.max(0))


def test_a_projection_keeps_thin_things_at_full_brightness(each_device):
    sheet, speck = np.zeros((2, 16, 16, 16), np.uint8)
    sheet[7], speck[5, 9, 3] = 255, 255
    assert (kl.render_volume(sheet, (99, 99), mode="maximum", elevation=60)[40:60, 40:60] == 255).all()
    for azimuth in range(0, 90, 10):
        assert kl.render_volume(speck, (99, 99), mode="maximum", azimuth=azimuth).max() == 255


def test_light_is_emitted_and_absorbed_from_the_front(each_device):
    volume = noise((9, 20, 18), "float32") / 1.01
    volume[4, 3, 3] = np.nan
    opacity = np.nan_to_num(1 - np.exp(-volume * 6 / 20))
    through = np.cumprod(np.concatenate([np.ones((1, 20, 18)), 1 - opacity[:-1]]), 0)
    expected = 0.8 * 255 * np.nansum(through * opacity * volume, 0)
    got = from_above(volume, window=(0, 1), transfer=CLEAR_TO_RED, density=6, brightness=0.8)
    # Rounding may spread the NaN to its neighbours.
    apart = ~scipy.ndimage.binary_dilation(np.isnan(volume).any(0), np.ones((3, 3)))
    assert_allclose(got[..., 0][apart], expected[apart], atol=1)
    assert got[3, 3, 0] > 0 and not got[..., 1:].any()


@pytest.mark.parametrize(("azimuth", "elevation", "fov"), [(0, 0, 0), (70, 25, 0), (200, -40, 50)])
def test_the_camera_sees_a_spot_where_a_pinhole_would(each_device, azimuth, elevation, fov):
    shape, spacing, spot = np.array([20, 50, 40]), np.array([2, 1, 1]), np.array([4, 35, 30])
    volume = np.exp(-((((np.indices(shape).T - spot) * spacing) ** 2).sum(-1).T) / 8).astype(np.float32)
    picture = kl.render_volume(
        volume,
        (100, 140),
        azimuth=azimuth,
        elevation=elevation,
        fov=fov,
        spacing=spacing,
        mode="maximum",
        step=0.25,
    )
    # Turned until the camera looks along -y, with x to its right and the pages going down.
    z, y, x = (spot + 0.5 - shape / 2) * spacing
    turned = (x + 1j * y) * np.exp(1j * np.radians(azimuth))
    tilted = (turned.imag + 1j * z) * np.exp(1j * np.radians(elevation))
    radius, half = np.linalg.norm(shape * spacing) / 2, np.radians(fov / 2)
    scale = 50 * np.cos(half) / (radius - tilted.real * np.sin(half))
    expected = (49.5 + tilted.imag * scale, 69.5 + turned.real * scale)
    assert_allclose(scipy.ndimage.center_of_mass(picture[..., 0]), expected, atol=0.25)


def test_the_picture_hardly_depends_on_the_step_or_the_type(each_device):
    volume = scipy.ndimage.gaussian_filter(noise((24, 24, 24), "float64"), 3)
    volume = np.round((volume - volume.min()) / np.ptp(volume) * 255)
    usual = kl.render_volume(volume.astype(np.uint8), (48, 48), density=4).astype(int)
    assert usual.max() > 60
    texture = kl.Texture(volume, filter="linear")
    for other in [(volume * 100 - 9000).astype(np.int16), volume + 1e12, texture]:
        assert np.abs(np.asarray(kl.render_volume(other, (48, 48), density=4)) - usual).max() <= 1
    assert np.abs(kl.render_volume(texture, (48, 48), density=4, step=0.2).get() - usual).mean() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"volume": np.ones((4, 4))}, r"pages x height x width.*\(4, 4\)"),
        ({"volume": np.ones((4, 4, 4, 2))}, r"has channels.*volume\[\.\.\., 0\]"),
        ({"shape": (0, 4)}, "`shape`"),
        ({"zoom": 0}, "`zoom`"),
        ({"step": np.nan}, "`step`"),
        ({"spacing": (1, 1)}, "3 items, each a real number"),
        ({"window": (3, 3)}, "`window`"),
        ({"mode": "mip"}, "maximum.*mip"),
        ({"transfer": "jet"}, "fire.*jet"),
        ({"transfer": [[0, 0, 0], [1, 1, 1]]}, r"\(2, 3\)"),
        ({"transfer": [[0, 0, 0, 0], [1, 1, 1, 2]]}, "holds 2"),
    ],
)
def test_refusals(cpu, options, message):
    with pytest.raises(kl.ArgumentError, match=message):
        kl.render_volume(**{"volume": np.ones((2, 2, 2), np.uint8)} | options)


def test_volumes_are_read_from_each_kind_of_file(cpu, tmp_path):
    volume = noise((3, 5, 7), "uint16")
    np.save(tmp_path / "a.npy", volume)
    tifffile.imwrite(tmp_path / "a.TIF", volume, photometric="minisblack")
    volume.tofile(tmp_path / "a.raw")
    (tmp_path / "a.dat").write_bytes(b"head" + volume.astype(">u2").tobytes())
    for got in [
        kl.read_volume(tmp_path / "a.npy"),
        kl.read_volume(tmp_path / "a.TIF", (3, 5, 7)),
        kl.read_volume(tmp_path / "a.raw", (3, 5, 7), "uint16"),
        kl.read_volume(tmp_path / "a.dat", (3, 5, 7), "uint16", offset=4, big_endian=True),
        kl.read_volume(tmp_path / "a.dat", (3, 5, 7), np.dtype(">u2"), offset=4),
    ]:
        assert_array_equal(got.get(), volume, strict=True)
    np.save(tmp_path / "flat.npy", volume[0])
    for name, arguments, message in [
        ("a.raw", [], "needs a `shape`"),
        ("a.raw", [(3, 5, 7)], "105 bytes, but the file has 210; a `dtype` of 16 bits"),
        ("a.dat", [(3, 5, 7), "uint16"], "`offset` of 4"),
        ("a.raw", [(10**5, 10**5, 10**3)], "the file has 210"),
        ("a.npy", [(7, 5, 3)], r"\(3, 5, 7\), not \(7, 5, 3\)"),
        ("flat.npy", [], "not a volume"),
    ]:
        with pytest.raises(kl.Error, match=message):
            kl.read_volume(tmp_path / name, *arguments)


def test_a_tiff_of_one_page_or_of_channels_is_a_volume(cpu, tmp_path):
    path, stack = tmp_path / "a.stk", noise((2, 3, 2, 5, 7), "uint16")
    for axes, stored, expected in [
        ("YX", stack[0, 0, 0], stack[0, :1, 0]),
        ("CYX", stack[0, 0], stack[0, 0]),
        ("ZCYX", stack[0], np.moveaxis(stack[0], 1, 3)),
    ]:
        tifffile.imwrite(path, stored, imagej=True, metadata={"axes": axes})
        assert_array_equal(kl.read_volume(path).get(), expected, strict=True)
    kl.write(tmp_path / "b.tif", kl.read_volume(path))
    assert_array_equal(tifffile.imread(tmp_path / "b.tif"), stack[0], strict=True)
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "TZCYX"})
    with pytest.raises(kl.FileError, match=r"TZCYX .* more than a volume"):
        kl.read_volume(path)


def test_a_stack_is_rendered_with_its_own_spacing(cpu, tmp_path):
    voxels = noise((4, 12, 12), "uint8")
    metadata = {"axes": "ZYX", "unit": "nm", "zunit": "um", "spacing": 0.75}
    tifffile.imwrite(tmp_path / "a.tif", voxels, imagej=True, resolution=(0.004, 0.004), metadata=metadata)
    volume = kl.read_volume(tmp_path / "a.tif")
    for given, meant in [(None, (3, 1, 1)), ((1, 1, 1), None)]:
        got = kl.render_volume(volume, (32, 32), spacing=given).get()
        assert_allclose(got, kl.render_volume(voxels, (32, 32), spacing=meant), atol=1)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_pages_that_a_writer_called_channels_are_rendered(cpu, tmp_path, flavour):
    voxels = noise((5, 19, 35), "uint8")
    tifffile.imwrite(tmp_path / "a.tif", voxels, **{flavour: True})
    got = from_above(kl.read_volume(tmp_path / "a.tif"), mode="maximum", window=(0, 255))
    assert_array_equal(got.get()[..., 0], voxels.max(0))


def test_long_voxels_keep_their_shape(each_device, tmp_path):
    metadata = {"axes": "ZYX", "unit": "nm", "spacing": 1000}
    voxels = np.full((2, 250, 250), 255, np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", voxels, imagej=True, resolution=(0.25, 0.25), metadata=metadata)
    got = kl.render_volume(kl.read_volume(tmp_path / "a.tif"), (32, 32), density=3).get()
    assert_allclose(
        got, kl.render_volume(np.full((200, 100, 100), 255, np.uint8), (32, 32), density=3), atol=3
    )
