"""What goes in and comes out: lists, NumPy arrays, Pillow images and figures, good and bad."""

import io

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

GRID = np.arange(24, dtype=np.int32).reshape(2, 3, 4)
PIXELS = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)


@pytest.mark.parametrize(
    "data",
    [
        [[1, 2], [3, 4]],
        (1.5, True),
        range(3),
        [],
        7,
        2**63,
        [1j],
        np.float16(2),
        GRID.T,
        GRID[::-1, 1:, ::2],
        GRID.astype(">f4"),
        np.broadcast_to(GRID[0, 0], (2, 4)),
        np.frombuffer(b"\0" + GRID.tobytes(), np.int32, offset=1),
        np.zeros((2, 0, 3), bool),
    ],
    ids=lambda data: type(data).__name__,
)
def test_host_data_comes_back_as_numpy_reads_it(cpu, data):
    expected = np.asarray(data)
    got = kl.load(data).copy_to_device().get()
    assert_array_equal(got, expected.astype(expected.dtype.newbyteorder("=")), strict=True)
    assert got.flags.writeable


def test_a_call_on_host_data_gives_host_data_and_keeps_nothing(each_device):
    before, live = GRID.copy(), kl.memory_stats().live_bytes
    assert_array_equal(kl.add(before, [1, 2, 3, 4]), GRID + np.array([1, 2, 3, 4]), strict=True)
    assert type(kl.sum(before)) is np.int64 and kl.sum(before) == 276
    assert_array_equal(before, GRID)
    assert kl.memory_stats().live_bytes == live
    assert isinstance(kl.add(kl.load(before), before), kl.Array)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ([[1, 2], [3]], {}, "ragged"),
        (np.array([1, "a"], object), {}, "object array"),
        ([1, None], {}, "None .* is not a number"),
        (["1"], {}, "'1' .* is not a number"),
        ({"a": 1}, {}, "dict"),
        (None, {}, "None"),
        (["photo.png"], {}, "is not a number"),
        ([2**2000], {}, "2001 bits"),
        ([2**70], {"dtype": "uint64"}, "uint64 cannot hold"),
        ([np.ma.array([1, 2], mask=[0, 1])], {}, "mask"),
        (np.ma.array([1, 2], mask=[0, 1]), {}, "mask"),
        (np.zeros(2, "M8[s]"), {}, "datetime64"),
        (np.zeros(2, np.longdouble), {}, "float128"),
        (np.zeros((1,) * 33), {}, "32"),
        ([300], {"dtype": "uint8"}, "uint8 .*300"),
        ([1.5], {"dtype": int}, r"1\.5"),
        ([np.nan], {"dtype": "int32"}, "nan"),
        ([1j], {"dtype": "float32"}, "float32"),
        ([1], {"dtype": "float33"}, "float33"),
        ([1], {"dtype": 3}, "not an element type"),
        ([1], {"device": "gpu"}, "gpu"),
        ([1], {"device": 0}, "not a device"),
        ([1], {"precision": "half"}, "'single' or 'double'"),
    ],
)
def test_bad_data_is_named(data, options, words):
    with pytest.raises(kl.ArgumentError, match=words):
        kl.load(data, **options)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA", "I;16", "I", "F"])
def test_a_pillow_image_keeps_its_mode_and_values(cpu, mode):
    picture = Image.fromarray(PIXELS)
    picture = (
        Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 250) if mode == "I;16" else picture.convert(mode)
    )
    for dtype in (None, "float64"):
        back = kl.load(picture, dtype).to_pillow()
        assert back.mode == mode or (mode, dtype) == ("I", "float64")
        assert back.mode != mode or back.tobytes() == picture.tobytes()


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr"])
def test_other_modes_become_rgb(mode):
    picture = Image.fromarray(PIXELS[..., :3]).convert(mode)
    assert_array_equal(kl.load(picture).get(), picture.convert("RGB"))


def test_to_pillow_refuses_values_out_of_range_unless_told_to_clip(cpu):
    assert np.asarray(kl.load([[0.5, 2.0]]).to_pillow(clip=True)).tolist() == [[128, 255]]
    with pytest.raises(kl.ArgumentError, match=r"2\.0 is outside"):
        kl.load([[0.5, 2.0]]).to_pillow()


def test_large_integers_in_lists_are_exact():
    for values in ([2**63 + 1, 1], [2**64 - 1, 0], [2**53 + 1, 1.0]):
        assert kl.load(values, "uint64").tolist() == values
    assert kl.load([10**30, 0.5], "f8").tolist() == [1e30, 0.5] and kl.DType("float") == "float64"


def test_a_list_of_pictures_is_their_colours():
    assert kl.load([Image.new("P", (1, 1), (255, 0, 0))]).tolist() == [[[[255, 0, 0]]]]


def test_wide_integers_do_not_turn_black(tmp_path):
    kl.write(tmp_path / "a.png", Image.fromarray(np.int32([[32768, 65535]])))
    assert kl.read(tmp_path / "a.png").tolist() == [[32768, 65535]]
    assert np.asarray(kl.load([[0, 128, 70000]]).to_pillow()).tolist() == [[0, 128, 70000]]
    assert np.asarray(kl.image.add(Image.fromarray(np.int32([[-5, 70000]])), 1)).tolist() == [[-4, 70001]]
    with pytest.raises(kl.ArgumentError, match=r"all black.*as_image"):
        kl.as_image([[0, 128, 255]]).to_pillow()


def test_a_figure_loads_as_an_image():
    from matplotlib.figure import Figure

    image = kl.load(Figure(figsize=(2, 1), dpi=50, facecolor="red"))
    assert image.shape == (50, 100, 4) and image.image.alpha
    assert image.get()[3, 3].tolist() == [255, 0, 0, 255]


def test_only_images_show_as_pictures(cpu):
    assert_array_equal(Image.open(io.BytesIO(kl.as_image(PIXELS)._repr_png_())), PIXELS)
    assert Image.open(io.BytesIO(kl.as_image(kl.ones((10, 5000)))._repr_png_())).size == (1667, 4)
    assert kl.load(PIXELS)._repr_png_() is None


def test_files_take_paths_and_host_data(tmp_path):
    kl.write(tmp_path / "é.png", Image.fromarray(PIXELS))
    assert_array_equal(kl.read(str(tmp_path / "é.png")).get(), PIXELS)
    with pytest.raises(OSError, match=r"missing\.png"):
        kl.read(tmp_path / "missing.png")
