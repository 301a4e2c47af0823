"""The rows for options: each peer's form, and a check of its result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

OPTION_ROWS = ("black-scholes", "american", "asian")
RATE, STEPS, FIXINGS = 0.05, 1023, 252


def european(xp: Any, erf: Callable[[Any], Any], spot: Any, strike: Any, expiry: Any, volatility: Any) -> Any:
    deviation, cash = volatility * xp.sqrt(expiry), strike * xp.exp(-RATE * expiry)
    upper = xp.log(spot / cash) / deviation + 0.5 * deviation
    return 0.5 * (cash * (1 - erf((upper - deviation) * 0.5**0.5)) - spot * (1 - erf(upper * 0.5**0.5)))


def american_by_quantlib(*terms: Any) -> Any:
    import QuantLib as ql

    today, counter = ql.Settings.instance().evaluationDate, ql.Actual365Fixed()
    values = []
    for spot, strike, expiry, volatility in zip(*terms, strict=True):
        # Its expiries are whole days, so the rate and the variance are scaled to a year.
        rate = ql.YieldTermStructureHandle(ql.FlatForward(today, RATE * expiry, counter))
        surface = ql.BlackConstantVol(today, ql.NullCalendar(), volatility * math.sqrt(expiry), counter)
        process = ql.BlackScholesProcess(
            ql.makeQuoteHandle(spot), rate, ql.BlackVolTermStructureHandle(surface)
        )
        option = ql.VanillaOption(
            ql.PlainVanillaPayoff(ql.Option.Put, strike), ql.AmericanExercise(today, today + 365)
        )
        option.setPricingEngine(ql.BinomialVanillaEngine(process, "crr", STEPS))
        values.append(option.NPV())
    return np.array(values)


def asian_by_jax(paths: int, spot: Any) -> Any:
    """In opposite pairs, as Kernlink's paths are."""
    import jax

    xp, time = jax.numpy, 1 / FIXINGS

    def step(state: Any, key: Any) -> Any:
        draws = 0.2 * math.sqrt(time) * jax.random.normal(key, (paths // 2,), "float32")
        logarithms = state[0] + (RATE - 0.02) * time + xp.stack([draws, -draws])
        return (logarithms, state[1] + xp.exp(logarithms)), None

    start, keys = xp.zeros((2, paths // 2), "float32"), jax.random.split(jax.random.key(0), FIXINGS)
    (_, totals), _ = jax.lax.scan(step, (start, start), keys, unroll=12)
    return math.exp(-RATE) * xp.maximum(spot * totals / FIXINGS - 100, 0).mean()


class OptionRow:
    def __init__(self, name: str, count: int) -> None:
        self.name, self.count = name, count
        generator, ranges = np.random.default_rng(0), [(80, 120), (80, 120), (0.25, 2), (0.1, 0.5)]
        self.terms: list[Any] = (
            [np.float32(100)] if name == "asian" else [generator.uniform(*each, count) for each in ranges]
        )

    def function(self, library: str, xp: Any) -> Callable[..., Any]:
        if self.name == "asian":
            return lambda spot: asian_by_jax(self.count, spot)
        if self.name == "american":
            return american_by_quantlib
        if library == "CuPy":
            from cupyx.scipy.special import erf
        elif library == "JAX":
            from jax.lax import erf
        else:
            erf = xp.erf

        # CuPy names its fused kernel after the function.
        def put(spot: Any, strike: Any, expiry: Any, volatility: Any) -> Any:
            return european(xp, erf, spot, strike, expiry, volatility)

        return put

    def check(self, result: Any) -> None:
        from scipy.special import erf

        if self.name == "asian":
            np.testing.assert_allclose(result, 5.781824, rtol=2e-3)
            return
        some = [values[::101] for values in self.terms]
        plain = european(np, erf, *some)
        if self.name == "black-scholes":
            np.testing.assert_allclose(result[::101], plain, atol=1e-10)
        else:
            # Early exercise is worth no more than the interest on the strike.
            premium = (result[::101] - plain) / (some[1] * -np.expm1(-RATE * some[2]))
            np.testing.assert_allclose(premium, 0.5, atol=0.51)
