"""Options' values, greeks and limits."""

import csv
import itertools
import os
from pathlib import Path

import kernlink as kl
import numpy as np
import pytest
from kernlink.finance import implied_volatility, price
from numpy.testing import assert_allclose
from option_references import (
    SIGNS,
    american_put,
    bermudan_put,
    floating_put_on_dates,
    greeks_of,
    on_dates,
    quantlib,
    smooth_greeks_of,
)
from samples import FULL
from scipy.special import ndtr

DATA = Path(os.environ.get("KERNLINK_TEST_DATA") or Path(__file__).parents[3] / "shared/data")
GREEKS = ["value", "delta", "gamma", "vega", "rho", "theta", "vanna", "charm", "color", "speed", "zomma"]
BARRIERS = [f"barrier_{side}_{effect}" for side in ("down", "up") for effect in ("in", "out")]
LOOKBACKS = ["lookback_fixed", "lookback_floating"]
CONTRACTS = ["european", "american", "bermudan", "asian_arithmetic", "asian_geometric", *BARRIERS, *LOOKBACKS]
TYPES = ["call", "put"]
MARKET = {"spot": 100.0, "strike": 95.0, "expiry": 1.0, "rate": 0.06, "volatility": 0.25, "dividend": 0.04}


def option(contract, type, **changes):
    terms = {"contract": contract, "type": type} | MARKET
    if contract == "bermudan":
        terms["exercises"] = 5
    if contract in BARRIERS:
        terms |= {"barrier": 85.0 if "down" in contract else 120.0, "rebate": 2.0}
    if contract in LOOKBACKS:
        terms["extreme"] = 108.0 if (contract == "lookback_fixed") == (type == "call") else 91.0
    terms |= changes
    return terms | {"strike": None} if contract == "lookback_floating" else terms


def priced(options, outputs=("value", "error"), **settings):
    """One call for a list of options, whatever terms each has."""
    columns = {name: [each.get(name) for each in options] for name in set().union(*options)}
    return price(**columns, outputs=outputs, **settings)


def references(options):
    return np.array([quantlib(**each) for each in options])


def drawn(rng, contract, type):
    market = {
        "strike": rng.uniform(70, 130),
        "expiry": 5 * rng.integers(4, 200) / 365,
        "rate": rng.uniform(0, 0.1),
        "volatility": rng.uniform(0.08, 0.6),
        "dividend": rng.uniform(0, 0.1),
    }
    return option(contract, type, **market)


@pytest.fixture
def costly(each_device):
    if not FULL and each_device != kl.devices()[0]:
        pytest.skip("the long sweep covers the other devices")


