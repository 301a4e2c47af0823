"""Fixtures that drive the program named by KERNLINK_PROGRAM."""

import contextlib
import functools
import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("KERNLINK_PROGRAM") or ROOT / "build/bin/kernlink").resolve()
DATA = Path(os.environ.get("KERNLINK_TEST_DATA") or ROOT / "../shared/data").resolve()
KERNELS = Path(__file__).resolve().parent / "kernels"


@functools.cache
def devices():
    listing = subprocess.run([PROGRAM, "info", "--json"], capture_output=True, check=True, timeout=60)
    return json.loads(listing.stdout)["devices"]


class Program:
    """Runs the program in a folder of its own."""

    path = PROGRAM

    def __init__(self, folder, cache):
        self.folder = folder
        self.environment = {**os.environ, "KERNLINK_CACHE_DIR": str(cache)}
        self.environment.pop("KERNLINK_TRACE", None)

    def attempt(self, *words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=120, **variables):
        return subprocess.run(
            [PROGRAM, *map(str, words)],
            cwd=self.folder,
            env=self.environment | variables,
            stdout=stdout,
            stderr=stderr,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )

    def __call__(self, *words, **variables):
        """The output of a run that must succeed without a message."""
        result = self.attempt(*words, **variables)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def error(self, status, *words, **variables):
        """The message of a run that must fail with `status` and no output."""
        result = self.attempt(*words, **variables)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        return result.stderr

    def on_terminal(self, *words, **variables):
        """All that a run, which must succeed, shows where its messages go to a terminal."""
        screen, terminal = pty.openpty()
        status = self.attempt(*words, stderr=terminal, **variables).returncode
        os.close(terminal)
        shown = b""
        # A terminal hands its text over in pieces, and Linux marks the end with an error.
        with contextlib.suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        assert status == 0, shown
        return shown.decode()


class Device:
    """Runs the kernels of kernels/ on one device, in its language."""

    def __init__(self, program, info):
        self.program = program
        self.info = info
        self.language = info["language"]

    def command(self, source):
        extension = {"cuda": ".cu", "opencl": ".cl"}[self.language]
        return "run", (KERNELS / source).with_suffix(extension), "--device", self.info["name"]

    def run(self, source, *words):
        return self.program(*self.command(source), *words)

    def error(self, status, source, *words):
        return self.program.error(status, *self.command(source), *words)

    def keep(self, *arguments, dtype):
        """The words that pass one array through a kernel that changes nothing."""
        names = {"bool": "bool", "uint8": "unsigned char", "uint16": "unsigned short", "int32": "int"}
        names |= {"int64": "long", "uint64": "unsigned long", "float32": "float", "float64": "double"}
        return "keep", "--threads", 1, "-D", f"T={names.get(str(dtype), dtype)}", *arguments

    def convert(self, source, target, *options, dtype="uint8"):
        self.run(*self.keep(source, "-o", target, *options, dtype=dtype))
        return self.program.folder / target

    def read(self, source, dtype="uint8"):
        return np.load(self.convert(source, "read.npy", dtype=dtype))


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", devices(), ids=lambda info: info["name"], indirect=True)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def kernlink(tmp_path, cache):
    return Program(tmp_path, cache)


@pytest.fixture
def device(request, kernlink):
    """Each device in turn."""
    return Device(kernlink, request.param)


@pytest.fixture
def one_device(kernlink):
    """For what no device affects: `cpu` where there is one, since it starts fastest."""
    return Device(kernlink, min(devices(), key=lambda info: info["name"] != "cpu"))


@pytest.fixture
def public_data():
    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"{name} is not in KERNLINK_TEST_DATA")
        return DATA / name

    return find
