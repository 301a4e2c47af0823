"""Tables of objects, statements, and the options for writing, in `kernlink eval`."""

import io

import numpy as np
import pandas as pd
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

JOB = "mask = scan > 5; labels = image.label(mask); image.measure(labels, scan, ['label', 'area', 'mean'])"


def scan_with(count):
    scan = np.zeros((8, 20), "uint16")
    for index in range(count):
        scan[2:5, 4 * index : 4 * index + 2] = 10 * (index + 1)
    return scan


def test_a_folder_becomes_one_table(kernlink, tmp_path):
    tifffile.imwrite(tmp_path / "=1+1.tif", scan_with(1), compression="zlib")
    tifffile.imwrite(
        tmp_path / "a,b.tif", scan_with(2), imagej=True, resolution=(2, 2), metadata={"unit": "um"}
    )
    tifffile.imwrite(tmp_path / "empty.tif", scan_with(0))
    tifffile.imwrite(
        tmp_path / "odd.tif", scan_with(1), imagej=True, resolution=(1, 1), metadata={"unit": "@A1"}
    )
    (tmp_path / "bad.tif").write_bytes(b"II*\0")
    result = kernlink.attempt("eval", JOB, "scan=*.tif", "-o", "all.csv")
    assert result.returncode == 1 and "bad.tif" in result.stderr and "1 of 5 files failed" in result.stderr
    assert "different units" in result.stderr
    assert pd.read_csv(tmp_path / "all.csv").to_dict("list") == {
        "file": ["./=1+1.tif", "a,b.tif", "a,b.tif", "odd.tif"],
        "label": [1, 1, 2, 1],
        "area": [6, 1.5, 1.5, 6],
        "mean": [10, 10, 20, 10],
        "unit": ["px", "µm", "µm", "'@A1"],
    }


def test_a_column_that_only_some_files_have_is_nan_in_the_others(kernlink, tmp_path):
    np.save(tmp_path / "a.npy", scan_with(1))
    np.save(tmp_path / "b.npy", scan_with(1)[None])
    printed = kernlink("eval", "image.measure(x, properties='centroid')", "x=*.npy")
    assert printed == "file,centroid_y,centroid_x,centroid_z,unit\na.npy,3,0.5,nan,px\nb.npy,3,0.5,0,px\n"


def test_one_files_table_is_printed_or_written_or_indexed(kernlink, tmp_path):
    np.save(tmp_path / "a.npy", scan_with(2))
    printed = kernlink("eval", JOB, "scan=a.npy")
    assert pd.read_csv(io.StringIO(printed))["mean"].tolist() == [10, 20]
    kernlink("eval", JOB, "scan=*.npy", "-o", "tables/{name}.csv")
    assert (tmp_path / "tables/a.csv").read_text() == printed
    assert kernlink("eval", "t = image.measure(scan); sum(t.area) + t['label'][1]", "scan=a.npy") == "32\n"
    assert "written as a .csv" in kernlink.error(1, "eval", JOB, "scan=a.npy", "-o", "table.png")


def test_a_statement_needs_a_name(kernlink):
    assert kernlink("eval", "a = 2 ;a=a*a; b = a == 4; a + b") == "5\n"
    assert "NAME = EXPRESSION" in kernlink.error(2, "eval", "1 == 1; 2")
    assert kernlink.error(2, "eval", "a = 1; a + c").endswith("\n  a = 1; a + c\n             ^\n")


def test_each_file_keeps_its_format_with_the_compression_and_quality_given(kernlink, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (40, 50), "uint8")
    Image.fromarray(pixels).save(tmp_path / "{ext}.tif")
    Image.fromarray(pixels).save(tmp_path / "b.jpg")
    kernlink("eval", "x", "x=*.{tif,jpg}", "-o", "out/{name}.{ext}", "--compression", "LZW", "--quality", 30)
    with Image.open(tmp_path / "out/{ext}.tif") as written:
        assert written.info["compression"] == "tiff_lzw"
        assert_array_equal(written, pixels)
    Image.fromarray(pixels).save(tmp_path / "coarse.jpeg", quality=30)
    with Image.open(tmp_path / "out/b.jpg") as written, Image.open(tmp_path / "coarse.jpeg") as coarse:
        assert written.quantization == coarse.quantization
