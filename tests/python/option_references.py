"""Independent prices: QuantLib's, for whole days, and quadrature for what it lacks."""

import itertools

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr

ql = pytest.importorskip("QuantLib")
TODAY = ql.Date(15, 1, 2030)
ql.Settings.instance().evaluationDate = TODAY
SIGNS = {"call": 1, "put": -1}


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


def black(sign, asset, cash, deviation):
    upper = np.log(asset / cash) / deviation + deviation / 2
    return sign * (asset * ndtr(sign * upper) - cash * ndtr(sign * (upper - deviation)))


def normal_density(x, deviation):
    return np.exp(-0.5 * (x / deviation) ** 2) / (deviation * np.sqrt(2 * np.pi))


def gauss_nodes(breaks, width):
    """The nodes and weights of Gauss and Legendre's rule, on panels that end at each of `breaks`."""
    breaks = np.unique(breaks)
    parts = [np.linspace(a, b, int((b - a) / width) + 2)[:-1] for a, b in itertools.pairwise(breaks)]
    edges = np.concatenate([*parts, breaks[-1:]])
    nodes, weights = np.polynomial.legendre.leggauss(12)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (1 + nodes)).ravel(), (halves * weights).ravel()


class Walk:
    """The logarithm of the spot's growth, from date to date."""

    def __init__(self, *, expiry, rate, volatility, fixings, dividend=0.0, first_fixing=None):
        lead = first_fixing or expiry / fixings
        self.times = np.linspace(lead, expiry, fixings)
        lengths = np.diff(self.times, prepend=0)
        self.drifts = (rate - dividend - volatility**2 / 2) * lengths
        self.deviations = volatility * np.sqrt(lengths)
        self.discounts = np.exp(-rate * self.times)
        # These bounds hold the paths that count, whether cash or the share is the numeraire.
        drift, deviation = self.drifts.sum(), volatility * np.sqrt(expiry)
        self.low, self.high = min(drift, 0) - 12 * deviation, max(drift + deviation**2, 0) + 12 * deviation

    def nodes(self, *breaks):
        breaks = np.clip([self.low, self.high, *breaks], self.low, self.high)
        return gauss_nodes(breaks, 2 * self.deviations.min())

    def density(self, step, change):
        return normal_density(change - self.drifts[step], self.deviations[step])


def barrier_on_dates(contract, type, *, spot, strike, barrier, rebate=0.0, **terms):
    """By quadrature of the paths that have hit the barrier, and of those that have not."""
    walk, level = Walk(**terms), np.log(barrier / spot)
    x, weights = walk.nodes(level, np.log(strike / spot))
    live = (x > level) == ("down" in contract)
    move = weights[:, None] * walk.density(-1, x[:, None] - x)
    alive, hit, rebates = weights * walk.density(0, x), np.zeros_like(x), 0
    for date, discount in enumerate(walk.discounts):
        if date > 0:
            alive, hit = move @ alive, move @ hit
        rebates += discount * alive[~live].sum()
        alive, hit = alive * live, hit + alive * ~live
    payoff = np.maximum((spot * np.exp(x) - strike) * SIGNS[type], 0)
    if "out" in contract:
        return discount * alive @ payoff + rebate * rebates
    return discount * (hit @ payoff + rebate * alive.sum())


def lookback_on_dates(contract, type, *, spot, strike=None, extreme=None, **terms):
    """By Lindley's recursion for how far the extreme lies past the first date's price."""
    walk, fixed = Walk(**terms), contract == "lookback_fixed"
    side = SIGNS[type] if fixed else -SIGNS[type]
    x, weights = walk.nodes(0)
    ahead = side * x > 0
    # The last node is an atom at 0.
    x, weights = np.append(x[ahead], 0), np.append(weights[ahead], 0)
    move = weights[:, None] * walk.density(-1, x[:, None] - x)
    move[-1] = ndtr(-side * (x + walk.drifts[-1]) / walk.deviations[-1])
    chances = np.eye(len(x))[-1]
    for _ in walk.times[1:]:
        chances = move @ chances
    bound = extreme or spot
    if fixed:
        bound = side * max(side * bound, side * strike)
    forwards = spot * np.exp(x + walk.drifts[0] + walk.deviations[0] ** 2 / 2)
    beyond = chances @ black(side, forwards, bound, walk.deviations[0])
    given_up = strike if fixed else spot * np.exp((walk.drifts + walk.deviations**2 / 2).sum())
    return walk.discounts[-1] * (beyond + side * (bound - given_up))


