"""NumPy's assertions, such as `assert_allclose` and `assert_array_equal`. They compare Arrays on the host."""

import functools
from collections.abc import Callable
from typing import Any

import numpy.testing

from ._core import Array


def _on_host(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_on_host, value))
    if isinstance(value, dict):
        return {key: _on_host(each) for key, each in value.items()}
    return value.get()[()] if isinstance(value, Array) else value


def __dir__() -> list[str]:
    return [name for name in dir(numpy.testing) if name.startswith("assert_")]


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in __dir__():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    check = getattr(numpy.testing, name)

    @functools.wraps(check)
    def on_host(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return check(*_on_host(arguments), **_on_host(options))

    return on_host