# Contract, type, the terms that MARKET names, the other terms, the value, and its tolerance.
PUBLISHED = [
    # Haug, The Complete Guide to Option Pricing Formulas, 1998.
    ("european", "call", (60, 65, 0.25, 0.08, 0.3, 0), {}, 2.1334, 1e-4),
    ("european", "put", (100, 95, 0.5, 0.1, 0.2, 0.05), {}, 2.4648, 1e-4),
    ("european", "call", (1.56, 1.6, 0.5, 0.06, 0.12, 0.08), {}, 0.0291, 1e-4),
    # Page 72 of the same.
    (
        "barrier_down_out",
        "call",
        (100, 90, 0.5, 0.08, 0.25, 0.04),
        {"barrier": 95, "rebate": 3},
        9.0246,
        1e-4,
    ),
    (
        "barrier_down_in",
        "call",
        (100, 100, 0.5, 0.08, 0.25, 0.04),
        {"barrier": 95, "rebate": 3},
        4.0109,
        1e-4,
    ),
    ("barrier_up_in", "call", (100, 100, 0.5, 0.08, 0.25, 0.04), {"barrier": 105, "rebate": 3}, 8.4482, 1e-4),
    ("barrier_up_out", "put", (100, 100, 0.5, 0.08, 0.25, 0.04), {"barrier": 105, "rebate": 3}, 5.4932, 1e-4),
    # Pages 61 to 64, and 96 to 97.
    ("lookback_floating", "call", (120, None, 0.5, 0.1, 0.3, 0.06), {"extreme": 100}, 25.3533, 1e-4),
    ("lookback_fixed", "call", (100, 95, 0.5, 0.1, 0.1, 0), {"extreme": 100}, 13.2687, 1e-4),
    ("lookback_fixed", "put", (100, 100, 1, 0.1, 0.3, 0), {"extreme": 100}, 16.3889, 1e-4),
    ("asian_geometric", "put", (80, 85, 0.25, 0.05, 0.2, -0.03), {}, 4.6922, 1e-4),
    # Broadie, Glasserman and Kou, 1999.
    ("lookback_floating", "call", (100, None, 1, 0.05, 0.3, 0), {"extreme": 100}, 23.7884, 1e-4),
    # Clewlow and Strickland, as QuantLib's tests cite them.
    ("asian_geometric", "call", (100, 100, 1, 0.06, 0.2, 0.03), {"fixings": 10}, 5.3425606635, 1e-6),
    # QuantLib's tests of Vecer's method.
    ("asian_arithmetic", "call", (2, 2, 1, 0.05, 0.5, 0), {}, 0.246416, 1e-5),
    ("asian_arithmetic", "call", (2, 2, 2, 0.05, 0.5, 0), {}, 0.350095, 2e-5),
    # Longstaff and Schwartz, 2001, table 1, by finite differences.
    ("bermudan", "put", (36, 40, 1, 0.06, 0.2, 0), {"exercises": 50}, 4.478, 2e-3),
    ("bermudan", "put", (36, 40, 2, 0.06, 0.2, 0), {"exercises": 100}, 4.840, 2e-3),
    ("bermudan", "put", (36, 40, 2, 0.06, 0.4, 0), {"exercises": 100}, 8.508, 2e-3),
    # Andersen, Lake and Offengenden, 2015: their premium plus the European value.
    ("american", "put", (100, 100, 1, 0.05, 0.25, 0.05), {}, 9.569445, 5e-4),
    # The terms of Ju, 1999, with the values computed again.
    ("american", "put", (40, 40, 0.3333, 0.0488, 0.2, 0), {}, 1.5798, 1e-3),
    ("american", "put", (40, 45, 0.0833, 0.0488, 0.2, 0), {}, 5.0, 1e-3),
]


@pytest.mark.always
def test_published_values(each_device):
    options = [
        {"contract": contract, "type": type} | dict(zip(MARKET, market, strict=True)) | others
        for contract, type, market, others, *_ in PUBLISHED
    ]
    for each, value in zip(PUBLISHED, priced(options)["value"], strict=True):
        assert abs(value - each[-2]) <= each[-1], each


def test_the_published_book(each_device):
    if not (DATA / "option-prices.csv").exists():
        pytest.skip("option-prices.csv is not in KERNLINK_TEST_DATA")
    with open(DATA / "option-prices.csv") as file:
        rows = list(csv.DictReader(file))
    columns = {name: [row[name] for row in rows] for name in rows[0] if name != "source"}
    numbers = {name: np.array([float(cell or "nan") for cell in columns[name]]) for name in list(columns)[2:]}
    expected, tolerance = numbers.pop("expected"), numbers.pop("tolerance")
    misses = abs(price(columns["contract"], columns["type"], **numbers)["value"] - expected) / tolerance
    assert (misses <= 1).all(), misses


@pytest.mark.always
def test_the_greeks_of_a_european_call(each_device):
    got = price(
        "european",
        "call",
        spot=50,
        strike=50,
        expiry=1,
        rate=0.1,
        dividend=0.05,
        volatility=0.5,
        outputs=GREEKS,
    )
    expected = [10.3648832, 0.605772054, 0.0142775864, 17.846983, 19.9237195, -4.93968756, 0.107081898]
    expected += [-0.0321758377, 0.00872717467, -0.000485437937, -0.0300543193]
    assert list(got) == GREEKS
    assert_allclose(list(got.values()), expected, rtol=1e-8)


