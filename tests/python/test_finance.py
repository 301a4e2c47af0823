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
from option_references import floating_put_on_dates, greeks_of, on_dates, quantlib
from samples import FULL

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
def first_device():
    """Each compile of third derivatives takes seconds, so the quick run has them on one device."""
    kl.set_default_device(kl.devices()[0])


@pytest.fixture
def costly(each_device):
    if not FULL and each_device != kl.devices()[0]:
        pytest.skip("the long sweep covers the other devices")


def test_published_values(each_device):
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


def test_greeks_beside_the_exercise_boundary(costly):
    options = [
        option("american", "put", spot=spot, strike=100, rate=0.05, dividend=0, volatility=0.2)
        for spot in (82, 83, 84, 86)
    ]
    got, expected = priced(options, GREEKS), [greeks_of(quantlib, each, 2e-3) for each in options]
    for name, slack in {"value": 2e-3, "delta": 1e-3, "theta": 0.02, "vega": 0.3, "rho": 0.4}.items():
        assert_allclose(got[name], [each[name] for each in expected], atol=slack, err_msg=name)


def test_rho_does_not_ripple_near_the_exercise_boundary(costly):
    terms = {"strike": 100, "rate": 0.05, "dividend": 0, "volatility": 0.2}
    options = [option("american", "put", spot=spot, **terms) for spot in np.arange(85, 86.1, 0.1)]
    got = priced(options, ["value", "rho"])
    assert_allclose(got["rho"], [greeks_of(quantlib, each, 2e-3)["rho"] for each in options], atol=0.12)
    assert list(got["value"]) == list(priced(options, ["value"])["value"])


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

    def value(dividend, **terms):
        return on_dates(**terms)

    got = priced(options, ["value", "error", "delta", "gamma"], paths=2**16)
    for at, each in enumerate(options):
        low, middle, high = (value(**each | {"spot": spot}) for spot in (99, 100, 101))
        assert abs(got["value"][at] - middle) < 4 * got["error"][at] + 1e-3 < 0.3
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
        implied_volatility("european", "call", [9, 10, 101, np.nan], **terms), [np.nan, 0, np.nan, np.nan]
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
