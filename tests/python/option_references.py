"""Independent prices: QuantLib's, for whole days, and plain loops for what it lacks."""

import numpy as np
import pytest
from scipy.special import ndtr

ql = pytest.importorskip("QuantLib")
TODAY = ql.Date(15, 1, 2030)
ql.Settings.instance().evaluationDate = TODAY


def flat(rate):
    return ql.YieldTermStructureHandle(ql.FlatForward(TODAY, rate, ql.Actual365Fixed()))


def steady(volatility):
    surface = ql.BlackConstantVol(TODAY, ql.NullCalendar(), volatility, ql.Actual365Fixed())
    return ql.BlackVolTermStructureHandle(surface)


def quantlib(contract, type, *, spot, expiry, rate, volatility, dividend=0.0, strike=None, **terms):
    days = round(expiry * 365)
    assert abs(days - expiry * 365) < 1e-9
    process = ql.BlackScholesMertonProcess(
        ql.makeQuoteHandle(spot), flat(dividend), flat(rate), steady(volatility)
    )
    kind = ql.Option.Call if type == "call" else ql.Option.Put
    payoff = ql.PlainVanillaPayoff(kind, strike) if strike else ql.FloatingTypePayoff(kind)
    at_expiry = ql.EuropeanExercise(TODAY + days)
    count = int(terms.get("fixings") or terms.get("exercises") or 0)
    dates = [TODAY + days * (k + 1) // count for k in range(count)]
    if contract == "european" and "correlation" in terms:
        option = ql.QuantoVanillaOption(payoff, at_expiry)
        engine = ql.QuantoEuropeanEngine(
            process,
            flat(terms["foreign_rate"]),
            steady(terms["exchange_volatility"]),
            ql.makeQuoteHandle(terms["correlation"]),
        )
    elif contract == "european":
        option, engine = ql.VanillaOption(payoff, at_expiry), ql.AnalyticEuropeanEngine(process)
    elif contract == "american":
        option = ql.VanillaOption(payoff, ql.AmericanExercise(TODAY, TODAY + days))
        engine = ql.QdFpAmericanEngine(process, ql.QdFpAmericanEngine.highPrecisionScheme())
    elif contract == "bermudan":
        option = ql.VanillaOption(payoff, ql.BermudanExercise(dates))
        engine = ql.FdBlackScholesVanillaEngine(process, 800, 1200)
    elif contract == "asian_geometric" and not count:
        option = ql.ContinuousAveragingAsianOption(ql.Average.Geometric, payoff, at_expiry)
        engine = ql.AnalyticContinuousGeometricAveragePriceAsianEngine(process)
    elif contract.startswith("asian"):
        past, mean = round(terms.get("elapsed", 0) / expiry * count), terms.get("average_so_far", 1)
        if contract == "asian_geometric":
            option = ql.DiscreteAveragingAsianOption(
                ql.Average.Geometric, mean**past, past, dates, payoff, at_expiry
            )
            engine = ql.AnalyticDiscreteGeometricAveragePriceAsianEngine(process)
        else:
            option = ql.DiscreteAveragingAsianOption(
                ql.Average.Arithmetic, mean * past, past, dates, payoff, at_expiry
            )
            engine = ql.ChoiAsianEngine(process)
    elif contract.startswith("barrier"):
        side = getattr(ql.Barrier, contract[8:].title().replace("_", ""))
        option = ql.BarrierOption(side, terms["barrier"], terms["rebate"], payoff, at_expiry)
        engine = ql.AnalyticBarrierEngine(process)
    elif contract == "lookback_fixed":
        option = ql.ContinuousFixedLookbackOption(terms["extreme"], payoff, at_expiry)
        engine = ql.AnalyticContinuousFixedLookbackEngine(process)
    else:
        option = ql.ContinuousFloatingLookbackOption(terms["extreme"], payoff, at_expiry)
        engine = ql.AnalyticContinuousFloatingLookbackEngine(process)
    option.setPricingEngine(engine)
    return option.NPV() * terms.get("exchange_rate", 1)


def greeks_of(value, terms, step):
    """By differences of `value(**terms)`, with steps of that share of the spot, and of a day."""

    def in_spot(**moved):
        h = step * terms["spot"]
        a, b, c, d, e = (value(**terms | moved | {"spot": terms["spot"] + k * h}) for k in range(-2, 3))
        slopes = [8 * (d - b) - e + a, (16 * (b + d) - 30 * c - a - e) / h, 6 * (e - a - 2 * (d - b)) / h**2]
        return np.array([c, *np.divide(slopes, 12 * h)])

    def along(name, h):
        return (in_spot(**{name: terms[name] + h}) - in_spot(**{name: terms[name] - h})) / (2 * h)

    greeks = dict(zip(["value", "delta", "gamma", "speed"], in_spot(), strict=True))
    greeks |= zip(["vega", "vanna", "zomma"], along("volatility", step / 4), strict=False)
    greeks |= zip(["theta", "charm", "color"], -along("expiry", 1 / 365), strict=False)
    return greeks | {"rho": along("rate", step / 10)[0]}


def on_dates(contract, type, *, spot, strike, expiry, rate, volatility, barrier, rebate, fixings):
    """A barrier that is watched on dates, by quadrature on a grid that has it on a cell's edge."""
    time, gap = expiry / fixings, volatility * np.sqrt(expiry) / 40
    x = np.log(barrier) + (np.arange(-300, 300) + 0.5) * gap
    live = (x > np.log(barrier)) == ("down" in contract)

    def back(values, places):
        z = (x - places[:, None] - (rate - volatility**2 / 2) * time) / (volatility * np.sqrt(time))
        return np.exp(-rate * time - z * z / 2) @ values * gap / (volatility * np.sqrt(2 * np.pi * time))

    plain = np.maximum((np.exp(x) - strike) * (1 if type == "call" else -1), 0)
    values = plain if "out" in contract else rebate
    for left in reversed(range(fixings)):
        places = x if left else np.log([spot])
        values = back(np.where(live, values, rebate if "out" in contract else plain), places)
        plain = back(plain, places)
    return values[0]


def floating_put_on_dates(*, spot, expiry, rate, volatility, fixings):
    """By Spitzer's identity for the mean of a random walk's greatest value."""
    times = expiry * np.arange(1, fixings + 1) / fixings
    spread = volatility * np.sqrt(times)
    above = ndtr(spread / 2 - rate * times / spread) + np.exp(rate * times) * ndtr(
        rate * times / spread + spread / 2
    )
    means = [1.0]
    for n in range(1, fixings + 1):
        means.append(above[:n] @ means[::-1] / n)
    return spot * (np.exp(-rate * expiry) * means[-1] - 1)