def test_a_seeded_grid_agrees_with_quantlib(each_device):
    rng = np.random.default_rng(0)
    options = []
    for contract, type, turn in itertools.product(CONTRACTS, TYPES, range(8 if FULL else 3)):
        options.append(drawn(rng, contract, type))
        if contract == "asian_arithmetic" or (contract == "asian_geometric" and turn > 0):
            options[-1]["fixings"] = 5
        if contract.startswith("asian") and turn == 2:
            options[-1] |= {"elapsed": 0.4 * options[-1]["expiry"], "average_so_far": 93.0}
        if contract == "european" and turn > 0:
            options[-1] |= {
                "exchange_rate": 1.5,
                "exchange_volatility": 0.1,
                "foreign_rate": 0.03,
                "correlation": -0.4,
            }
    got = priced(options)
    for each, value, error, expected in zip(options, *got.values(), references(options), strict=True):
        numerical = each["contract"] in ("american", "bermudan", "asian_arithmetic")
        assert abs(value - expected) <= (3e-3 if numerical else 1e-10) and error <= 0.01 * numerical, each


@pytest.mark.parametrize("contract", ["european", "barrier_down_in", "barrier_up_out", *LOOKBACKS])
def test_greeks_of_closed_forms(costly, contract):
    quanto = {"exchange_rate": 1.5, "exchange_volatility": 0.3, "foreign_rate": 0.03, "correlation": -0.4}
    options = [option(contract, type, **quanto if contract == "european" else {}) for type in TYPES]
    got = priced(options, GREEKS)
    for at, each in enumerate(options):
        for name, expected in greeks_of(quantlib, each, 1e-3).items():
            assert got[name][at] == pytest.approx(expected, rel=3e-4, abs=1e-6), name


def test_an_average_gathers_the_spot_as_time_passes(costly):
    """Black and Scholes's equation holds only if theta includes the average's own drift."""
    contracts = ["asian_geometric", "asian_arithmetic"]
    states = [{}, {"fixings": 6}, {"elapsed": 0.5, "average_so_far": 97.0}]
    got = priced(
        [option(c, t, **state) for c in contracts for t in TYPES for state in states], GREEKS, paths=2**15
    )
    balance = got["theta"] + 0.02 * 100 * got["delta"] + 25**2 / 2 * got["gamma"] - 0.06 * got["value"]
    assert abs(balance[:6]).max() < 1e-12 and abs(balance[6:]).max() < 0.02


@pytest.mark.parametrize("type", TYPES)
def test_greeks_of_early_exercise(costly, type):
    terms = option("american", type)
    got = priced([terms], GREEKS)
    for name, expected in greeks_of(quantlib, terms, 1e-2).items():
        assert got[name][0] == pytest.approx(expected, rel=0.01 if name in GREEKS[:6] else 0.06, abs=2e-5), (
            name
        )


def test_gamma_is_smooth_along_the_spot(costly):
    spots = np.linspace(90, 120, 61)
    for contract in ("american", "bermudan"):
        gamma = price(**option(contract, "put", spot=spots), outputs=GREEKS)["gamma"]
        assert abs(np.diff(gamma, 2)).max() < 0.01 * gamma.max()
    deep = price(**option("american", "put", spot=30), outputs=GREEKS)
    assert list(deep.values()) == [65, -1] + [0] * 9


def assert_no_ripple(got, expected, slack):
    """Each greek is within a share of its greatest size: `slack` gives those of each order of derivative."""
    orders = {"value": 0, "delta": 1, "vega": 1, "rho": 1, "theta": 1, "gamma": 2, "vanna": 2, "charm": 2}
    for name, values in got.items():
        most = slack[orders.get(name, 3)] * abs(expected[name]).max()
        assert_allclose(values, expected[name], rtol=0, atol=most, err_msg=name)


# The last two have a rate near 0, and a rate at the dividend, where the boundary moves fastest.
EARLY = [
    ("put", 0.05, 0.0, 0.2),
    ("call", 0.03, 0.07, 0.3),
    ("put", 0.002, 0.0, 0.3),
    ("put", 0.05, 0.05, 0.2),
]