def average_on_dates(type, *, spot, strike, weights=None, **terms):
    """By Carverhill and Clewlow's recursion for the logarithm of the later terms over one date's price."""
    walk = Walk(**terms)
    count = len(walk.times)
    log_weights = np.log(np.full(count, 1 / count) if weights is None else weights)
    x, chances, middle, variance = log_weights[-1:], np.ones(1), log_weights[-1], 0
    for date in range(count - 1, 0, -1):
        drift, deviation = walk.drifts[date], walk.deviations[date]
        middle, variance = middle + drift, variance + deviation**2
        reach, gap = 12 * np.sqrt(variance), min(0.6 * walk.deviations.min(), 0.5)
        y = middle - reach + gap * np.arange((2 * reach + 1.5 * variance) // gap)
        chances = gap * normal_density(y[:, None] - x - drift, deviation) @ chances
        x, middle = np.logaddexp(y, log_weights[date - 1]), np.logaddexp(middle, log_weights[date - 1])
    forwards = spot * np.exp(x + walk.drifts[0] + walk.deviations[0] ** 2 / 2)
    return walk.discounts[-1] * chances @ black(SIGNS[type], forwards, strike, walk.deviations[0])


def continuous_average(type, *, spot, strike, steps=32, **terms):
    """The trapezoid rule's, extrapolated from three numbers of steps."""

    def trapezoid(count):
        weights = np.append(np.ones(count - 1), 0.5) / count
        rest = strike - spot / count / 2
        return average_on_dates(type, spot=spot, strike=rest, weights=weights, fixings=count, **terms)

    return (trapezoid(steps) - 20 * trapezoid(2 * steps) + 64 * trapezoid(4 * steps)) / 45


def on_dates(contract, type, **terms):
    """Any contract that is simulated by default."""
    terms = {name: value for name, value in terms.items() if value is not None}
    if contract == "asian_arithmetic":
        return average_on_dates(type, **terms)
    return (barrier_on_dates if contract.startswith("barrier") else lookback_on_dates)(
        contract, type, **terms
    )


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


def american_put(spots, *, strike, expiry, rate, volatility, dividend):
    """By Kim's integral over the exercise boundary, found as Andersen, Lake and Offengenden find it.

    Unlike QuantLib's engine, it is smooth enough beside the boundary for third differences. It also gives
    today's boundary.
    """
    turns = np.linspace(-3, 3, 121)
    shares = 1 / (1 + np.exp(-np.pi * np.sinh(turns)))
    weights = np.pi * np.cosh(turns) * shares * shares[::-1] * (turns[1] - turns[0])
    nodes = np.cos(np.linspace(0, np.pi, 25))
    times = expiry * ((1 + nodes[:-1, None]) / 2) ** 2
    last = strike * min(1, rate / dividend) if dividend > 0 else strike

    def curve(boundary):
        squares = np.append(np.log(boundary / last) ** 2, 0)
        series = np.polynomial.Chebyshev.fit(nodes, squares, len(nodes) - 1, domain=[-1, 1])
        return lambda left: last * np.exp(-np.sqrt(abs(series(2 * np.sqrt(left / expiry) - 1))))

    def above(ratio, time, side):
        drift = rate - dividend + side * volatility**2 / 2
        return (np.log(ratio) + drift * time) / (volatility * np.sqrt(time))

    boundary = last * np.exp(-0.5 * volatility * np.sqrt(times))
    for _ in range(60):
        ratios, ahead = boundary / curve(boundary)(times * shares[::-1]), times * shares
        cash, asset = (
            np.exp(-earned * times) * ndtr(above(boundary / strike, times, side))
            + earned * times * (np.exp(-earned * ahead) * ndtr(above(ratios, ahead, side))) @ weights[:, None]
            for earned, side in ((rate, -1), (dividend, 1))
        )
        boundary = strike * cash / asset

    spots, ahead = np.asarray(spots)[..., None], expiry * shares
    ratios = spots / curve(boundary)(expiry * shares[::-1])
    interest = rate * strike * np.exp(-rate * ahead) * ndtr(-above(ratios, ahead, -1))
    dividends = dividend * spots * np.exp(-dividend * ahead) * ndtr(-above(ratios, ahead, 1))
    asset, cash = spots[..., 0] * np.exp(-dividend * expiry), strike * np.exp(-rate * expiry)
    european = black(-1, asset, cash, volatility * np.sqrt(expiry))
    return european + expiry * (interest - dividends) @ weights, boundary[0, 0]


def bermudan_put(spots, *, strike, exercises, **terms):
    """By quadrature from date to date, on panels that end at each date's exercise boundary."""
    walk = Walk(fixings=exercises, **terms)
    discounts = walk.discounts / np.append(1, walk.discounts[:-1])
    x, weights = walk.nodes(0)
    values = weights * np.maximum(-np.expm1(x), 0)

    def held(places, date):
        return discounts[date] * walk.density(date, x - np.asarray(places)[..., None]) @ values

    for date in range(exercises - 1, 0, -1):
        far = walk.low * 0.6
        boundary = brentq(lambda y, date: held(y, date) + np.expm1(y), far, 0, (date,), xtol=1e-15)
        places, weights = walk.nodes(boundary)
        x, values = places, weights * np.maximum(held(places, date), -np.expm1(places))
    return strike * held(np.log(spots / strike), 0)


def smooth_greeks_of(put, type, spots, *, strike, **terms):
    """By small differences of `put(spots, ...)`. A call is a put with the prices and the rates swapped."""

    def value(spots, rate, dividend, **others):
        if type == "put":
            return put(spots, strike=strike, rate=rate, dividend=dividend, **others)
        return spots / strike * put(strike**2 / spots, strike=strike, rate=dividend, dividend=rate, **others)

    def in_spot(**moved):
        h = 2e-3 * spots * terms["volatility"] * np.sqrt(terms["expiry"])
        a, b, c, d, e = value(spots + np.arange(-2, 3)[:, None] * h, **terms | moved)
        slopes = [8 * (d - b) - e + a, (16 * (b + d) - 30 * c - a - e) / h, 6 * (e - a - 2 * (d - b)) / h**2]
        return np.array([c, *np.divide(slopes, 12 * h)])

    def along(*names):
        h = 2e-4 * terms[names[0]]
        up, down = ({name: terms[name] + by for name in names if name in terms} for by in (h, -h))
        return (in_spot(**up) - in_spot(**down)) / (2 * h)

    greeks = dict(zip(["value", "delta", "gamma", "speed"], in_spot(), strict=True))
    greeks |= zip(["vega", "vanna", "zomma"], along("volatility"), strict=False)
    greeks |= zip(["theta", "charm", "color"], -along("expiry", "first_fixing"), strict=False)
    return greeks | {"rho": along("rate")[0]}
