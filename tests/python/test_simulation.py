"""Users' own payoffs, and the paths under them."""

import kernlink as kl
import numpy as np
import pytest
import scipy.stats
from kernlink.finance import paths, simulate
from numpy.testing import assert_allclose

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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spot - strike"], "`strike` is not one of the variables"),
        (["spot; }"], "an operator is missing at column 5"),
        (["a", {"a": 1}], "needs a pair"),
        (["a", {"spot": (0, "1")}], "the name `spot` is taken"),
        (["a", {}, {"a b": 1}], "`a b` is not a name"),
        (["spot" + " * 2 + spot" * 40], "past the limit of 64 operations"),
    ],
)
def test_bad_formulas_are_named(cpu, arguments, message):
    with pytest.raises(kl.ArgumentError, match=message):
        simulate(*arguments, **MARKET)