@pytest.mark.parametrize(("type", "rate", "dividend", "volatility"), EARLY)
def test_an_americans_greeks_do_not_ripple(costly, type, rate, dividend, volatility):
    terms = {"strike": 100, "expiry": 1, "rate": rate, "volatility": volatility, "dividend": dividend}
    if type == "put":
        boundary = american_put(100, **terms)[1]
    else:
        boundary = 100**2 / american_put(100, **terms | {"rate": dividend, "dividend": rate})[1]
    deviations = np.geomspace(0.01, 3, 150 if FULL else 25)
    spots = boundary * np.exp(-SIGNS[type] * volatility * deviations)
    expected = smooth_greeks_of(
        lambda *spots, **terms: american_put(*spots, **terms)[0], type, spots, **terms
    )
    got = price("american", type, spot=spots, **terms, outputs=GREEKS[:8])
    assert_no_ripple(got, expected, [1e-4, 2e-3, 0.015])
    assert list(got["value"]) == list(price("american", type, spot=spots, **terms)["value"])

    # Third derivatives take a finer tree, and keep a ripple within a few of its nodes from the boundary.
    some = slice(None, None, 1 if FULL else 4)
    got = price("american", type, spot=spots[some], **terms, outputs=GREEKS[8:])
    for name, values in got.items():
        misses = abs(values - expected[name][some]) / abs(expected[name]).max()
        assert (misses < np.where(deviations[some] < 0.2, 0.08, 0.005)).all(), name


@pytest.mark.parametrize(("type", "rate", "dividend", "volatility"), EARLY if FULL else EARLY[1:3])
def test_a_bermudans_greeks_do_not_ripple(costly, type, rate, dividend, volatility):
    terms = {"strike": 100, "expiry": 1, "rate": rate, "volatility": volatility, "dividend": dividend}
    terms |= {"exercises": 6, "first_fixing": 0.1}
    spots = 100 * np.exp(-SIGNS[type] * volatility * np.linspace(-3, 1, 41))
    got = price("bermudan", type, spot=spots, **terms, outputs=GREEKS)
    assert_no_ripple(got, smooth_greeks_of(bermudan_put, type, spots, **terms), [1e-5, 5e-4, 1e-3, 3e-3])


def test_the_reference_for_americans_agrees_with_quantlib():
    assert american_put(MARKET["spot"], **{k: v for k, v in MARKET.items() if k != "spot"})[
        0
    ] == pytest.approx(quantlib("american", "put", **MARKET), abs=1e-5)


def test_greeks_beside_two_exercise_boundaries(costly):
    """With negative rates a put is exercised between two prices. The pricing equation holds outside."""
    spots = np.linspace(20, 100, 41)
    terms = {"strike": 100, "expiry": 2, "rate": -0.01, "dividend": -0.04, "volatility": 0.1}
    got = price("american", "put", spot=spots, **terms, outputs=GREEKS[:6])
    held = got["value"] > 100 - spots
    balance = (
        got["theta"] + 0.03 * spots * got["delta"] + 0.005 * spots**2 * got["gamma"] + 0.01 * got["value"]
    )
    assert held[0] and held[-1] and not held.all() and abs(balance[held]).max() < 0.01


def test_an_asians_last_fixing_keeps_its_weight(each_device):
    terms = option(
        "asian_arithmetic", "call", spot=130, strike=100, expiry=2 / 365, fixings=1, average_so_far=100
    )
    expected = quantlib(**option("european", "call", spot=130, strike=100, expiry=2 / 365)) / 12
    assert price(**terms, past_fixings=11, paths=64)["value"] == pytest.approx(expected, rel=1e-12)
    with pytest.raises(kl.ArgumentError, match="`past_fixings` is missing"):
        price(**terms, elapsed=0.99)


