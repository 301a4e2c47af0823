"""`add.at` and weighted counts. A CPU adds in order, and a GPU adds exactly, so both repeat their bits."""

import math

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import quick_or_all

pytestmark = [pytest.mark.usefixtures("each_device"), pytest.mark.filterwarnings("ignore::RuntimeWarning")]
COUNT = 9000


def terms_of(kind, dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    terms = rng.normal(size=COUNT)
    if kind in ("wide", "too wide"):
        terms *= (
            2.0 ** rng.integers(-30, 30, COUNT) if kind == "wide" else 2.0 ** rng.integers(-120, 110, COUNT)
        )
    factors = {"zeros": 0, "tiny": float(limits.tiny) * 4, "huge": float(limits.max) / COUNT / 4}
    return (terms * factors.get(kind, 1)).astype(dtype)


@pytest.mark.parametrize("bins", [7, 5000])
@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float32", "float64"]))
@pytest.mark.parametrize("kind", ["normal", "wide", "too wide", "zeros", "tiny", "huge"])
def test_each_sum_is_accurate_beside_its_own_terms(kind, dtype, bins):
    terms, places = terms_of(kind, dtype), np.random.default_rng(1).integers(0, bins, COUNT)
    groups = [terms[places == each].astype(float) for each in range(bins)]
    exact = np.array([math.fsum(each) for each in groups])
    bound = np.array([math.fsum(abs(each)) * len(each) for each in groups])
    totals = kl.zeros(bins, dtype)
    kl.add.at(totals, kl.load(places), kl.load(terms))
    assert (abs(totals.get() - exact) <= bound * np.finfo(dtype).eps).all()
    counted = kl.bincount(kl.load(places), kl.load(terms), minlength=bins).get()
    assert (abs(counted - exact) <= bound * np.finfo(float).eps).all()
    assert_array_equal(kl.bincount(kl.load(places), kl.load(terms), minlength=bins).get(), counted)


def test_what_is_not_finite_spoils_only_its_own_bin():
    places, terms = np.arange(COUNT) % 5, np.ones(COUNT)
    terms[[0, 1, 2, 7]] = [np.nan, np.inf, np.inf, -np.inf]
    totals = kl.zeros(5)
    kl.add.at(totals, kl.load(places), kl.load(terms))
    assert_array_equal(totals.get(), [np.nan, np.inf, np.nan, COUNT / 5, COUNT / 5])
    assert_array_equal(kl.bincount(kl.load(places), kl.load(terms)).get(), totals.get())


@pytest.mark.parametrize("dtype", quick_or_all(["int64"], ["int8", "uint32", "int64", "uint64"]))
@pytest.mark.parametrize("length", [6, 6000])
def test_integers_wrap_and_a_view_leaves_its_neighbours_alone(dtype, length):
    rng, limits = np.random.default_rng(2), np.iinfo(dtype)
    terms = rng.integers(limits.min, limits.max, (COUNT, 2), dtype)
    places, expected = rng.integers(-length // 2, length // 2, COUNT), np.ones((length, 3), dtype)
    ours = kl.load(expected)
    kl.add.at(ours[::-2, 1:], kl.load(places), kl.load(terms))
    np.add.at(expected[::-2, 1:], places, terms)
    assert_array_equal(ours.get(), expected)


def test_terms_that_are_read_from_the_target_are_read_first():
    places, expected = np.arange(COUNT) // 2, np.arange(COUNT, dtype=float)
    ours = kl.load(expected)
    kl.add.at(ours, kl.load(places), ours[::-1])
    np.add.at(expected, places, expected[::-1].copy())
    assert_array_equal(ours.get(), expected)


@pytest.mark.parametrize("name", quick_or_all(["maximum"], ["maximum", "fmin"]))
def test_extremes_of_runs_of_every_length(name):
    rng = np.random.default_rng(0)
    places = rng.permutation(np.repeat(np.arange(9), [1, 255, 256, 0, 257, 700, 20_000, 3, 512]))
    terms, expected = rng.normal(size=len(places)), np.zeros(9)
    terms[places == 5] = np.where(np.arange(700) == 300, np.nan, -1)
    ours = kl.load(expected)
    getattr(kl, name).at(ours, kl.load(places), kl.load(terms))
    getattr(np, name).at(expected, places, terms)
    assert_array_equal(ours.get(), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_terms_that_cancel_what_was_there_leave_the_rest(dtype):
    places, greatest = kl.zeros(COUNT, "int64"), np.finfo(dtype).max
    terms, totals = np.full(COUNT, 0.25, dtype), kl.full(1, 2.0**60, dtype)
    terms[0] = -(2.0**60)
    kl.add.at(totals, places, kl.load(terms))
    assert totals.item() == (COUNT - 1) / 4
    terms[:], terms[:2], totals[0] = 0, greatest, -greatest
    kl.add.at(totals, places, kl.load(terms))
    assert totals.item() == greatest


def test_few_weights_of_a_wide_range_need_no_large_table():
    kl.set_memory_limit(kl.memory_stats().limit_bytes)
    before = kl.memory_stats().live_bytes
    counted = kl.bincount(kl.load([0, 5, 500_000]), kl.load([1e-30, 2, 1e30]))
    assert counted[[0, 5, -1]].tolist() == [1e-30, 2, 1e30]
    assert kl.memory_stats().peak_bytes - before < 4 * counted.nbytes
