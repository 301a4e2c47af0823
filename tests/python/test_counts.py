"""Measured values are never rescaled: only pictures are."""

import io

import kernlink as kl
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from tiffs import tiff_of
from windows import noise

pytestmark = pytest.mark.usefixtures("cpu")
COUNTS = np.uint16([[0, 10, 200, 1000]])


@pytest.fixture
def read_tiff(tmp_path):
    """Reads what tifffile writes."""

    def read(values, dtype=None, **options):
        tifffile.imwrite(tmp_path / "in.tif", values, **options)
        return kl.read(tmp_path / "in.tif", dtype)

    return read


@pytest.fixture
def written(tmp_path):
    """What another library finds in a file that we write."""

    def write(suffix, data, **options):
        path = tmp_path / f"out.{suffix}"
        kl.write(path, data, **options)
        readers = {"tif": tifffile.imread, "npy": np.load}
        return readers.get(suffix, lambda name: np.asarray(Image.open(name)))(path)

    return write


def test_counts_keep_their_values_in_any_type(read_tiff):
    for dtype in ("float16", "float32", "int64"):
        counts = read_tiff(COUNTS, dtype)
        assert counts.image.counts and counts.tolist() == COUNTS.tolist()
    assert read_tiff(np.float32(COUNTS), "uint16").tolist() == COUNTS.tolist()
    assert kl.Texture(read_tiff(COUNTS), dtype="float32").get().tolist() == COUNTS.tolist()
    assert kl.load(kl.as_image(read_tiff(COUNTS), range=1000), "float64").tolist() == [[0, 0.01, 0.2, 1]]
    assert read_tiff(np.full((1, 1, 3), 51, np.uint8), "float64").tolist() == [[[0.2] * 3]]


def test_only_two_pictures_are_matched(read_tiff):
    twos = np.full((1, 4), 2, np.uint8)
    kinds = {"plain": kl.load, "counts": read_tiff, "picture": kl.as_image}
    for first, make_first in kinds.items():
        for second, make_second in kinds.items():
            a, b = make_first(COUNTS), make_second(twos)
            both = first == second == "picture"
            assert_array_equal(kl.image.add(a, b).get(), COUNTS + (514 if both else 2))
            assert_array_equal(kl.image.multiply(a, b).get(), np.rint(COUNTS * (2 / 255 if both else 2)))
            assert_array_equal(kl.image.blend(a, b, 0.5).get(), COUNTS // 2 + (257 if both else 1))


def test_a_flat_field_and_a_background_are_in_the_images_units(read_tiff):
    counts = read_tiff(COUNTS)
    assert kl.image.subtract(counts, np.float32([[9.75]])).tolist() == [[0, 0, 190, 990]]
    assert kl.image.divide(counts, np.uint16([[1, 2, 4, 8]])).tolist() == [[0, 5, 50, 125]]
    assert kl.image.subtract(read_tiff(COUNTS, "int32"), 100).tolist() == [[-100, -90, 100, 900]]


@pytest.mark.parametrize("suffix", ["png", "pgm", "tif", "npy"])
@pytest.mark.parametrize("dtype", ["int16", "uint16", "int32", "uint64"])
def test_integers_keep_their_values_in_a_file_or_are_refused(read_tiff, written, suffix, dtype):
    for labels in (COUNTS.astype(dtype), read_tiff(COUNTS.astype(dtype))):
        assert_array_equal(written(suffix, labels), COUNTS)
        assert_array_equal(written(suffix, labels, dtype="uint16"), COUNTS)
        assert_array_equal(written(suffix, labels[:, :3], dtype="uint8"), COUNTS[:, :3])
        assert written(suffix, labels, dtype="uint8", clip=True).tolist() == [[0, 10, 200, 255]]
        with pytest.raises(kl.ArgumentError, match="uint8 cannot hold the value 1000"):
            written(suffix, labels, dtype="uint8")


def test_the_depth_that_plain_integers_get(written):
    assert_array_equal(written("png", [[0, 255]]), np.uint8([[0, 255]]), strict=True)
    assert_array_equal(written("png", np.int8([[0, 127]])), np.uint8([[0, 127]]), strict=True)
    assert_array_equal(written("png", np.uint8([[0, 3]]), dtype="uint16"), np.uint16([[0, 3]]), strict=True)
    assert written("jpg", np.full((8, 8), 100)).tolist() == [[100] * 8] * 8
    for values in ([[-1]], [[65536]]):
        with pytest.raises(kl.ArgumentError, match=f"cannot hold the value {values[0][0]}"):
            written("png", values)


def test_wider_counts_go_back_to_their_depth_only_if_it_holds_them(read_tiff, written):
    wide = read_tiff(COUNTS, "int32")
    assert_array_equal(written("tif", wide), COUNTS, strict=True)
    assert_array_equal(written("tif", kl.image.subtract(wide, 1)), np.int32(COUNTS) - 1, strict=True)
    sums = kl.image.box_filter(read_tiff(COUNTS), 0, normalize=False)
    assert_array_equal(written("tif", sums), np.int32(COUNTS), strict=True)


def test_a_float_result_stays_float_where_the_format_has_floats(read_tiff, written, tmp_path):
    rgb = noise((4, 5, 3), "uint8")
    for image in (read_tiff(COUNTS), read_tiff(COUNTS, "float32"), kl.as_image(rgb)):
        smooth = kl.image.gaussian(image, 1, dtype="float32")
        assert_array_equal(written("tif", smooth), smooth.get(), strict=True)
        assert_array_equal(written("png", smooth), np.rint(smooth.get()))
    assert_array_equal(written("png", kl.read(tmp_path / "out.tif"), dtype="uint8"), np.rint(smooth.get()))


def test_floats_are_rounded_only_when_that_is_asked_for_and_leaves_something(read_tiff, written):
    fractions = np.float32([[0.25, 699.75]])
    for data in (fractions, read_tiff(fractions)):
        assert written("tif", data, dtype="uint16").tolist() == [[0, 700]]
    assert written("png", read_tiff(np.float32([[0, 700]]))).tolist() == [[0, 700]]
    with pytest.raises(kl.ArgumentError, match="counts have fractions"):
        written("png", read_tiff(fractions))
    with pytest.raises(kl.ArgumentError, match=r"almost nothing.*as_image"):
        written("tif", fractions / 1000, dtype="uint8")


def test_a_kernel_gets_counts_as_they_are_and_its_floats_are_kept(read_tiff):
    halve = kl.Kernel(
        "__global__ void halve(float* a) { a[threadIdx.x] = a[threadIdx.x] / 2 + 0.25f; }", block=4
    )
    result = halve(read_tiff(COUNTS, "float32")).a
    assert result.image.counts and result.tolist() == (COUNTS / 2 + 0.25).tolist()


@pytest.mark.parametrize(
    ("dtype", "options"),
    [("uint8", {"imagej": True}), ("uint8", {"ome": True}), ("uint8", {}), ("uint16", {"metadata": None})],
    ids=str,
)
def test_a_display_table_changes_no_counts_and_is_written_back(read_tiff, written, tmp_path, dtype, options):
    values, table = noise((5, 6), dtype), noise((3, np.iinfo(dtype).max + 1), "uint16")
    assert_array_equal(written("tif", read_tiff(values, colormap=table, **options)), values, strict=True)
    assert_array_equal(kl.read(tmp_path / "out.tif").get(), values, strict=True)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert_array_equal(file.pages[0].colormap, table)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "float32"])