def test_greeks_with_no_time_or_no_volatility(first_device):
    options = [
        option("american", "put", spot=90, expiry=0),
        option("european", "call", spot=95, expiry=0),
        option("lookback_floating", "call", extreme=None, volatility=0, dividend=0),
    ]
    got = priced(options, GREEKS)
    assert_allclose(got["delta"], [-1, 0.5, -np.expm1(-0.06)])
    assert got["theta"][0] == 0 and not got["gamma"].any()


def test_every_method_agrees_with_the_closed_forms(costly):
    contracts = ["european", "asian_geometric", "barrier_down_in", "barrier_up_out", *LOOKBACKS]
    options = [option(contract, type) for contract in contracts for type in TYPES]
    exact, simulated = (
        priced(options, GREEKS),
        priced(options, [*GREEKS, "error"], method="monte_carlo", paths=2**16, steps=32),
    )
    assert (abs(simulated["value"] - exact["value"]) < 4 * simulated["error"] + 2e-3).all()
    for name, slack in {"delta": 0.01, "gamma": 0.001, "vega": 0.8, "rho": 0.8, "theta": 0.15}.items():
        assert_allclose(simulated[name], exact[name], atol=slack, err_msg=name)
    rolled = priced(options[:2], GREEKS, method="tree")
    for name in GREEKS:
        assert_allclose(rolled[name], exact[name][:2], rtol=1e-5 if name == "value" else 0.01, err_msg=name)


def test_barriers_and_lookbacks_on_dates(costly):
    options = [option(c, t, fixings=6, dividend=None) for c, t in zip(BARRIERS, TYPES * 2, strict=True)]
    options.append(options[1] | {"barrier": 98.0, "type": "call"})

    got = priced(options, ["value", "error", "delta", "gamma"], paths=2**16)
    for at, each in enumerate(options):
        low, middle, high = (on_dates(**each | {"spot": spot}) for spot in (99, 100, 101))
        assert abs(got["value"][at] - middle) < 4 * got["error"][at] < 0.1
        assert_allclose(
            [got["delta"][at], 10 * got["gamma"][at]],
            [(high - low) / 2, 10 * (high + low - 2 * middle)],
            atol=0.006,
        )
    terms = {"spot": 100, "expiry": 1, "rate": 0.06, "volatility": 0.25, "fixings": 12}
    value, error = price("lookback_floating", "put", **terms, outputs=["value", "error"]).values()
    assert abs(value - floating_put_on_dates(**terms)) < 4 * error < 0.1


def test_parities(each_device):
    strikes = np.array([0, 60, 100, 180.0])
    call, put = price(**option("european", [["call"], ["put"]], strike=strikes))["value"]
    assert_allclose(call - put, 100 * np.exp(-0.04) - strikes * np.exp(-0.06), atol=1e-12)
    knocked = price(
        **option("barrier_up_in", "call", strike=strikes, rebate=0)
        | {"contract": [["barrier_up_in"], ["barrier_up_out"]]}
    )
    assert_allclose(knocked["value"].sum(0), call, atol=1e-12)
    no_dividend = [option(contract, "call", dividend=0) for contract in ("european", "american", "bermudan")]
    assert np.ptp(priced(no_dividend)["value"]) == 0


EDGES = [
    {"expiry": 0},
    {"expiry": 0, "strike": 100},
    {"volatility": 0},
    {"volatility": 0, "dividend": 0.3},
    {"volatility": 0, "rate": 0.3},
    {"dividend": 0.06},
    {"rate": 0, "dividend": 0},
    {"rate": -0.03, "dividend": -0.05},
    {"strike": 1e-3},
    {"strike": 1e5},
    {"strike": 0},
]


def test_edges_give_their_limits(costly):
    options = [option(c, t, **edge) for c in CONTRACTS for t in TYPES for edge in EDGES]
    settings = {"paths": 512, "steps": 128}
    got = priced(options, GREEKS, **settings)
    assert all(np.isfinite(values).all() for values in got.values())
    nudges = {"expiry": 1e-9, "volatility": 3e-5, "dividend": 2e-7}
    near = priced(
        [each | {name: each[name] + by for name, by in nudges.items()} for each in options],
        GREEKS,
        **settings,
    )
    for at, each in enumerate(options):
        assert got["value"][at] == pytest.approx(near["value"][at], rel=3e-4, abs=5e-3), each
        # Early exercise starts to pay at a rate of 0, where rho has a kink.
        if each["expiry"] and each["contract"] != "american" and (each["rate"] or "exercises" not in each):
            for name in ("delta", "rho", "theta"):
                assert got[name][at] == pytest.approx(near[name][at], rel=2e-3, abs=2e-3), (name, each)


