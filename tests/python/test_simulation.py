"""Users' own payoffs, and the paths under them."""

import kernlink as kl
import numpy as np
import pytest
import scipy.stats
from kernlink.finance import paths, price, simulate
from numpy.testing import assert_allclose
from option_references import on_dates, quantlib
from samples import FULL

MARKET = {"spot": 100, "expiry": 2, "rate": 0.05, "volatility": 0.3, "dividend": 0.01}
SETTINGS = {"steps": 7, "paths": 3000, "seed": 5}


def test_paths_are_lognormal_with_independent_steps(each_device):
    got = paths(**MARKET | {"spot": [50, 100]}, steps=9, paths=20001)
    assert got.shape == (2, 20001, 10) and (got[1, :, 0] == 100).all()
    assert_allclose(got[1], 2 * got[0])
    draws = (np.diff(np.log(got[0])) - (0.04 - 0.3**2 / 2) * 2 / 9) / (0.3 * np.sqrt(2 / 9))
    assert_allclose(draws[:-1:2], -draws[1::2], atol=1e-9)
    assert scipy.stats.kstest(draws[::2].ravel(), "norm").pvalue > 0.001
    assert abs(np.corrcoef(draws[::2].T) - np.eye(9)).max() < 0.04


def test_an_autocall_is_the_mean_over_those_paths(each_device):
    state = {
        "paid": (
            0,
            "!paid && spot >= start * trigger ? (1 + 0.02 * step) * exp(rate * (expiry - time)) : paid",
        )
    }
    state["locked"] = ("start - 100", "locked + clip(spot / previous - 1, 0, 0.05) * !paid")
    got = simulate(
        "paid ? paid : min(spot / start, 1) + locked",
        state,
        {"trigger": [1.0, 1.2]},
        **MARKET,
        **SETTINGS,
        outputs=["value", "error"],
    )

    prices = paths(**MARKET, **SETTINGS)
    locked = np.clip(prices[:, 1:] / prices[:, :-1] - 1, 0, 0.05).sum(1)
    for trigger, value, error in zip([100, 120], *got.values(), strict=True):
        above = prices[:, 1:] >= trigger
        step = above.argmax(1) + 1
        late = (np.minimum(prices[:, -1] / 100, 1) + locked) * np.exp(-0.1)
        pairs = (
            np.where(above.any(1), (1 + 0.02 * step) * np.exp(-0.05 * step * 2 / 7), late)
            .reshape(-1, 2)
            .mean(1)
        )
        assert_allclose([value, error], [pairs.mean(), scipy.stats.sem(pairs)], rtol=1e-6)


def test_greeks_hold_the_start_still(each_device):
    got = simulate(
        "max(spot - start, 0)", **MARKET, steps=1, outputs=["value", "delta", "vega"], dtype="float32"
    )
    d = (0.04 + 0.3**2 / 2) * 2 / (0.3 * np.sqrt(2))
    asset, normal = 100 * np.exp(-0.02), scipy.stats.norm
    value = asset * normal.cdf(d) - 100 * np.exp(-0.1) * normal.cdf(d - 0.3 * np.sqrt(2))
    assert_allclose(
        list(got.values()),
        [value, asset * normal.cdf(d) / 100, asset * normal.pdf(d) * np.sqrt(2)],
        rtol=0.01,
    )


def test_theta_holds_the_dates_still(cpu):
    """The second date's return has a law that does not change as the first date comes nearer."""
    got = simulate("max(spot / previous - 1, 0)", **MARKET, steps=2, outputs=["value", "theta"])
    assert got["theta"] == pytest.approx(MARKET["rate"] * got["value"], rel=1e-4)


def test_a_payment_that_no_path_changes_is_exact(cpu):
    for payment, volatility, expected in (("2 * steps", 0.3, 8), ("spot", 0, 100 * np.exp(0.08))):
        got = simulate(payment, **MARKET | {"volatility": volatility}, steps=4, outputs=["value", "error"])
        assert got["value"] == pytest.approx(expected * np.exp(-0.1), rel=1e-12) and got["error"] < 1e-12


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_kernel_gives_a_value_within_its_error(each_device, dtype):
    """test_simulated_errors.py has the sweeps, on one device."""
    if not FULL and dtype == "float64":
        pytest.skip("the long sweep has both types")
    market = {"spot": 100, "expiry": 1, "rate": 0.05, "volatility": 4}
    settings = {"paths": 2048, "dtype": dtype, "outputs": ["value", "error"]}
    for contract, type, terms in [
        ("asian_arithmetic", "call", {"strike": 100, "volatility": 0.3}),
        ("asian_arithmetic", "put", {"strike": 50}),
        ("asian_arithmetic", "call", {"strike": 1000}),
        ("barrier_down_out", "call", {"strike": 100, "barrier": 60, "rebate": 5}),
        ("lookback_floating", "call", {"extreme": 1000}),
    ]:
        value, error = price(contract, type, **market | terms, fixings=6, **settings).values()
        assert abs(value - on_dates(contract, type, **market | terms, fixings=6)) < 4 * error < 0.15 * value
    terms = market | {"strike": 100, "barrier": 300, "rebate": 5}
    value, error = price("barrier_up_out", "put", **terms, method="monte_carlo", **settings).values()
    assert abs(value - quantlib("barrier_up_out", "put", **terms)) < 4 * error < 0.15 * value
    value, error = simulate("spot", **market, steps=5, **settings).values()
    assert abs(value - 100) < 4 * error < 15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spot - strike"], "`strike` is not one of the variables"),
        (["spot; }"], "an operator is missing at column 5"),
        (["a", {"a": 1}], "needs a pair"),
        (["a", {"spot": (0, "1")}], "the name `spot` is taken"),
        (["a", {}, {"a b": 1}], "`a b` is not a name"),
        (["a", {}, {"a": np.nan}], "`a` is NaN"),
        (["a", {}, {"a": [1, None]}], r"at \[1\], `a` is NaN"),
        (["log(spot - 100)"], "`payment` is NaN or infinite on some paths"),
        (["spot ** 70"], "`payment` (has its value in paths too rare to draw|is NaN or infinite)"),
        (["spot" + " * 2 + spot" * 1100], "more than the limit of 1000 operations"),
    ],
)
def test_bad_formulas_are_named(cpu, arguments, message):
    with pytest.raises(kl.ArgumentError, match=message):
        simulate(*arguments, **MARKET)