def test_an_inverted_display_changes_no_counts_and_is_written_back(read_tiff, written, tmp_path, dtype):
    values = noise((5, 6), dtype)
    counts = read_tiff(values, photometric="miniswhite")
    assert_array_equal(counts.get(), values)
    assert_array_equal(written("tif", counts), values, strict=True)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE


def test_shallow_counts_keep_their_values_and_a_mask_stays_one(read_tiff, written, tmp_path):
    (tmp_path / "a.tif").write_bytes(tiff_of(b"\x01\x9f", 4, 1, 4))
    assert written("png", kl.read(tmp_path / "a.tif")).tolist() == [[0, 1, 9, 15]]
    mask = noise((5, 6), "bool")
    for data in (
        mask,
        read_tiff(mask, photometric="minisblack"),
        kl.image.threshold(read_tiff(np.uint16(mask) * 900)),
    ):
        for suffix in ("png", "pbm", "tif"):
            assert_array_equal(written(suffix, data), mask, strict=True)
        assert_array_equal(kl.load(data).to_pillow(), mask, strict=True)


def test_pillow_gets_counts_as_they_are_and_a_notebook_shows_them_stretched(read_tiff):
    for dtype in ("uint16", "int32", "float32"):
        assert_array_equal(read_tiff(COUNTS, dtype).to_pillow(), COUNTS.astype(dtype), strict=True)
    assert np.asarray(Image.open(io.BytesIO(read_tiff(COUNTS)._repr_png_()))).tolist() == [[0, 3, 51, 255]]


@pytest.mark.parametrize("name", ["a.tif", "a.ome.tif"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float32"])
def test_three_plain_channels_come_back_as_counts_and_look_like_rgb(tmp_path, written, name, dtype):
    path, values = tmp_path / name, np.full((2, 2, 3), 70, dtype)
    kl.write(path, values)
    kl.write(path, kl.read(path))
    with tifffile.TiffFile(path) as file:
        assert file.pages[0].photometric == tifffile.PHOTOMETRIC.RGB
    assert_array_equal(kl.read(path, "float64").get(), values)
    assert_array_equal(written("tif", kl.read(path), dtype="uint16"), values)
    thousands = kl.as_image(np.full((2, 2, 3), 1000, np.uint16))
    assert_array_equal(kl.image.subtract(thousands, kl.read(path)).get(), 930)


@pytest.mark.parametrize("options", [{}, {"ome": True}, {"imagej": True}], ids=str)
def test_a_picture_of_floats_keeps_its_white(read_tiff, tmp_path, options):
    path, picture = tmp_path / "a.tif", read_tiff(np.full((2, 2, 2, 3), 51, np.uint8), **options)
    kl.write(path, kl.image.gaussian(picture, 0, dtype="float32"))
    assert_array_equal(tifffile.imread(path), 51)
    assert kl.read(path).image.range == 255
    assert_array_equal(kl.image.add(picture, kl.read(path)).get(), 102)
    for dtype in ("float32", "float64"):
        assert kl.read(path, dtype).image.range == 1
        assert_allclose(kl.read(path, dtype).get(), 0.2, rtol=1e-6)


def test_a_mask_is_resized_with_grays_once_it_has_levels(read_tiff, written):
    mask = read_tiff(np.array([[True, False, True, True]]), photometric="minisblack")
    assert written("png", kl.image.resize(kl.image.multiply(mask, 255), (1, 2))).tolist() == [[128, 255]]