def test_series_join_the_formulas_that_they_stand_in_for(costly):
    for options in (
        [option("lookback_fixed", "call", dividend=0.06 - carry) for carry in np.linspace(-0.004, 0.004, 17)],
        [option("barrier_down_out", "call", rate=rate, dividend=0) for rate in np.linspace(-0.12, 0.12, 17)],
    ):
        far = [each for each in options if each["rate"] != each["dividend"] or "barrier" in each]
        assert_allclose(priced(far)["value"], references(far), atol=1e-9)
    imaginary = option("barrier_down_out", "call", rate=-0.05, dividend=-0.08, rebate=50)
    value, error = priced([imaginary], method="monte_carlo").values()
    assert abs(priced([imaginary])["value"] - value) < 4 * error < 0.3


def test_a_barrier_that_is_already_crossed(each_device):
    got = priced([option(c, "call", barrier=100.0) for c in BARRIERS] + [option("european", "call")])["value"]
    assert_allclose(got[:4], [got[4], 2, got[4], 2], rtol=1e-15)


def test_arrays_stay_on_the_device_and_keep_their_precision(each_device):
    strikes, expiries = kl.load(np.float32([[80], [100], [120]])), kl.load(np.float32([0.2, 1]))
    before = kl.memory_stats().downloads
    got = price(**option("european", "put", strike=strikes, expiry=expiries))["value"]
    assert (type(got), got.dtype, got.shape) == (kl.Array, kl.float32, (3, 2))
    assert kl.memory_stats().downloads - before <= 1
    expected = [
        [quantlib(**option("european", "put", strike=k, expiry=t)) for t in (0.2, 1)] for k in (80, 100, 120)
    ]
    assert_allclose(got.get(), expected, rtol=1e-5, atol=2e-5)
    assert price(**option("american", "put", strike=np.zeros((0, 3))))["value"].shape == (0, 3)


def test_a_seed_repeats_and_the_error_is_the_spread(first_device):
    terms = option("asian_arithmetic", "call", fixings=4, paths=4096)
    got = price(**terms, seed=[*range(200), 7], outputs=["value", "error"])
    assert got["value"][7] == got["value"][-1] == price(**terms, seed=7)["value"]
    assert 0.8 < got["value"].std() / got["error"].mean() < 1.2


def test_implied_volatility(each_device):
    volatilities = np.array([0.05, 0.25, 3])
    for contract, slack in (("european", 1e-10), ("american", 1e-6)):
        terms = option(contract, [["call"], ["put"]], strike=[[[95.0]], [[103]]], volatility=volatilities)
        values = price(**terms)["value"]
        del terms["volatility"]
        assert_allclose(
            implied_volatility(**terms, value=values), np.broadcast_to(volatilities, (2, 2, 3)), rtol=slack
        )
    terms = {"spot": 100, "strike": 90, "expiry": 1, "rate": 0}
    assert_allclose(
        implied_volatility("european", "call", [9, 10, 100, 101, np.nan], **terms),
        [np.nan, 0, np.nan, np.nan, np.nan],
    )
    tiny = quantlib("european", "put", **terms, volatility=0.02)
    assert tiny < 1e-7 and implied_volatility("european", "put", tiny, **terms) == pytest.approx(
        0.02, rel=1e-6
    )


