"""A simulation lies within three `error`s of the true value, whatever its terms."""

import itertools

import kernlink as kl
import numpy as np
import pytest
from kernlink.finance import price, simulate
from option_references import black, continuous_average, on_dates, quantlib
from samples import FULL
from scipy.special import exp1, ndtr

pytestmark = pytest.mark.usefixtures("first_device")
SEEDS = np.arange(500 if FULL else 40)
SETTINGS = {"seed": SEEDS, "outputs": ["value", "error"]}
MARKET = {"spot": 100, "expiry": 1, "rate": 0.05, "dividend": 0.03}
BARRIERS = [f"barrier_{side}_{effect}" for side in ("down", "up") for effect in ("in", "out")]
DEVIATIONS = [0.02, 0.3, 1.5, 4, 9] if FULL else [0.02, 4]


def assert_covered(results, expected, widest=0.1, rounding=0.0):
    """Each row of `results` has one option's seeds. An error that is merely huge would not do."""
    expected = np.reshape(expected, (-1, 1))
    value, error = (np.reshape(each, (len(expected), -1)) for each in results.values())
    within = abs(value - expected) <= 3 * error + rounding + 1e-11 * expected
    assert within.mean() >= 0.99 - 1 / within.size
    assert (within.mean(1) >= (0.98 if FULL else 0.94)).all(), within.mean(1)
    assert (np.median(error, 1) <= widest * expected[:, 0] + rounding).all()


def options_of(contract, deviation):
    """Calls and puts, at the money and five deviations out of it."""
    for (type, sign), distance in itertools.product((("call", 1), ("put", -1)), (0, 5)):
        reach = distance * deviation * (0.6 if contract.startswith("asian") else 1)
        terms = {"contract": contract, "type": type, "volatility": deviation} | MARKET
        terms["strike"] = 100 * np.exp(sign * min(reach, 25))
        if contract in BARRIERS:
            side = -1 if "down" in contract else 1
            # Near with no rebate, and far with one.
            yield terms | {"barrier": 100 * np.exp(0.3 * side * deviation), "rebate": 0}
            yield terms | {"barrier": 100 * np.exp(3 * side * deviation), "rebate": 3}
        elif contract == "lookback_floating":
            yield terms | {"strike": None, "extreme": 100 * np.exp(-sign * distance * deviation / 10)}
        elif contract == "lookback_fixed":
            yield terms | {"extreme": 100}
        else:
            yield terms


def simulated(options, **settings):
    columns = {name: [[each.get(name)] for each in options] for name in set().union(*options)}
    return price(**columns, method="monte_carlo", **SETTINGS | settings)


@pytest.mark.parametrize(
    "contract", ["european", "asian_geometric", *BARRIERS, "lookback_fixed", "lookback_floating"]
)
def test_continuous_contracts(contract):
    options = [each for deviation in DEVIATIONS for each in options_of(contract, deviation)]
    # QuantLib's formulas cancel terms of the size of the strike.
    options = [each for each in options if (each["strike"] or 0) < 1e11]
    rounding = np.array([[1e-13 * (100 + (each["strike"] or 0))] for each in options])
    results = simulated(options, paths=1024)
    expected = np.array([[quantlib(**each)] for each in options])
    within = abs(results["value"] - expected) <= 3 * results["error"] + rounding
    assert within.mean() >= 0.99 and (results["error"] <= 0.1 * abs(expected) + rounding).all()


@pytest.mark.parametrize("contract", ["asian_arithmetic", *BARRIERS, "lookback_fixed", "lookback_floating"])
def test_contracts_on_dates(contract):
    options = [each | {"fixings": 4} for deviation in DEVIATIONS for each in options_of(contract, deviation)]
    expected = [on_dates(**each) for each in options]
    assert_covered(simulated(options, paths=2048), expected, widest=0.3, rounding=1e-12)


def test_a_lookback_whose_spot_has_passed_its_extreme():
    terms = {"contract": "lookback_floating", "volatility": 0.3, "fixings": 4} | MARKET
    options = [terms | {"type": "call", "extreme": extreme} for extreme in (101, 150, 1e15)]
    options += [terms | {"type": "put", "extreme": extreme} for extreme in (99, 60, 1e-15)]
    # The reference would cancel such an extreme, and one that no path comes near gives the same value.
    expected = [on_dates(**each | {"extreme": np.clip(each["extreme"], 1, 1e4)}) for each in options]
    assert_covered(simulated(options, paths=2048), expected, widest=0.02)


