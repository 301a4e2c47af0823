"""`kernlink run` on every device."""

import json

import numpy as np
import pytest
from PIL import Image


def test_add_two(device):
    assert json.loads(device.run("add_two", "1..100", "@size")) == list(range(3, 103))
    assert json.loads(device.run("add_two", "--block", 32, "1..100", "@size")) == list(range(3, 103))


def test_a_kernel_finds_a_device_for_its_language(kernlink, device):
    source = device.command("add_two")[1]
    assert kernlink("run", source, "[1,2,3]", "@size") == "[3, 4, 5]\n"


@pytest.mark.parametrize("shape", [(150, 150, 3), (37, 50), (50, 37, 4)])
def test_negate(device, tmp_path, shape):
    pixels = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    words = "--block", "16x16", "photo.png", "@width", "@height", "@channels", "-o", "negative.png"
    assert device.run("negate", *words) == ""
    np.testing.assert_array_equal(Image.open(tmp_path / "negative.png"), 255 - pixels, strict=True)
    np.testing.assert_array_equal(Image.open(tmp_path / "photo.png"), pixels)


def test_several_results_are_printed_by_name(device):
    text = device.run("several", "--kernel", "scale", "-.5", "[1, -3]", "zeros:2", "zeros:2", "@size")
    assert text == "scaled = [-0.5, 1.5]\nnegated = [-1, 3]\n"


def test_a_null_pointer_has_no_result(device):
    assert device.run("several", "--kernel", "scale", 2, "null", "null", "[5]", 0) == "[5]\n"


def test_a_list_gives_a_vector_and_size_counts_vectors(device):
    words = "--kernel", "shift", "--block", 2, "[[1,2,3,0],[4,5,6,0]]", "[10,-20,0.5]", "@size"
    assert json.loads(device.run("several", *words)) == [[11, -18, 3.5, 2], [14, -15, 6.5, 2]]


def test_complex_numbers_go_to_float2(device, tmp_path):
    np.save(tmp_path / "a.npy", np.array([1 + 2j, -3], ">c16"))
    for values in ("[1+2j,-3]", "a.npy"):
        assert device.run("several", "--kernel", "multiply", values, "1-1j", "@size") == "[3+1j, -3+3j]\n"


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        (["--grid", "2x3x4", "--block", "4x2x1"], [2, 3, 4, 4, 2, 1]),
        (["--threads", "9x4", "--block", "4x2"], [3, 2, 1, 4, 2, 1]),
    ],
)
def test_launch_sizes(device, options, sizes):
    assert json.loads(device.run("several", "--kernel", "geometry", *options, "zeros:6")) == sizes


def test_shared_and_local_memory(device):
    words = "several", "--kernel", "reverse", "--block", 4, "-2..1"
    memory = ["--shared", 16] if device.language == "cuda" else ["local:16"]
    assert device.run(*words, *memory) == "[1, 0, -1, -2]\n"
    if device.language == "opencl":
        assert "local:BYTES" in device.error(2, *words, 16)


def test_a_kernel_with_no_result_still_prints(device):
    assert device.run("several", "--kernel", "greet", "--grid", 1, "--block", 1, -7) == "hello -7\n"


@pytest.mark.parametrize(("precision", "dtype"), [("single", np.float32), ("double", np.float64)])
def test_macros_headers_and_precision(device, tmp_path, precision, dtype):
    if precision == "double" and not device.info["float64"]:
        pytest.skip("the device has no float64")
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/offset.h").write_text("#define OFFSET 100\n")
    options = "-DFLAG", "-I", "headers", "--precision", precision, "--block", 1, "-D", "NUMERATOR=10"
    device.run("settings", *options, "[0.1]", "-o", "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), [dtype(27.75) + dtype(0.1)], strict=True)


def test_size_counts_structs(kernlink, device, tmp_path):
    run, source, *options = device.command("add_two")
    text = source.read_text().replace("mint* values", "struct Pair* values").replace("] +=", "].b +=")
    (tmp_path / source.name).write_text("struct Pair { int a, b; };\n" + text)
    np.save(tmp_path / "a.npy", np.int32([[1, 2], [3, 4]]))
    words = run, source.name, *options, "--block", 4
    assert json.loads(kernlink(*words, "a.npy", "@size")) == [[1, 4], [3, 6]]
    assert ".npy" in kernlink.error(2, *words, "[[1,2],[3,4]]", "@size")


def test_a_compile_error_shows_the_file_and_line(kernlink, device, tmp_path):
    run, source, *options = device.command("add_two")
    (tmp_path / source.name).write_text(source.read_text().replace("+= 2", "+= undeclared"))
    message = kernlink.error(1, run, source.name, *options, "1..3", 3)
    assert f"{source.name}:3" in message or f"{source.name}(3)" in message
    assert "undeclared" in message


def test_the_kernel_must_be_named_where_there_are_several(device):
    message = device.error(2, "several", "1..3")
    assert "scale" in message
    assert "greet" in message


def test_a_missing_source_is_named(kernlink):
    assert "absent.cu" in kernlink.error(1, "run", "absent.cu")


def test_structs_are_laid_out_by_the_compiler(kernlink):
    (kernlink.folder / "k.cu").write_text(
        "struct Term { char power; double weight; float2 shift; };\n"
        "__global__ void k(float* out, Term one, const Term* more, int count) {\n"
        "  out[0] = one.power * one.weight + one.shift.y + more[count - 1].weight; }"
    )
    words = ["run", "k.cu", "--device", "cpu", "--threads", 1, "zeros:1"]
    assert kernlink(*words, "{2, 3, {0, 0.5}}", "[{1, 10}, {1, 20}]", 2).strip() == "[26.5]"
    assert "with a number for each member, but this has `exit(1)`" in kernlink.error(
        2, *words, "{exit(1)}", "null", 0
    )
    assert "does not fit `Term`" in kernlink.error(2, *words, "{1, 2, 3, 4, 5}", "null", 0)
    assert "does not fit `Term`" in kernlink.error(2, *words, "{300}", "null", 0)
    assert "does not fit `Term`" in kernlink.error(2, *words, "{1.5}", "null", 0)


def test_textures_surfaces_and_accesses(kernlink):
    (kernlink.folder / "k.cu").write_text(
        "__global__ void k(cudaTextureObject_t in, cudaSurfaceObject_t out, int width) {\n"
        "  surf1Dwrite(tex2D<float>(in, threadIdx.x + 1, 0.5f) + width, out, 4 * threadIdx.x); }\n"
        "__global__ void strided(int* a) { a[16 * threadIdx.x] = 1; }"
    )
    words = ["run", "k.cu", "--device", "cpu", "--grid", 1, "--kernel"]
    printed = kernlink(*words, "k", "--block", 2, "texture:linear,border:[[2,4],[0,0]]", "zeros:2", "@width")
    assert printed.split() == ["[5,", "4]"]
    report = kernlink(*words, "strided", "--block", 32, "--accesses", "zeros:512")
    assert report.startswith("uncoalesced access at k.cu:3: a warp's write to `a` takes 32 sectors")
