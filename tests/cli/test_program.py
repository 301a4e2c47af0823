"""Help, usage errors and `kernlink info`."""

import json
import re

import pytest


def test_version(kernlink):
    version = json.loads(kernlink("info", "--json"))["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert kernlink("--version") == f"kernlink {version}\n"


@pytest.mark.parametrize(
    ("command", "words"),
    [([], ["info", "run"]), (["info"], ["--json"]), (["run"], ["--block", "zeros:4x5", "@size", "local:"])],
)
def test_help_has_examples(kernlink, command, words):
    text = kernlink(*command, "--help")
    for word in [*words, "Examples:", "--device"]:
        assert word in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "a command is needed"),
        (["launch"], "launch"),
        (["info", "--jason"], "--jason"),
        (["info", "--device", "abacus"], "abacus"),
        (["run"], "kernlink run --help"),
        (["run", "a.cu", "--blok", "4"], "--blok"),
        (["run", "a.cu", "--block", "16,16"], "16x16"),
        (["run", "a.cu", "--grid", "1x1x1x1"], "one to three sizes"),
        (["run", "a.cu", "--grid", "1", "--threads", "1"], "excludes"),
        (["run", "a.cu", "--shared", "-4"], "number of bytes"),
        (["run", "a.cu", "--precision", "half"], "single or double"),
        (["run", "a.cu", "--dtype", "nibble"], "nibble"),
    ],
)
def test_wrong_usage_has_status_2(kernlink, words, cause):
    assert cause in kernlink.error(2, *words)


def test_each_kind_of_device_is_present_or_explained(kernlink):
    listing = json.loads(kernlink("info", "--json"))
    present = {device["name"].split(":")[0] for device in listing["devices"]}
    absent = {device["name"]: device["reason"] for device in listing["absent_devices"]}
    assert sorted([*present, *absent]) == ["cpu", "cuda", "opencl"]
    assert listing["default"] in [device["name"] for device in listing["devices"]]
    text = kernlink("info")
    assert f"{listing['default']} (default)" in text
    for name, reason in absent.items():
        assert reason
        assert f"{name} is absent: {reason}" in text


def test_one_device_is_shown_with_its_properties(kernlink, device):
    name = device.info["name"]
    for words in (["info", "--json", "--device", name], ["--device", name, "info", "--json"]):
        (shown,) = json.loads(kernlink(*words))["devices"]
        assert shown["name"] == name
    assert min(shown["memory_bytes"], shown["compute_units"], *shown["max_block"]) > 0
    assert shown["model"] in kernlink("info", "--device", name)


def test_the_environment_chooses_the_default(kernlink, device):
    name = device.info["name"]
    assert json.loads(kernlink("info", "--json", KERNLINK_DEVICE=name))["default"] == name


def test_an_absent_device_is_a_failure(kernlink):
    assert "cuda:99" in kernlink.error(1, "info", "--device", "cuda:99")


def test_devices_are_listed_although_the_default_is_absent(kernlink):
    result = kernlink.attempt("info", "--json", KERNLINK_DEVICE="cuda:99")
    listing = json.loads(result.stdout)
    assert (result.returncode, listing["default"]) == (1, None)
    assert listing["devices"]
    assert "cuda:99" in result.stderr


def test_output_that_cannot_be_written_is_a_failure(kernlink):
    with open("/dev/full", "w") as full:
        result = kernlink.attempt("info", stdout=full)
    assert result.returncode == 1
    assert "No space left" in result.stderr
