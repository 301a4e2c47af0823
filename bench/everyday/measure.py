"""Checks and times one call."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import kernlink as kl
import numpy

from .calls import Call
from .checks import on_host, require_close, require_right
from .drawn import Drawn
from .library import VIEWED, Library, arrays_in

PROGRAMS = Path(os.environ.get("KERNLINK_PROGRAMS", Path(__file__).resolve().parents[2] / "build/bin"))


class Row(NamedTuple):
    ratio: float
    seconds: float
    first_seconds: float
    # The fastest peer, or for growth the memory used.
    remark: str
    description: str
    listed_in: str

    def __str__(self) -> str:
        times = f"{self.seconds * 1e3:9.3f} {self.first_seconds * 1e3:9.0f}"
        return f"{self.ratio:7.2f} {times} {self.remark:6} {self.description}"


def inputs_of(call: Call, drawn: Drawn) -> dict[str, Any]:
    used = dict.fromkeys(compile(call.text, "call", "eval").co_names)
    return {name: getattr(drawn, name) for name in used if name in Drawn.inputs()}


def describe(call: Call, host: dict[str, Any], drawn: Drawn) -> str:
    shapes = {
        key: [len(each)] if isinstance(each, list) else getattr(each, "shape", each)
        for key, each in host.items()
    }
    inputs = " ".join(f"{key}={shape}" for key, shape in shapes.items())
    view = drawn.view if any(key in host for key in VIEWED) else ""
    return f"{call.text}  # {drawn.dtype} {drawn.values} {inputs} {view}".rstrip()


def seconds_in_cxx(call: Call, host: dict[str, Any], drawn: Drawn) -> float:
    """It is NaN for a call that only Python can spell, or that writes to an array."""
    with tempfile.TemporaryDirectory() as folder:

        def spelled(name: str, value: Any) -> list[str]:
            if isinstance(value, list):
                parts = [word for index, each in enumerate(value) for word in spelled(f"{name}{index}", each)]
                return [*parts, f"{name}=[{','.join(f'{name}{index}' for index in range(len(value)))}]"]
            if not isinstance(value, numpy.ndarray):
                return [f"{name}={value}"]
            numpy.save(f"{folder}/{name}.npy", value)
            return [f"{name}={folder}/{name}.npy", f"{name}={name}{drawn.view * (name in VIEWED)}"]

        words = [word for name, value in host.items() for word in spelled(name, value)]
        text = re.sub(r"\bnp\.", "", call.text).replace('"', "'")
        command = [f"{PROGRAMS}/kernlink_everyday", kl.default_device().name, f"{folder}/result.npy", text]
        done = subprocess.run([*command, "rng=random.default_rng(0)", *words], capture_output=True, text=True)
        if done.returncode == 2:
            return float("nan")
        done.check_returncode()
        expected = on_host(Library("kernlink", host, drawn.view).result(call.text))[:1]
        require_close([numpy.load(f"{folder}/result.npy")], expected, call, drawn)
        return float(done.stdout)


def measure(call: Call, drawn: Drawn, peers: list[str], interface: str = "python") -> Row:
    host = inputs_of(call, drawn)
    ours = Library("kernlink", host, drawn.view)
    require_right(ours, call, host, drawn)
    first = ours.first_seconds
    seconds = ours.seconds(call.text) if interface == "python" else seconds_in_cxx(call, host, drawn)
    best, peer = min(
        (Library(name, host, drawn.view).seconds_if_it_can(text), name)
        for name in peers
        if (text := call.spelled_for(name))
    )
    return Row(best / seconds, seconds, first, peer, describe(call, host, drawn), call.listed_in)


def growth(call: Call, seed: list[int], size: int) -> Row:
    """Its `ratio` is how many times the time grows from a tenth of the size. It also says how much device
    memory the call takes beyond its inputs and results, as a multiple of the larger of those."""
    times = []
    for drawn in (Drawn(seed, size // 10), Drawn(seed, size)):
        host = inputs_of(call, drawn)
        ours = Library("kernlink", host, drawn.view)
        times.append(ours.seconds(call.text))
    # Setting the limit starts a new peak.
    kl.set_memory_limit(kl.memory_stats().limit_bytes)
    inputs = kl.memory_stats().live_bytes
    results = sum(each.nbytes for each in arrays_in(ours.result(call.text)))
    extra = max(kl.memory_stats().peak_bytes - inputs - results, 0) / max(inputs, results, 1 << 20)
    return Row(
        times[1] / times[0], times[1], ours.first_seconds, f"{extra:.1f}", describe(call, host, drawn), ""
    )
