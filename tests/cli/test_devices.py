"""Batches that several devices share, and the bar of a long job."""

import json
import re

import numpy as np
import pytest

TWO = {"POCL_DEVICES": "pthread pthread"}


def used(trace):
    return set(re.findall(r"(cpu|cuda:\d+|opencl:[\d.]+) .* launch", trace))


@pytest.fixture
def names(kernlink):
    devices = json.loads(kernlink("info", "--json", **TWO))["devices"]
    cards = {each["model"] for each in devices if each["name"].startswith("cuda")}
    found = {
        each["name"] for each in devices if each["name"].startswith("cuda") or each["model"] not in cards
    }
    if len(found) < 3:
        pytest.skip("PoCL is absent")
    return found


def test_eval_shares_files(kernlink, names, tmp_path):
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "dark.npy", np.arange(5.0))
    for index in range(9):
        np.save(tmp_path / f"in/{index}.npy", np.full(5, index * 10.0))
    words = ("eval", "sum(x - dark + arange(5))", "x=in/*.npy", "dark=dark.npy", "--device")
    done = kernlink.attempt(*words, "all", KERNLINK_TRACE="1", **TWO)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["file,value", *(f"in/{index}.npy,{index * 50}" for index in range(9))]
    assert used(done.stderr) == names
    pair = sorted(names)[:2]
    assert used(kernlink.attempt(*words, ",".join(pair), KERNLINK_TRACE="1", **TWO).stderr) == set(pair)
    assert kernlink("eval", "sum(dark)", "dark=dark.npy", "--device", "ALL", **TWO).strip() == "10"


def test_price_shares_rows(kernlink, names, tmp_path):
    rows = [
        f"{'american' if index % 3 else 'european'},put,{80 + index},100,1,0.05,{-1 if index == 37 else 0.2}"
        for index in range(60)
    ]
    (tmp_path / "book.csv").write_text("\n".join(["contract,type,spot,strike,expiry,rate,volatility", *rows]))
    words = ("price", "book.csv", "--outputs", "delta,value", "--steps", 63, "--json", "--device")
    alone, shared = (
        kernlink.attempt(*words, "cpu"),
        kernlink.attempt(*words, "all", KERNLINK_TRACE="1", **TWO),
    )
    for got, expected in zip(json.loads(shared.stdout), json.loads(alone.stdout), strict=True):
        close = {
            name: expected[name] and pytest.approx(expected[name], rel=1e-9) for name in ("value", "delta")
        }
        assert got == expected | close
    assert shared.returncode == 1 and "line 39, column 7: `volatility`" in shared.stderr
    assert used(shared.stderr) == names


def test_other_commands_take_one_device(kernlink):
    assert "only eval and price" in kernlink.error(2, "info", "--device", "all")
    assert "not a device's name" in kernlink.error(2, "eval", "1", "--device", "cpu,")


def test_a_long_job_draws_a_bar_on_a_terminal_alone(kernlink, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(1 << 18, "float32"))
    words, limit = ("eval", "x * 3", "x=x.npy", "-o", "y.npy"), {"KERNLINK_MEMORY_LIMIT": str(1 << 18)}
    kernlink(*words, **limit)
    assert (np.load(tmp_path / "y.npy") == 3).all()
    shown = kernlink.on_terminal(*words, **limit)
    assert re.search(r"\r\[#+\.+\] \d+/\d+", shown) and shown.endswith("\r\033[K")
