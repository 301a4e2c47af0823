"""Compares Kernlink's result with NumPy's or SciPy's."""

import re
from typing import Any

import kernlink as kl
import numpy
import scipy.sparse
import scipy.stats

from .calls import Call
from .drawn import Drawn
from .library import Library


def on_host(value: Any) -> list[Any]:
    """Each array of a result. A sparse one gives its product with a vector."""
    if isinstance(value, tuple | list):
        return [array for each in value for array in on_host(each)]
    if isinstance(value, kl.sparse.CsrArray):
        value = value.to_scipy()
    return [value @ numpy.arange(value.shape[1]) if scipy.sparse.issparse(value) else numpy.asarray(value)]


def compared_values(library: Library, call: Call, name: str) -> list[Any]:
    result = library.result(call.spelled_for(name) or "")
    # A call with no result has written to `b`.
    return on_host(
        eval(call.given.get("check", "b" if result is None else "r"), library.names | {"r": result})
    )


def require_close(got: list[Any], expected: list[Any], call: Call, drawn: Drawn) -> None:
    for ours, theirs in zip(got, expected, strict=True):
        assert ours.shape == theirs.shape, f"{call.text}: shape {ours.shape} is not {theirs.shape}"
        if re.search(r"rng\.|random\.", call.text):
            samples = (each.ravel()[:20_000] for each in (ours, theirs))
            assert scipy.stats.ks_2samp(*samples).pvalue > 1e-9, f"{call.text}: the distributions differ"
            continue
        # A sum of many terms may cancel, so its error goes by their number rather than by its size.
        terms = drawn.size / max(theirs.size, 1) if re.search("sum|@|dot|vec|trap|reduce", call.text) else 0
        scale = abs(theirs[numpy.isfinite(theirs)]).max(initial=0) + terms / 1000 + 0.1
        share = 0 if ours.dtype.kind in "biu" else 1e-4 if drawn.dtype == "float32" else 1e-11
        allowed = scale * float(call.given.get("within", share))
        if "within" in call.given and ours.dtype.kind in "iu":
            # SciPy truncates where Kernlink rounds.
            allowed += 1
        numpy.testing.assert_allclose(ours, theirs, 0, allowed, err_msg=call.text)


def widened(value: Any) -> Any:
    is_rounded = getattr(value, "dtype", None) in ("float32", "complex64")
    return value * numpy.float64(1) if is_rounded else value


def require_right(ours: Library, call: Call, host: dict[str, Any], drawn: Drawn) -> None:
    """A result in float32 must agree with the peer's in that type, or else in float64."""
    got = compared_values(ours, call, "kernlink")
    try:
        require_close(got, compared_values(Library("numpy", host, drawn.view), call, "numpy"), call, drawn)
    except AssertionError:
        wide = {key: widened(value) for key, value in host.items()}
        require_close(got, compared_values(Library("numpy", wide, drawn.view), call, "numpy"), call, drawn)
