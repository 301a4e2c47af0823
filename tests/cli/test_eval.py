"""`kernlink eval`."""

import csv
import json
import os

import numpy as np
import pytest
import scipy.ndimage
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 20, 30), np.uint8)


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans").mkdir()
    for name, pixels in zip(["a", "b, c", "d"], PIXELS, strict=True):
        Image.fromarray(pixels).save(tmp_path / f"scans/{name}.png")
    return tmp_path / "scans"


def test_a_tophat_on_each_device(kernlink, device, scans):
    words = "image.subtract(img, image.opening(img, 2))", "img=scans/a.png", "-o", "top.png"
    assert kernlink("eval", *words, "--device", device.info["name"]) == ""
    expected = scipy.ndimage.white_tophat(PIXELS[0], 5, mode="nearest")
    np.testing.assert_array_equal(Image.open(scans / "../top.png"), expected)


@pytest.mark.parametrize(
    "expression",
    [
        "-x ** 2 + 7 // 2 % 2 - (x >> 1 | 8)",
        "x[::-1, None, 1:][..., 0].T * 1.5e0",
        "where((x > 1) & (x != 4), x, -1)",
        "clip(x, max=4).astype(float32) / [1, 2, 4]",
        "sum(flip(reshape(x, (3, -1)), axis=0)[0]) + x.shape[1] * x.size",
        "linspace(0, 1, num=3) * arange(1, 4) + 2 ** -1.0",
        "concat([x, x[:1, [2, 0, 1]]]).sum(axis=1) @ stack((x[0], x[x > 3]), 1)",
        "sort(-x, axis=None).cumsum() + nonzero(x % 2)[1].max() + histogram(x, 3)[0][-1]",
        "x.reshape(3, 2).transpose(1, 0)[nonzero(x > 2)] + (x * 1j).imag.ravel()[2:] + linalg.svd(eye(4)).S",
        "maximum.accumulate(x % 4, 1) + add.reduce(x)[newaxis] + einsum('ij,kj->j', x, x).astype(int)",
        "unique(x // 2, return_counts=True)[1] + percentile(x, 50) + tile(x, (1, 2)).flatten()[:4]",
        "round(linalg.solve(x @ x.mT, [78, 186]) + linalg.svd(eye(2))[1]) + 0",
    ],
)
def test_it_means_what_python_does(kernlink, expression):
    expected = eval(expression, vars(np) | {"x": np.array([[1, 2, 3], [4, 5, 6]])})
    printed = kernlink("eval", expression, "x=[[1,2,3],[4,5,6]]", "--device", "cpu")
    np.testing.assert_array_equal(json.loads(printed), expected)


def test_sparse_arrays_generators_folds_and_several_results(kernlink):
    def value(expression):
        return kernlink("eval", expression, "x=[[0,2],[3,0]]", "--device", "cpu")

    assert json.loads(value("sparse.load(x).T @ sparse.load([5], [1], [0, 1, 1], (2, 2))")) == [
        [0, 0],
        [0, 10],
    ]
    assert value("random.default_rng(0).integers(256, size=1, dtype=uint8)") == f"[{0x66}]\n"
    assert value("fold_list('a + b', 0, x)") == "[0, 0, 2, 5]\n"
    assert value("nonzero(x)") == "[0, 1]\n[1, 0]\n"


def test_keywords_words_and_a_variable_called_image(kernlink, tmp_path):
    (tmp_path / "k.csv").write_text("1;0;-1\n")
    expression = "image.convolve(image.reshape((1, -1)), k, padding='wrap', dtype=int8) * t"
    assert kernlink("eval", expression, "image=1..4", "k=k.csv", "t=2") == "[[-4, 4, 4, -4]]\n"


@pytest.mark.parametrize(
    ("expression", "words", "marked"),
    [
        ("1 + erode(x, 1)", "there is `image.erode`", "erode"),
        ("image.erod(x, 1)", "no function `image.erod`", "image.erod"),
        ("image.erode(x, size=1)", "no parameter `size`", "image"),
        ("x + y", "`y` has no value", "y"),
        ("sqrt(x", "`,` or `)` is missing", ""),
        ("x * * 2", "a value is missing", "* 2"),
        ("1 < x < 3", "do not chain", "< 3"),
        ("2 * (x + [1, 2, 3])", "shapes", "+ [1"),
        ("abs(image.erode(x, -1))", "radius must be", "image"),
        ("x[5]", "outside", "[5]"),
        ("(" * 300 + "x", "limit of 200", "((("),
        ("x" + "**x" * 300, "limit of 200", "x**x"),
    ],
    ids=lambda text: text[:20],
)
def test_an_error_points_at_its_place(kernlink, expression, words, marked):
    problem, shown, mark = kernlink.error(2, "eval", expression, "x=[1,2]").splitlines()
    assert words in problem and shown[len(mark) - 1 :].startswith(marked)


