"""Options under Black, Scholes and Merton's model: whole books, with their greeks, in one call.

Every term may be an array, and they broadcast. None, or NaN in one element, means that it is not given.
Rates are continuous, with 0.05 for 5%, and times are in years.
"""

from ._core import _implied_volatility, _paths, _price, _simulate
from ._errors import ArgumentError as _ArgumentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from numpy.typing import ArrayLike

    from ._typing import Data, DeviceLike, TypeLike
del TYPE_CHECKING

__all__ = ["implied_volatility", "paths", "price", "simulate"]


def price(
    contract: "str | ArrayLike",
    type: "str | ArrayLike",
    *,
    spot: "Data",
    strike: "Data | None" = None,
    expiry: "Data",
    rate: "Data",
    volatility: "Data",
    dividend: "Data | None" = None,
    barrier: "Data | None" = None,
    rebate: "Data | None" = None,
    fixings: "Data | None" = None,
    first_fixing: "Data | None" = None,
    exercises: "Data | None" = None,
    extreme: "Data | None" = None,
    average_so_far: "Data | None" = None,
    elapsed: "Data | None" = None,
    past_fixings: "Data | None" = None,
    exchange_rate: "Data | None" = None,
    exchange_volatility: "Data | None" = None,
    foreign_rate: "Data | None" = None,
    correlation: "Data | None" = None,
    method: "str | ArrayLike" = "auto",
    steps: "Data | None" = None,
    paths: "Data | None" = None,
    seed: "Data | None" = None,
    outputs: "str | Sequence[str]" = ("value",),
    dtype: "TypeLike | None" = None,
    device: "DeviceLike | None" = None,
) -> "dict[str, Any]":
    """The values of each of `outputs`, for a "call" or a "put".

    `contract` is european, american, bermudan, asian_{arithmetic,geometric}, barrier_{down,up}_{in,out} or
    lookback_{fixed,floating}. `method` is auto, closed_form, tree or monte_carlo. The outputs are value,
    delta, gamma, vega, rho, theta, vanna, charm, color, speed, zomma and error, per 1.00 and per year.
    """
    return _price(locals())


def implied_volatility(
    contract: "str | ArrayLike",
    type: "str | ArrayLike",
    value: "Data",
    *,
    spot: "Data",
    strike: "Data",
    expiry: "Data",
    rate: "Data",
    dividend: "Data | None" = None,
    exercises: "Data | None" = None,
    first_fixing: "Data | None" = None,
    exchange_rate: "Data | None" = None,
    method: "str | ArrayLike" = "auto",
    steps: "Data | None" = None,
    dtype: "TypeLike | None" = None,
    device: "DeviceLike | None" = None,
) -> "Any":
    """The volatility at which a european, american or bermudan option has `value`, or else NaN."""
    value = _numbers("value", value)
    return _implied_volatility(locals())


def simulate(
    payment: str,
    state: "Mapping[str, tuple[str | float, str]] | None" = None,
    variables: "Mapping[str, Data] | None" = None,
    *,
    spot: "Data",
    expiry: "Data",
    rate: "Data",
    volatility: "Data",
    dividend: "Data | None" = None,
    exchange_rate: "Data | None" = None,
    exchange_volatility: "Data | None" = None,
    foreign_rate: "Data | None" = None,
    correlation: "Data | None" = None,
    steps: "Data | None" = None,
    paths: "Data | None" = None,
    seed: "Data | None" = None,
    outputs: "str | Sequence[str]" = ("value",),
    dtype: "TypeLike | None" = None,
    device: "DeviceLike | None" = None,
) -> "dict[str, Any]":
    """Prices `payment`, a formula for what is paid at expiry, by Monte Carlo over `steps` dates (252).

    `state` gives each name its first value and its formula for the next, and they are updated in that order.
    Formulas are `map`'s, and may use `spot`, `previous`, `start`, `time`, `step`, `steps`, `expiry`,
    `rate`, the states and the `variables`. A payment whose value lies in rare paths is simulated on widened
    ones, and one that even those cannot value is an ArgumentError.
    """
    arguments, states = dict(locals()), []
    if not all(each is None or hasattr(each, "items") for each in (state, variables)):
        raise _ArgumentError("finance.simulate: `state` and `variables` are dictionaries, by name")
    for name, pair in (state or {}).items():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise _ArgumentError(
                f"finance.simulate: state `{name}` needs a pair, (initial, update), not {pair!r}"
            )
        states.append((str(name), str(pair[0]), str(pair[1])))
    return _simulate(arguments, str(payment), states, dict(variables or {}))


def paths(
    *,
    spot: "Data",
    expiry: "Data",
    rate: "Data",
    volatility: "Data",
    dividend: "Data | None" = None,
    steps: int = 252,
    paths: int,
    seed: int = 0,
    dtype: "TypeLike | None" = None,
    device: "DeviceLike | None" = None,
) -> "Any":
    """`simulate`'s plain paths: the terms' shape, and then `paths` rows of `steps` + 1 prices."""
    return _paths(locals())


def _numbers(name: str, values: "Any") -> "Any":
    """Lists may hold None, which NumPy reads as NaN."""
    if not isinstance(values, list | tuple) and str(getattr(values, "dtype", "")) != "object":
        return values
    import numpy

    try:
        return numpy.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise _ArgumentError(f"finance: `{name}` is not an array of real numbers: {error}") from None


def _names(names: "ArrayLike") -> "tuple[list[str], tuple[int, ...]]":
    import numpy

    array = numpy.asarray(names, object)
    return ["" if name is None or name != name else str(name) for name in array.ravel().tolist()], array.shape