@pytest.mark.parametrize("paths", [4, 100])
def test_few_paths(paths):
    contracts = ["asian_arithmetic", "barrier_up_out", "lookback_fixed"]
    options = [each | {"fixings": 3} for contract in contracts for each in options_of(contract, 0.5)]
    assert_covered(simulated(options, paths=paths), [on_dates(**each) for each in options], widest=100)


def test_float32_counts_its_rounding():
    options = [each | {"fixings": 3} for each in options_of("asian_arithmetic", 1e-4)]
    options += [each | {"fixings": 3} for each in options_of("barrier_down_out", 0.3)]
    options = [each | {"dividend": each["rate"]} for each in options]
    results = simulated(options, paths=4096, dtype="float32")
    assert_covered(results, [on_dates(**each) for each in options], widest=0.3, rounding=1e-14)


def test_a_continuous_average_takes_the_steps_that_it_needs():
    options = list(options_of("asian_arithmetic", 0.3))
    expected = [continuous_average(**{k: v for k, v in each.items() if k != "contract"}) for each in options]
    assert_covered(simulated(options, paths=1024, steps=2), expected)


def test_a_continuous_average_at_a_high_volatility():
    """It has then nearly all been gathered, and is as Dufresne found: one over an exponential variable."""
    scale = 2 * 100 / 11**2
    expected = 2 * np.exp(-scale / 2) - scale * exp1(scale / 2)
    terms = {"spot": 100, "strike": 2, "expiry": 1, "rate": 0, "volatility": 11}
    value, error = price("asian_arithmetic", "put", **terms, paths=4096, outputs=["value", "error"]).values()
    assert abs(value - expected) < 3 * error < 0.06 * expected


def test_too_little_volatility_to_simulate_is_in_the_error():
    terms = {"spot": 100, "strike": 100, "expiry": 1, "rate": 0, "volatility": 5e-6}
    value, error = price(
        "european", "call", **terms, method="monte_carlo", outputs=["value", "error"]
    ).values()
    assert abs(value - black(1, 100, 100, 5e-6)) < error < 1e-3


# These run under one compile: a call, a digital, an average's call and a lookback.
PAYMENT = (
    "kind == 0 ? max(spot - strike, 0) : kind == 1 ? 1.0 * (spot > strike) : "
    "kind == 2 ? max(total / steps - strike, 0) : high - spot"
)
STATE = {"total": (0, "total + spot"), "high": ("spot", "max(high, spot)")}


def value_of_payment(kind, strike, volatility):
    terms = {"spot": 100, "expiry": 1, "rate": 0, "volatility": volatility, "fixings": 3}
    if kind == 0:
        return black(1, 100, strike, volatility)
    if kind == 1:
        return ndtr(np.log(100 / strike) / volatility - volatility / 2)
    if kind == 2:
        return on_dates("asian_arithmetic", "call", strike=strike, **terms)
    return on_dates("lookback_floating", "put", **terms)


@pytest.mark.parametrize(
    ("paths", "widest", "cases"),
    [
        (32768, 0.1, [(0, 100, 4), (0, 300, 0.2), (1, 100, 8), (2, 100, 4), (3, 0, 4)]),
        (200, 3, [(0, 100, 0.2), (0, 100, 1.2), (0, 160, 0.2), (1, 150, 0.2)]),
    ],
)
def test_a_users_payoff(paths, widest, cases):
    kinds, strikes, volatilities = np.transpose(cases)[..., None]
    variables = {"kind": kinds, "strike": strikes}
    terms = {"spot": 100, "expiry": 1, "rate": 0, "volatility": volatilities, "steps": 3, "paths": paths}
    results = simulate(PAYMENT, STATE, variables, **terms, **SETTINGS)
    assert_covered(results, [value_of_payment(*each) for each in cases], widest)


def test_a_payment_that_no_path_reaches_keeps_an_error():
    terms = {"spot": 100, "expiry": 1, "rate": 0, "volatility": 0.2, "steps": 3, "paths": 32768}
    got = simulate(PAYMENT, STATE, {"kind": 0, "strike": 1e9}, **terms, outputs=["value", "error"])
    assert got["value"] == 0 < got["error"] < 0.1


def test_a_payoff_that_no_paths_can_value_is_refused():
    with pytest.raises(
        kl.ArgumentError, match=r"at \[1\], `payment` has its value in paths too rare to draw"
    ):
        simulate("spot * spot", spot=100, expiry=1, rate=0, volatility=[1, 18], steps=1)