def test_the_list_has_the_functions(kernlink):
    listing = kernlink("eval", "--list")
    assert all(
        name in listing for name in ("hypot(a, b)", "image.gaussian(image, sigma,", "einsum(*operands,")
    )


def test_many_files_and_a_bad_one(kernlink, scans):
    (scans / "b.png").write_bytes(b"not a picture")
    result = kernlink.attempt("eval", "image.negate(img)", "img=scans/*.png", "-o", "clean/{name}.tif")
    assert (
        result.returncode == 1 and "scans/b.png" in result.stderr and "1 of 4 files failed" in result.stderr
    )
    for name, pixels in zip(["a", "b, c", "d"], PIXELS, strict=True):
        np.testing.assert_array_equal(Image.open(scans / f"../clean/{name}.tif"), 255 - pixels)


def test_a_number_from_each_file_is_a_row(kernlink, scans):
    printed = kernlink("eval", "sum(img)", "img=scans/*.png")
    rows = [
        [f"scans/{name}.png", str(pixels.sum())]
        for name, pixels in zip(["a", "b, c", "d"], PIXELS, strict=True)
    ]
    assert list(csv.reader(printed.splitlines())) == [["file", "value"], *rows]
    (scans / "a.png").rename(scans / "../=1+1.png")
    kernlink("eval", "img.size", "img=*.png", "-o", "sizes.csv")
    assert (scans / "../sizes.csv").read_text() == "file,value\n./=1+1.png,600\n"


def test_two_patterns_pair_by_name(kernlink, scans):
    np.save(scans / "d.npy", PIXELS[2])
    result = kernlink.attempt("eval", "sum(a == b)", "a=scans/[ad].png", "b=scans/*.npy")
    assert result.stdout == "file,value\nscans/d.png,600\n" and "0 files called a" in result.stderr


def test_mistakes_that_would_lose_files_are_refused_first(kernlink, scans):
    np.save(scans / "a.npy", PIXELS[0])
    assert "both be written" in kernlink.error(2, "eval", "x", "x=scans/a.*", "-o", "out/{name}.png")
    assert "{name}" in kernlink.error(2, "eval", "x", "x=scans/*.png", "-o", "out.png")
    (scans / "t.csv").write_text("1")
    assert "replace the input" in kernlink.error(2, "eval", "sum(x)", "x=scans/*.csv", "-o", "scans/t.csv")
    assert "no file matches" in kernlink.error(1, "eval", "x", "x=none/*.png")
    assert "name each depth" in kernlink.error(2, "eval", "x.size", "x=**/*.png")
    assert "needs quotes" in kernlink.error(2, "eval", "x", "x=scans/a.png", "scans/d.png")
    assert sorted(os.listdir(scans.parent)) == ["scans"]


def test_a_pattern_takes_the_depths_that_it_names(kernlink, scans):
    (scans / "deeper").mkdir()
    Image.fromarray(PIXELS[0]).save(scans / "deeper/z.png")
    rows = kernlink("eval", "x.size", "x=scans/{,*/}*.png").splitlines()
    assert len(rows) == 5 and f"scans/deeper/z.png,{PIXELS[0].size}" in rows


def test_a_terminal_gets_a_progress_bar(kernlink, scans):
    assert "##] 3/3" in kernlink.on_terminal("eval", "x.size", "x=scans/*.png")


@pytest.mark.parametrize("cache", ["cache", "x.npy/unwritable"])
def test_kernels_that_are_compiled_ahead_are_compiled_once(kernlink, one_device, tmp_path, cache):
    values, weights = PIXELS[0].astype("float32"), PIXELS[1, :5, :5].astype("float32")
    np.save(tmp_path / "x.npy", values), np.save(tmp_path / "k.npy", weights)
    words = "eval", "image.convolve(x, k, method='fft')", "x=x.npy", "k=k.npy", "-o", "y.npy"
    settings = {"KERNLINK_TRACE": "1", "KERNLINK_CACHE_DIR": str(tmp_path / cache)}
    trace = kernlink.attempt(*words, "--device", one_device.info["name"], **settings).stderr
    assert trace.count("compile convolve") == trace.count("load convolve") == 3, trace
    expected = scipy.ndimage.convolve(values, weights, mode="nearest")
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), expected, rtol=1e-5)