@pytest.mark.parametrize(
    ("contract", "changes", "message"),
    [
        (
            "european",
            {"volatility": [[0.2, -0.2]]},
            r"at \[0, 1\], `volatility` is -0.2, but must not be negative",
        ),
        ("european", {"spot": [1, np.nan]}, r"at \[1\], `spot` is missing"),
        ("european", {"spot": np.inf}, "`spot` is inf"),
        (
            "european",
            {"expiry": 2000, "rate": 0, "dividend": 0},
            "`expiry` is 2000, but must be from 0 to 1000",
        ),
        ("european", {"spot": 1j}, "`spot` must hold real numbers"),
        ("european", {"barrier": 90}, "`barrier` is 90, but does not apply to european"),
        ("european", {"type": "straddle"}, "`type` is `straddle`, but must be call or put"),
        ("european", {"outputs": ["vomma"]}, "vomma"),
        ("european", {"spot": [1, 2], "strike": [1, 2, 3]}, r"`strike`.*\(2\) and \(3\)"),
        ("european", {"correlation": 0.5}, "`exchange_volatility` is missing, which a quanto needs"),
        ("asian", {}, "`contract` is `asian`"),
        ("american", {"method": "closed_form"}, "cannot price american; tree can"),
        ("american", {"steps": 10**9}, "`steps` is 1000000000, but must be from 8 to 65536"),
        ("bermudan", {"exercises": 2.5}, "must be a whole number"),
        ("barrier_up_in", {"barrier": None}, "`barrier` is missing"),
        ("asian_geometric", {"first_fixing": 0.5}, "`first_fixing` needs `fixings`"),
        ("asian_geometric", {"elapsed": 0.5}, "`average_so_far` is missing"),
        ("european", {"strike": [1, "x"]}, "`strike` is not an array of real numbers"),
    ],
)
def test_bad_terms_are_named(first_device, contract, changes, message):
    with pytest.raises(kl.ArgumentError, match=message):
        price(**option(contract, "call") | changes)


@pytest.mark.parametrize("contract", ["european", "american"])
def test_a_term_is_checked_whether_it_is_a_number_or_an_array(first_device, contract):
    sound = option(contract, "put", rate=0.0, dividend=0.0)
    bad = {"spot": [0, 1e16], "strike": [-1, 1e16], "expiry": [-1, 1001], "volatility": [-0.2, 21]}
    bad |= {"rate": [-51, 51], "dividend": [-51, 51]}
    for name, values in bad.items():
        missing = [] if name == "dividend" else [np.nan]
        for value in [*values, np.inf, -np.inf, *missing]:
            pair = [sound[name], value]
            for form in (value, np.array(value), [value], pair, kl.load(np.array(pair))):
                with pytest.raises(kl.ArgumentError, match=f"`{name}` is"):
                    price(**sound | {name: form})


def test_implied_volatilities_of_a_large_book(each_device):
    rng = np.random.default_rng(0)
    kinds = rng.choice(["call", "put"], 1500)
    strikes, expiries, volatilities = rng.uniform([60, 0.05, 0.1], [160, 3, 2], (1500, 3)).T
    terms = {"spot": 100, "strike": strikes, "expiry": expiries, "rate": 0.03, "dividend": 0.01}
    signs, deviations = np.where(kinds == "call", 1, -1), volatilities * expiries**0.5
    asset, cash = 100 * np.exp(-0.01 * expiries), strikes * np.exp(-0.03 * expiries)
    above = np.log(asset / cash) / deviations + deviations / 2
    values = signs * (asset * ndtr(signs * above) - cash * ndtr(signs * (above - deviations)))
    floors = np.maximum(signs * (asset - cash), 0)
    values[:4] = [floors[0] - 1, floors[1], 500, np.nan]
    volatilities[:4] = [np.nan, 0, np.nan, np.nan]
    # Rounding hides the volatility of an option that is all but certain to pay.
    is_clear = ~(abs(values - floors) < 1e-4 * floors) | (volatilities == 0)
    found = implied_volatility("european", kinds, values, **terms)
    assert_allclose(found[is_clear], volatilities[is_clear], 1e-9)
    with pytest.raises(kl.ArgumentError, match=r"at \[0\], `strike`"):
        implied_volatility("european", kinds, values, **terms | {"strike": -strikes})
