"""The arguments of `kernlink run`, and how results are printed."""

import json

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("dtype", "literal", "printed"),
    [
        ("int32", "[ +1, -2, 0x10, 1e3, ]", "[1, -2, 16, 1000]"),
        ("int32", "[[1,2],[3,4]]", "[[1, 2],\n [3, 4]]"),
        ("int32", "-3..-1", "[-3, -2, -1]"),
        ("int32", "5..5", "[5]"),
        ("int32", "zeros:2x1x2", "[[[0, 0]],\n [[0, 0]]]"),
        ("int32", "[]", "[]"),
        ("int64", "[9007199254740993, 1.0]", "[9007199254740993, 1]"),
        ("int64", "9223372036854775806..9223372036854775807", "[9223372036854775806, 9223372036854775807]"),
        ("uint64", "[18446744073709551615]", "[18446744073709551615]"),
        ("float32", "[0.1, .5, -inf, -nan, 1e-20]", "[0.1, 0.5, -inf, nan, 1e-20]"),
        ("float64", "[0.30000000000000004]", "[0.30000000000000004]"),
        ("bool", "[true, false, 1]", "[true, false, true]"),
    ],
)
def test_literals_take_the_parameters_type(one_device, dtype, literal, printed):
    assert one_device.run(*one_device.keep(literal, dtype=dtype)) == printed + "\n"


def test_a_long_range_is_whole(one_device):
    printed = one_device.run(*one_device.keep("-5..200000", dtype="int32"))
    assert json.loads(printed) == list(range(-5, 200001))


@pytest.mark.parametrize(
    ("literal", "cause"),
    [
        ("[1,256]", "uint8 cannot hold the value 256"),
        ("[1.5]", "uint8 cannot hold the value 1.5"),
        ("[1-2j]", "uint8 cannot hold the value 1-2j"),
        ("1..1000", "uint8 cannot hold the value 1000"),
        ("3..1", "counts up"),
        ("-9223372036854775808..9223372036854775807", "too long"),
        ("[[1,2],[3]]", "2 and 1"),
        ("[1,[2]]", "not both"),
        ("[[1],2]", "not both"),
        ("[1 2]", "comma is missing"),
        ("[1,,2]", "number is missing"),
        ("[1,two]", "`two` is not a number"),
        ("[1,2", "closing"),
        ("[1]]", "follows the end"),
        pytest.param("[" * 5000 + "]" * 5000, "32 deep", id="deep"),
        ("zeros:4x", "not a shape"),
        ("zeros:-1x-1", "not a shape"),
        ("zeros:4294967296x4294967296", "too large"),
        ("7", "takes an array"),
        ("@size", "takes an array"),
    ],
)
def test_a_bad_array_names_its_parameter_and_the_cause(one_device, literal, cause):
    message = one_device.error(2, *one_device.keep(literal, dtype="uint8"))
    assert "argument 1 (`data`)" in message
    assert cause in message


@pytest.mark.parametrize(
    ("words", "causes"),
    [
        (["add_two", "1..3"], ["values", "length", "takes 2 arguments, not 1"]),
        (["add_two", "1..3", "1.5"], ["length", "1.5"]),
        (["add_two", "1..3", "1,5"], ["length", "takes a number"]),
        (["add_two", "1..3", "@length"], ["@length", "@size"]),
        (["keep", "-D", "T=int*", "1..3"], ["`data`", "cannot be given"]),
        (["several", "--kernel", "greet", "@size"], ["first array", "none"]),
        (["several", "--kernel", "shift", "zeros:1x4", "[1,2]", "1"], ["`by`", "list of 3 numbers"]),
    ],
)
def test_arguments_must_fit_the_parameters(one_device, words, causes):
    message = one_device.error(2, *words)
    for cause in causes:
        assert cause in message


@pytest.mark.parametrize(
    ("shape", "properties"),
    [("7", [7, 1, 1, 7]), ("4x3", [3, 4, 1, 12]), ("4x5x3", [5, 4, 3, 60]), ("2x5x6", [6, 5, 1, 60])],
)
def test_properties_describe_the_first_array(one_device, shape, properties):
    arguments = "@width", f"zeros:{shape}", "zeros:4", "@height", "@channels", "@size"
    printed = one_device.run("several", "--kernel", "properties", "--grid", 1, "--block", 1, *arguments)
    assert json.loads(printed) == properties


@pytest.mark.parametrize("name", ["[1] größe.npy", "1..3.npy", "@2x.npy", "-a.npy"])
def test_a_file_may_have_any_name(one_device, tmp_path, name):
    np.save(tmp_path / name, np.array([4, 5], np.int16))
    assert one_device.run(*one_device.keep("--", name, dtype="int32")) == "[4, 5]\n"


def test_a_negative_number_may_follow_two_dashes(one_device):
    assert one_device.run("add_two", "-2..0", "--", -1) == "[-2, -1, 0]\n"


def test_a_missing_file_is_a_failure(one_device):
    assert "absent.npy: No such file" in one_device.error(1, "add_two", "absent.npy", 1)
