"""`kernlink render`."""

import numpy as np
import pytest
import tifffile
from PIL import Image

RAW = ["render", "ct.raw", "--shape", "4x6x6", "--dtype", "int16", "--size", "6"]
# A pixel for each voxel of a page.
FROM_ABOVE = ["--elevation", 90, "--fov", 0, "--zoom", np.linalg.norm([4, 6, 6]) / 6, "--mode", "maximum"]


@pytest.fixture
def volume(tmp_path):
    values = np.random.default_rng(0).integers(-200, 55, (4, 6, 6), np.int16)
    values.tofile(tmp_path / "ct.raw")
    return values


def test_a_turntable(kernlink, volume):
    kernlink(
        *RAW, *FROM_ABOVE, "--azimuth", 0, "--window", "-200,55", "--frames", 4, "-o", "turn/{frame}.png"
    )
    frames = sorted((kernlink.folder / "turn").iterdir())
    assert [frame.name for frame in frames] == ["000.png", "001.png", "002.png", "003.png"]
    for quarters, frame in enumerate(frames):
        assert np.array_equal(np.asarray(Image.open(frame))[..., 0], np.rot90(volume.max(0) + 200, -quarters))


def test_a_channel_is_picked(kernlink):
    stack = np.random.default_rng(0).integers(0, 256, (4, 2, 6, 6), np.uint8)
    tifffile.imwrite(kernlink.folder / "a.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    words = [
        "render",
        "a.tif",
        "--size",
        6,
        *FROM_ABOVE,
        "--azimuth",
        0,
        "--window",
        "0,255",
        "-o",
        "out.png",
    ]
    assert "--channel, from 0 to 1" in kernlink.error(2, *words)
    assert "from 0 to 1" in kernlink.error(2, *words, "--channel", 2)
    kernlink(*words, "--channel", 1)
    assert np.array_equal(np.asarray(Image.open(kernlink.folder / "out.png"))[..., 0], stack[:, 1].max(0))


def test_a_transfer_function_from_a_file(kernlink, volume):
    (kernlink.folder / "blue.csv").write_text("red;green;blue;opacity\n0;0;0,2;1\n0;0;0,2;1\n")
    kernlink(*RAW, *FROM_ABOVE, "--transfer", "blue.csv", "-o", "out.png")
    assert Image.open(kernlink.folder / "out.png").getpixel((3, 3)) == (0, 0, 51)


@pytest.mark.parametrize(
    ("status", "words", "message"),
    [
        (2, ["--frames", 3, "-o", "out.png"], "{frame}"),
        (2, ["--window", "5", "-o", "out.png"], "--window takes 2 numbers"),
        (1, ["--offset", 2, "-o", "out.png"], "takes 288 bytes, but the file has 286"),
        (2, ["--mode", "best", "-o", "out.png"], "composite"),
    ],
)
def test_refusals(kernlink, volume, status, words, message):
    assert message in kernlink.error(status, *RAW, *words)
    assert not (kernlink.folder / "out.png").exists()


def test_the_size_has_its_width_first(kernlink, volume):
    kernlink(*RAW[:-1], "8x5", "-o", "out.png")
    assert Image.open(kernlink.folder / "out.png").size == (8, 5)
