"""bench/everyday has an entry for every operation, and checks what it times."""

import re
import sys
from pathlib import Path

import kernlink as kl
import numpy as np
import pytest
from samples import FULL

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from everyday import commands
from everyday.calls import CALLS, calls_of
from everyday.drawn import Drawn
from everyday.measure import growth, measure

pytestmark = pytest.mark.filterwarnings("ignore")

# These compute nothing on arrays, or have rows in the main benchmark or among the commands.
NOT_TIMED = {
    "devices and settings": """absent_devices available cache_info clear_cache default_device devices
        evaluate explain fuse get_array_module get_printoptions geterr kernel_names kernel_source
        kernel_stats memory_stats printoptions routines set_default_device set_memory_limit set_printoptions
        set_progress_callback seterr synchronize trim version random.default_rng random.get_state
        random.seed random.set_state Generator.spawn""",
    "types and shapes": """as_image broadcast_shapes can_cast image.like iscomplexobj isdtype isrealobj
        isscalar issubdtype iterable may_share_memory ndim promote_types result_type shape shares_memory
        size view_as""",
    "transfers": "allocate asnumpy borrow from_dlpack frombuffer fromiter load ndenumerate sparse.load",
    "files and text": """array2string fromfile genfromtxt loadtxt read read_volume save savetxt savez
        savez_compressed write""",
    "in the main benchmark": "render_volume",
}
AREAS = {"": kl, "Generator.": kl.random.Generator}
AREAS |= {f"{name}.": getattr(kl, name) for name in ("fft", "finance", "image", "linalg", "random", "sparse")}


def operations():
    """Each function by its name, apart from classes and types."""
    found = {area + name: getattr(owner, name) for area, owner in AREAS.items() for name in dir(owner)}
    is_public = re.compile(r"(\w+\.)?[a-z]").match
    return {
        name: each
        for name, each in found.items()
        if is_public(name) and "._" not in name and callable(each) and not isinstance(each, type | kl.DType)
    }


def operations_with_no_entry(calls):
    text = " ".join(call.text for call in calls)
    # A method and the older random functions stand for the functions of the same names.
    methods = re.findall(r"(?:\b[abx]|\)|rng)\.(\w+)\(", text)
    named = {*re.findall(r"np\.([\w.]+)", text), *re.findall(r"np\.(?:lib\.\w+\.)?(\w+)", text)}
    named |= {area + name for name in methods for area in ("", "Generator.", "random.")}
    named |= {name for names in NOT_TIMED.values() for name in names.split()}
    known = operations()
    timed = {id(known[name]) for name in named if name in known}
    return sorted(name for name, each in known.items() if id(each) not in timed)


def test_every_operation_has_an_entry():
    assert operations_with_no_entry(CALLS) == []
    assert operations_with_no_entry([call for call in CALLS if "cbrt" not in call.text]) == ["cbrt"]


@pytest.mark.parametrize("number", range(0, len(CALLS), 1 if FULL else 67))
def test_a_call_is_checked_and_timed(cpu, number):
    row = measure(CALLS[number], Drawn([0, number], 100_000), ["numpy"])
    assert 0 < row.ratio < np.inf
    assert CALLS[number].text in str(row)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a * 1.01 | peer a", "Not equal"),
        ("a.sum(0, keepdims=True) | peer a.sum(0)", "shape"),
        ("rng.normal(0, 2, n) | peer rng.normal(0, 1, n)", "distributions differ"),
    ],
)
def test_a_call_that_differs_from_its_peers_is_refused(cpu, line, message):
    with pytest.raises(AssertionError, match=message):
        measure(calls_of("", line)[0], Drawn([0, 0], 1000), ["numpy"])


def test_growth_counts_the_memory_that_a_call_takes_on_the_way(cpu):
    def extra_for(line):
        return float(growth(calls_of("", line)[0], [0, 0], 1 << 22).remark)

    assert extra_for("x + x") < 0.2
    assert extra_for("np.sort(x)[:5].copy()") > 0.8


def test_cxx_times_the_calls_that_it_can_spell(cpu):
    def ratio_of(line):
        return measure(calls_of("", line)[0], Drawn([0, 1], 1000), ["numpy"], "c++").ratio

    assert ratio_of("np.concatenate(pieces).sum() + a") > 0
    assert np.isnan(ratio_of("np.copyto(b, a)"))


@pytest.mark.parametrize("number", range(0, len(commands.COMMANDS), 1 if FULL else 8))
def test_a_command_writes_what_its_peer_does(number):
    assert commands.measure(commands.COMMANDS[number], Drawn([0, number], 20_000), "cpu").ratio > 0
